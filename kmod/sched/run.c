// SPDX-License-Identifier: GPL-2.0-only
/* The worker's loop, and the fairness tick. */

#include <linux/minmax.h>

#include "sched/sched.h"

#define WSX_TICK_NS	200000

static __always_inline void wsx_start_period(struct wsx_p *p, u64 now)
{
	p->tick_ns = now;
	p->tick_jiffies = wsx_host_jiffies();
	p->budget = p->tick_tasks;
}

/*
 * Reading the clock costs as much as a small task, so the tick counts tasks
 * and fits their number to WSX_TICK_NS. A change of jiffies ends the period in
 * which tasks suddenly grow long.
 */
static void wsx_tick(struct wsx_p *p)
{
	u64 now = wsx_host_clock(), took = now - p->tick_ns;
	unsigned int ran = p->tick_tasks - p->budget;

	if (p->tick_ns && took > WSX_TICK_NS)
		p->tick_tasks = max_t(u32, ran * WSX_TICK_NS / (u32)min_t(u64, took, U32_MAX), 1);
	else if (p->tick_ns && took < WSX_TICK_NS / 2)
		p->tick_tasks = min(2 * p->tick_tasks, WSX_TICK_TASKS);
	wsx_start_period(p, now);
	/* Among long tasks each is a tick, and starting over would serve only the first source. */
	if (!p->owed)
		p->owed = WSX_OWED_GLOBAL | WSX_OWED_INBOX | WSX_OWED_QUEUE | WSX_OWED_NEXT;

	if (p->count.next == p->tick_next)
		wsx_unwatch_next(p);
	p->tick_next = p->count.next;
	if (test_bit(p->index, p->ex->parked))
		clear_bit(p->index, p->ex->parked);
}

static __always_inline struct wsx_task *wsx_take_local(struct wsx_p *p)
{
	struct wsx_task *task;

	if (p->streak >= WSX_NEXT_STREAK || !READ_ONCE(p->next)) {
		p->streak = 0;
		task = wsx_queue_pop(&p->queue);
		if (task || !READ_ONCE(p->next))
			return task;
	}
	p->streak++;
	return wsx_take_next(p) ?: wsx_queue_pop(&p->queue);
}

static __always_inline void wsx_run_task(struct wsx_p *p, struct wsx_task *task)
{
	wsx_count(p, tasks, 1);
	/* Pairs with wsx_synchronize(): whoever sees what the task did sees it counted. */
	smp_wmb();
	task->fn(task);
	/* Pairs with wsx_task_returned(). */
	smp_store_release(&p->finished, p->count.tasks);
}

static __always_inline bool wsx_rest(struct wsx_p *p)
{
	bool still_up = wsx_park(p);

	p->owed = 0;
	wsx_start_period(p, 0);
	return still_up;
}

/*
 * Runs tasks until the next fairness tick, the end of a park, or the host's
 * need of its thread. The host calls it in a loop, and offers the CPU to others
 * unless it returns false, having just parked.
 */
bool wsx_p_run(struct wsx_p *p)
{
	struct wsx_task *task;

	do {
		task = unlikely(p->owed) ? wsx_take_owed(p) : NULL;
		if (!task)
			task = wsx_take_local(p);
		if (!task)
			task = wsx_search(p);
		if (!task)
			return wsx_rest(p);
		wsx_run_task(p, task);
	} while (likely(--p->budget && p->tick_jiffies == wsx_host_jiffies() &&
			!wsx_host_should_yield(&p->host)));

	/* Give way by parking if possible, or the next spawn would take us for busy. */
	if (wsx_host_should_yield(&p->host) && !READ_ONCE(p->next) &&
	    !wsx_has_work(p->ex))
		return wsx_rest(p);
	if (!p->budget || p->tick_jiffies != wsx_host_jiffies())
		wsx_tick(p);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_p_run);

/* For a worker that is about to die: runs all that is queued on any P, and never parks. */
void wsx_p_flush(struct wsx_p *p)
{
	struct wsx_task *task;

	wsx_p_stop(p);
	do {
		task = wsx_take_local(p) ?: wsx_search(p);
		if (task)
			wsx_run_task(p, task);
		else
			wsx_pass_on(p);
		cond_resched();
	} while (task || wsx_has_work(p->ex));
	wsx_unwatch_next(p);
}
