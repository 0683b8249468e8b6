/* SPDX-License-Identifier: GPL-2.0-only */
/* Which Ps may have something to steal; see stock.c. */
#ifndef _WSX_SCHED_STOCK_H
#define _WSX_SCHED_STOCK_H

#include "sched/state.h"

/* Test builds use the map even on two CPUs. */
#ifdef WSX_RACE_POINTS
#define WSX_TESTS_STOCK true
#else
#define WSX_TESTS_STOCK false
#endif

/* So many Ps always count as stocked, so that a small machine pays nothing for the map. */
#define WSX_FIXED_PS		(WSX_TESTS_STOCK ? 1 : 8)
/* So many more are left in it, to spare a handful of busy Ps any write to it. */
#define WSX_SPARE_STOCKED	(WSX_TESTS_STOCK ? 0 : 8)

static inline unsigned int wsx_nr_ps(struct wsx_executor *ex)
{
	/* Pairs with wsx_p_attach(). */
	return smp_load_acquire(&ex->nr_ps);
}

static __always_inline bool wsx_has_queued(const struct wsx_p *p)
{
	return !wsx_queue_empty(&p->queue) || !wsx_fifo_empty(&p->inbox.fifo);
}

static __always_inline bool wsx_has_forks(const struct wsx_p *p)
{
	return READ_ONCE(p->nr_stacks);
}

bool wsx_mark_stocked(struct wsx_p *p);
void wsx_prune(struct wsx_p *victim);
bool wsx_too_many_stocked(struct wsx_executor *ex);

/*
 * For whoever has put work on @p, between the full barrier and the look for searchers.
 * Returns whether it set the bit. Its look then also serves those who find that set.
 */
static __always_inline bool wsx_stock(struct wsx_p *p)
{
	return unlikely(p->index >= WSX_FIXED_PS) && wsx_mark_stocked(p);
}

static __always_inline bool wsx_should_prune(struct wsx_executor *ex)
{
	return wsx_nr_ps(ex) > WSX_FIXED_PS && wsx_too_many_stocked(ex);
}

static __always_inline unsigned int wsx_next_stocked(struct wsx_executor *ex, unsigned int index,
						     unsigned int nr_ps)
{
	return index < WSX_FIXED_PS ? index : find_next_bit(ex->stocked, nr_ps, index);
}

#define wsx_for_each_stocked(i, ex, nr_ps) \
	for (i = 0; i < (nr_ps); i = wsx_next_stocked(ex, i + 1, nr_ps))

#endif /* _WSX_SCHED_STOCK_H */
