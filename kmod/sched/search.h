/* SPDX-License-Identifier: GPL-2.0-only */
/* The start of the search, inline because a lone task from outside goes no further. */
#ifndef _WSX_SCHED_SEARCH_H
#define _WSX_SCHED_SEARCH_H

#include "sched/sched.h"

#define WSX_SPIN_MAX_NS 100000U

struct wsx_task *wsx_steal(struct wsx_p *p);
struct wsx_task *wsx_take_owed(struct wsx_p *p);
void wsx_adapt_spin(struct wsx_p *p);
struct wsx_task *wsx_search_abroad(struct wsx_p *p);

static __always_inline void wsx_become_active(struct wsx_p *p)
{
	int state = READ_ONCE(p->state);

	/* Only this state can change under us, by the tick's alarm. */
	if (state == WSX_P_SUMMONED)
		p->searching = xchg(&p->state, WSX_P_ACTIVE) == WSX_P_SUMMONED;
	else if (state != WSX_P_ACTIVE)
		WRITE_ONCE(p->state, WSX_P_ACTIVE);
}

static __always_inline struct wsx_task *wsx_take_inbox(struct wsx_p *p, unsigned long max)
{
	struct wsx_haul haul = wsx_fifo_take(&p->inbox.fifo, &p->queue, max);

	wsx_count(p, inbox, haul.count);
	return haul.first;
}

/* One at a time, since thieves could take any more from the queue. */
static __always_inline struct wsx_task *wsx_take_pinned(struct wsx_p *p)
{
	struct wsx_task *task = wsx_fifo_take(&p->pinned.fifo, NULL, 1).first;

	if (task)
		wsx_count(p, pinned, 1);
	return task;
}

/* What was sent to @p from outside. */
static __always_inline struct wsx_task *wsx_take_own(struct wsx_p *p)
{
	return wsx_take_pinned(p) ?: wsx_take_inbox(p, WSX_QUEUE_HALF);
}

/* Returns a task to run, perhaps with more in @p's queue, or NULL if @p should park. */
static __always_inline struct wsx_task *wsx_search(struct wsx_p *p)
{
	struct wsx_task *task;

	/* Producers rely on a searcher, so it keeps its CPU; it gives up when asked to. */
	preempt_disable();
	wsx_become_active(p);
	task = wsx_take_own(p);
	if (p->spin_start)
		wsx_adapt_spin(p);
	if (!task && (p->searching || wsx_should_prune(p->ex) || wsx_has_work(p->ex, true) ||
		      !wsx_host_cpu_wanted(&p->worker->host)))
		task = wsx_search_abroad(p);
	/* The take was a full barrier, so only a searcher or a haul needs another. */
	if (task && (p->searching || !wsx_queue_empty(&p->queue) || wsx_has_work(p->ex, true)))
		wsx_pass_on(p);
	preempt_enable();
	return task;
}

#endif /* _WSX_SCHED_SEARCH_H */
