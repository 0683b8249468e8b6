// SPDX-License-Identifier: GPL-2.0-only
/* How a P whose own queue is empty finds work. */

#include <linux/minmax.h>

#include "sched/search.h"

/* Between looks, so that a spinning P leaves the producers' cache lines alone. */
#define WSX_SPIN_PAUSE_NS	500
/* A thief that keeps on a producer's heels slows it down, so it lets an inbox refill. */
#define WSX_REFILL_NS		5000
#define WSX_BATCH		(WSX_QUEUE_HALF + 1)

/* Takes @p's share of a shared source, by its weight, up to @max tasks. */
static struct wsx_task *wsx_take_shared(struct wsx_p *p, enum wsx_source source, unsigned long max)
{
	struct wsx_shared *shared = &p->ex->shared[source];
	struct wsx_executor *ex = p->ex;
	struct wsx_haul haul;
	unsigned long share;

	if (!READ_ONCE(shared->fifo.head))
		return NULL;
	share = min_t(long, atomic_long_read(&shared->len) / wsx_nr_working(ex), WSX_BATCH);
	share = share * READ_ONCE(p->weight) / READ_ONCE(ex->mean_weight) + 1;
	haul = wsx_fifo_take(&shared->fifo, &p->queue, min(share, max));
	atomic_long_sub(haul.count, &shared->len);
	if (source == WSX_GLOBAL) {
		wsx_count(p, global, haul.count);
		wsx_count(p, global_takes, !!haul.count);
		WRITE_ONCE(p->count.largest_take, max_t(u64, p->count.largest_take, haul.count));
	} else if (source == WSX_POLLED) {
		wsx_count(p, polled, haul.count);
	} else {
		wsx_count(p, woken, haul.count);
	}
	return haul.first;
}

/* One task from the first source that the last fairness tick still owes a turn, or NULL. */
struct wsx_task *wsx_take_owed(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	enum wsx_source source;

	preempt_disable();
	while (p->owed && !task) {
		source = WSX_NR_SOURCES - p->owed--;
		if (source < WSX_NR_SHARED)
			task = wsx_take_shared(p, source, 1);
		else if (source == WSX_PINNED)
			task = wsx_take_pinned(p);
		else if (source == WSX_INBOX)
			task = wsx_take_inbox(p, 1);
		else if (source == WSX_QUEUE)
			task = wsx_queue_pop(&p->queue);
		else
			task = wsx_take_next(p);
	}
	preempt_enable();
	return task;
}

/* The search order. If this fails for a while, the P parks. */
static struct wsx_task *wsx_look(struct wsx_p *p)
{
	bool steal_first = p->ex->flags & WSX_EXECUTOR_STEAL_FIRST;
	struct wsx_task *task = wsx_take_own(p);

	if (!task && steal_first)
		task = wsx_steal(p);
	if (!task)
		task = wsx_take_shared(p, WSX_GLOBAL, WSX_BATCH);
	if (!task && !steal_first)
		task = wsx_steal(p);
	if (!task)
		task = wsx_take_shared(p, WSX_POLLED, WSX_BATCH);
	if (!task)
		task = wsx_take_shared(p, WSX_WOKEN, WSX_BATCH);
	return task;
}

static struct wsx_task *wsx_spin(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	bool over = false;
	u64 start, now;

	if (!p->searching || wsx_host_cpu_wanted(&p->worker->host))
		return NULL;
	start = wsx_host_clock();
	wsx_enter_phase(p, WSX_SPINNING, start);
	for (now = start; !over && now - start < p->spin_ns; ) {
		now = wsx_pause(WSX_SPIN_PAUSE_NS);
		task = wsx_look(p);
		over = task || wsx_host_cpu_wanted(&p->worker->host);
	}
	wsx_enter_phase(p, WSX_BUSY, now);
	if (!over)
		p->spin_start = start;
	return task;
}

/* Spin for as long as would have saved the last park, if any spin could have. */
void wsx_adapt_spin(struct wsx_p *p)
{
	u64 waited = wsx_host_clock() - p->spin_start;

	if (waited < WSX_SPIN_MAX_NS)
		p->spin_ns = min_t(u64, 2 * waited, WSX_SPIN_MAX_NS);
	else
		p->spin_ns /= 2;
	p->spin_start = 0;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_adapt_spin);

/* The rest of wsx_search(). */
struct wsx_task *wsx_search_abroad(struct wsx_p *p)
{
	u64 since = p->drained_ns ? wsx_host_clock() - p->drained_ns : U64_MAX;

	if (since < WSX_REFILL_NS)
		wsx_pause(WSX_REFILL_NS - since);
	p->drained_ns = 0;
	return wsx_look(p) ?: wsx_spin(p);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_search_abroad);
