// SPDX-License-Identifier: GPL-2.0-only
/* The worker's loop, and the fairness tick. */

#include <linux/minmax.h>

#include "sched/search.h"

#define WSX_TICK_NS	200000

static __always_inline void wsx_start_period(struct wsx_p *p, u64 now)
{
	p->tick_ns = now;
	p->tick_jiffies = wsx_host_jiffies();
	p->budget = p->tick_tasks;
}

static __always_inline bool wsx_others_wait(struct wsx_p *p)
{
	return wsx_has_shared(p->ex) || wsx_has_pinned(p) || wsx_has_queued(p);
}

/* A change of jiffies ends a period, so the task that tick_alarm saw has only just ended. */
static void wsx_check_long(struct wsx_p *p, u64 now)
{
	struct wsx_worker *w = p->worker;
	s64 ran_on = now - READ_ONCE(p->checked_ns);

	if (READ_ONCE(p->checked_task) != wsx_started(p) || ran_on < WSX_LONG_TASK_NS)
		return;
	/* Time off the CPU is not the task's doing. Its run time lags, by up to a tick. */
	if (READ_ONCE(p->checked_switches) != wsx_host_switches(&w->host))
		ran_on = wsx_host_runtime(&w->host) - READ_ONCE(p->checked_runtime);
	if (ran_on >= WSX_LONG_TASK_NS && wsx_others_wait(p))
		wsx_count_long(p, w, ran_on);
}

/*
 * Reading the clock costs as much as a small task, so the tick counts tasks
 * and fits their number to WSX_TICK_NS. A change of jiffies ends the period in
 * which tasks suddenly grow long.
 */
static void wsx_tick(struct wsx_p *p, bool new_jiffy)
{
	u64 now = wsx_host_clock(), took = now - p->tick_ns;
	unsigned int ran = p->tick_tasks - p->budget;

	if (p->tick_ns && took > WSX_TICK_NS)
		p->tick_tasks = max_t(u32, ran * WSX_TICK_NS / (u32)min_t(u64, took, U32_MAX), 1);
	else if (p->tick_ns && took < WSX_TICK_NS / 2)
		p->tick_tasks = min(2 * p->tick_tasks, WSX_TICK_TASKS);
	wsx_start_period(p, now);
	/* Among long tasks each is a tick, and starting over would serve only the first source. */
	if (!p->owed && wsx_others_wait(p))
		p->owed = WSX_NR_SOURCES;
	if (new_jiffy)
		wsx_check_long(p, now);
	if (new_jiffy || p->history.marked_ns)
		wsx_sample_queue(p, now, new_jiffy);

	if (p->count.next == p->tick_next)
		wsx_unwatch_next(p);
	p->tick_next = p->count.next;
	if (test_bit(p->index, p->ex->parked))
		clear_bit(p->index, p->ex->parked);
}

/*
 * @streak is how many more tasks may come from the slot ahead of the queue.
 * @alone says that no thief was about after the last task had ended.
 */
static __always_inline struct wsx_task *wsx_take_local(struct wsx_p *p, unsigned int *streak,
						       bool alone)
{
	struct wsx_task *next = READ_ONCE(p->next), *task;

	if (!next || !(*streak)--) {
		*streak = WSX_NEXT_STREAK;
		task = wsx_queue_pop(&p->queue);
		if (task || !next)
			return task;
	}
	if (!alone)
		return wsx_take_next(p) ?: wsx_queue_pop(&p->queue);
	wsx_race_point();
	WRITE_ONCE(p->next, NULL);
	return next;
}

static noinline void wsx_call_traced(struct wsx_worker *w, struct wsx_task *task)
{
	u32 number = wsx_started(w->p);

	trace_wsx_start(w->p->ex->id, w->p->cpu, number, task, task->fn);
	task->fn(task);
	trace_wsx_end(w->p->ex->id, w->p->cpu, number, task, w->fn);
}

/* @turn is the worker's. */
static __always_inline void wsx_run_task(struct wsx_worker *w, struct wsx_task *task,
					 unsigned long turn)
{
	void (*fn)(struct wsx_task *) = task->fn;

	WRITE_ONCE(w->fn, fn);
	/* Pairs with wsx_take_over(). */
	smp_store_release(&w->turn, turn + 1);
	/* Pairs with wsx_synchronize(): whoever sees what the task did sees its turn. */
	smp_wmb();
	if (trace_wsx_start_enabled() || trace_wsx_end_enabled())
		wsx_call_traced(w, task);
	else
		fn(task);
	/* Pairs with wsx_in_turn(). */
	smp_store_release(&w->turn, turn + 2);
}

static __always_inline bool wsx_rest(struct wsx_p *p)
{
	bool still_up = wsx_park(p);

	p->owed = 0;
	wsx_start_period(p, 0);
	return still_up;
}

static noinline void wsx_unpause(struct wsx_p *p)
{
	wsx_enter_phase(p, WSX_BUSY, wsx_host_clock());
	WRITE_ONCE(p->paused, false);
	/* Pairs with the start of the alarm's ring: it sees us back, or we see it unset. */
	smp_mb();
	wsx_keep_ticking(p);
}

/* Not zero if anything rare has happened, so that it all costs one branch. */
static __always_inline unsigned long wsx_disturbed(struct wsx_worker *w, struct wsx_p *p,
						   unsigned long jiffy)
{
	barrier();
	return (unsigned long)READ_ONCE(w->claim) | (jiffy ^ wsx_host_jiffies()) |
	       wsx_host_may_yield() | atomic_read_acquire(&p->next_thieves);
}

/* Runs @task, and local ones after it until @budget is spent or anything rarer. */
static __always_inline void wsx_run_tasks(struct wsx_worker *w, struct wsx_p *p,
					  struct wsx_task *task, unsigned int budget)
{
	unsigned long jiffy = p->tick_jiffies, turn = w->turn;
	u64 first = p->count.tasks, tasks = first;
	unsigned int streak = p->streak;

	do {
		WRITE_ONCE(p->count.tasks, ++tasks);
		wsx_run_task(w, task, turn);
		turn += 2;
	} while (likely(--budget) && likely(!wsx_disturbed(w, p, jiffy)) &&
		 (task = wsx_take_local(p, &streak, true)));

	if (likely(wsx_owns_p(w))) {
		p->budget -= tasks - first;
		p->streak = streak;
	}
}

/*
 * Runs tasks until the next jiffy, the end of a park, the loss of the P, or the
 * host's need of its thread. The host calls it in a loop unless @w is a spare,
 * and offers the CPU to others unless it returns false, having just parked.
 */
bool wsx_p_run(struct wsx_worker *w)
{
	struct wsx_p *p = w->p;
	struct wsx_task *task;
	bool new_jiffy, yield;

	if (unlikely(p->paused))
		wsx_unpause(p);
	do {
		task = p->owed ? wsx_take_owed(p) : NULL;
		task = task ?: wsx_take_local(p, &p->streak, false) ?: wsx_search(p);
		if (!task)
			return wsx_rest(p);
		wsx_run_tasks(w, p, task, p->owed ? 1 : p->budget);
		if (unlikely(wsx_is_spare(w)))
			return true;

		yield = wsx_host_should_yield(&w->host);
		/* Give way by parking if possible, or the next spawn would take us for busy. */
		if (yield && !READ_ONCE(p->next) && !wsx_has_work(p->ex, true))
			return wsx_rest(p);
		new_jiffy = p->tick_jiffies != wsx_host_jiffies();
		if (new_jiffy || !p->budget)
			wsx_tick(p, new_jiffy);
	} while (!yield && !new_jiffy);

	/* No thief can take the slot between tasks, and the worker may be away for long. */
	if (yield)
		wsx_spill_next(p);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_p_run);
