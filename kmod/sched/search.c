// SPDX-License-Identifier: GPL-2.0-only
/* How a P whose own queue is empty finds work. */

#include <linux/log2.h>
#include <linux/minmax.h>

#include "sched/sched.h"

#define WSX_STEAL_ROUNDS	4
/* How long a victim gets to run its next task itself. */
#define WSX_NEXT_GRACE_NS	3000
/* Between looks, so that a spinning P leaves the producers' cache lines alone. */
#define WSX_SPIN_PAUSE_NS	500
#define WSX_SPIN_MAX_NS		100000

static __always_inline struct wsx_task *wsx_take_inbox(struct wsx_p *p, unsigned long max)
{
	struct wsx_haul haul = wsx_fifo_take(&p->inbox, &p->queue, max);

	wsx_count(p, inbox, haul.count);
	return haul.first;
}

/* Takes @p's fair share of the global queue, up to @max tasks. */
static struct wsx_task *wsx_take_global(struct wsx_p *p, unsigned long max)
{
	struct wsx_executor *ex = p->ex;
	struct wsx_haul haul;
	unsigned long share;

	if (!READ_ONCE(ex->global.head))
		return NULL;
	share = atomic_long_read(&ex->global_len) / wsx_nr_ps(ex) + 1;
	haul = wsx_fifo_take(&ex->global, &p->queue, min(share, max));
	atomic_long_sub(haul.count, &ex->global_len);
	wsx_count(p, global, haul.count);
	return haul.first;
}

/* One task from the first source that the last fairness tick still owes a turn, or NULL. */
struct wsx_task *wsx_take_owed(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	unsigned int source;

	preempt_disable();
	while (p->owed && !task) {
		source = p->owed & -p->owed;
		p->owed -= source;
		if (source == WSX_OWED_GLOBAL)
			task = wsx_take_global(p, 1);
		else if (source == WSX_OWED_INBOX)
			task = wsx_take_inbox(p, 1);
		else if (source == WSX_OWED_QUEUE)
			task = wsx_queue_pop(&p->queue);
		else
			task = wsx_take_next(p);
	}
	preempt_enable();
	return task;
}

/* Busy-waits for @ns, and returns the time. */
static u64 wsx_pause(u64 ns)
{
	u64 start = wsx_host_clock(), now;

	cpu_relax();
	do {
		now = wsx_host_clock();
	} while (now - start < ns);
	return now;
}

static struct wsx_task *wsx_steal_queued(struct wsx_p *p, struct wsx_p *victim)
{
	struct wsx_haul haul = {};

	if (!wsx_queue_empty(&victim->queue)) {
		haul = wsx_queue_steal(&victim->queue, &p->queue);
		wsx_count(p, stolen_queue, haul.count);
	}
	if (!haul.count) {
		haul = wsx_fifo_take(&victim->inbox, &p->queue, WSX_QUEUE_HALF);
		wsx_count(p, stolen_inbox, haul.count);
	}
	return haul.first;
}

/* Takes @victim's next task if the victim is still in the same task after a short wait. */
static struct wsx_task *wsx_steal_next(struct wsx_p *p, struct wsx_p *victim)
{
	unsigned long tasks = wsx_started(victim);
	struct wsx_task *task;

	wsx_pause(WSX_NEXT_GRACE_NS);
	if (wsx_started(victim) != tasks)
		return NULL;
	task = xchg(&victim->next, NULL);
	wsx_count(p, stolen_next, !!task);
	return task;
}

static u32 wsx_random(struct wsx_p *p)
{
	p->random = p->random * 1664525 + 1013904223;
	return p->random;
}

/* Visits every other P once. An odd stride covers any power of two. */
static struct wsx_task *wsx_steal_round(struct wsx_p *p, bool last)
{
	unsigned int nr_ps = wsx_nr_ps(p->ex), span = roundup_pow_of_two(nr_ps), left;
	u32 index = wsx_random(p) >> 16, stride = (wsx_random(p) >> 16) | 1;
	struct wsx_p *victim, *has_next = NULL;
	struct wsx_task *task;

	for (left = span; left; left--) {
		index = (index + stride) & (span - 1);
		if (index >= nr_ps)
			continue;
		victim = p->ex->ps[index];
		if (victim == p)
			continue;
		task = wsx_steal_queued(p, victim);
		if (task)
			return task;
		if (last && !has_next && READ_ONCE(victim->next))
			has_next = victim;
	}
	return has_next ? wsx_steal_next(p, has_next) : NULL;
}

/* Makes @p a searcher, unless half of the busy Ps are searching already. */
static bool wsx_search_begin(struct wsx_p *p)
{
	struct wsx_executor *ex = p->ex;
	int busy, searching;

	if (p->searching)
		return true;
	busy = wsx_nr_ps(ex) - atomic_read(&ex->nr_idle);
	searching = atomic_read(&ex->nr_searching);
	do {
		/* One may always search, or a lone P could not reach a sibling's inbox. */
		if (searching && 2 * (searching + 1) > busy)
			return false;
	} while (!atomic_try_cmpxchg(&ex->nr_searching, &searching, searching + 1));
	p->searching = true;
	return true;
}

static struct wsx_task *wsx_steal(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	unsigned int round;

	if (!wsx_search_begin(p))
		return NULL;
	for (round = 1; round <= WSX_STEAL_ROUNDS && !task; round++)
		task = wsx_steal_round(p, round == WSX_STEAL_ROUNDS);
	wsx_count(p, steals, !!task);
	return task;
}

/* The search order. */
static struct wsx_task *wsx_look(struct wsx_p *p)
{
	bool steal_first = p->ex->flags & WSX_EXECUTOR_STEAL_FIRST;
	struct wsx_task *task = wsx_take_inbox(p, WSX_QUEUE_HALF);

	if (!task && steal_first)
		task = wsx_steal(p);
	if (!task)
		task = wsx_take_global(p, WSX_QUEUE_HALF + 1);
	if (!task && !steal_first)
		task = wsx_steal(p);
	return task;
}

static struct wsx_task *wsx_spin(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	u64 start, now;

	if (!p->searching || wsx_host_cpu_wanted(&p->host))
		return NULL;
	start = wsx_host_clock();
	for (now = start; now - start < p->spin_ns; ) {
		now = wsx_pause(WSX_SPIN_PAUSE_NS);
		task = wsx_look(p);
		if (task || wsx_host_cpu_wanted(&p->host))
			return task;
	}
	p->spin_start = start;
	return NULL;
}

/* Spin for as long as would have saved the last park, if any spin could have. */
static void wsx_adapt_spin(struct wsx_p *p)
{
	u64 waited = wsx_host_clock() - p->spin_start;

	if (waited < WSX_SPIN_MAX_NS)
		p->spin_ns = min_t(u64, 2 * waited, WSX_SPIN_MAX_NS);
	else
		p->spin_ns /= 2;
	p->spin_start = 0;
}

/* Returns a task to run, perhaps with more in @p's queue, or NULL if @p should park. */
struct wsx_task *wsx_search(struct wsx_p *p)
{
	struct wsx_task *task;

	if (p->spin_start)
		wsx_adapt_spin(p);

	/* Producers rely on a searcher, so it keeps its CPU; it gives up when asked to. */
	preempt_disable();
	if (READ_ONCE(p->state) != WSX_P_ACTIVE)
		p->searching = xchg(&p->state, WSX_P_ACTIVE) == WSX_P_SUMMONED;
	task = wsx_take_inbox(p, WSX_QUEUE_HALF);
	if (!task && (p->searching || wsx_has_work(p->ex) || !wsx_host_cpu_wanted(&p->host)))
		task = wsx_look(p) ?: wsx_spin(p);
	if (task)
		wsx_pass_on(p);
	preempt_enable();
	return task;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_search);
