// SPDX-License-Identifier: GPL-2.0-only
/* Where a new task goes. */

#include "sched/sched.h"

#define WSX_BACKLOG 32

/**
 * wsx_task_init - prepare a task
 * @task: the task, which must not be queued
 * @fn: what a worker calls; it may sleep, free @task or spawn it again
 *
 * Context: Any context.
 */
void wsx_task_init(struct wsx_task *task, void (*fn)(struct wsx_task *))
{
	task->next = NULL;
	task->fn = fn;
}
EXPORT_SYMBOL_GPL(wsx_task_init);

/*
 * Filling the next-task slot wakes nobody: most parents return at once, and a
 * chain would wake a P for every link. The watch fetches a thief for the parent
 * that goes on computing.
 */
void wsx_next_alarm(struct wsx_alarm *alarm)
{
	struct wsx_p *p = container_of(alarm, struct wsx_p, next_watch.alarm);

	if (!READ_ONCE(p->unwatched))
		wsx_watch_again(&p->next_watch, p,
				READ_ONCE(p->next) || !wsx_queue_empty(&p->queue), wsx_started(p));
}

/* Only the worker starts and stops the alarm, so filling the slot needs no barrier. */
static noinline void wsx_watch_next(struct wsx_p *p)
{
	WRITE_ONCE(p->unwatched, false);
	wsx_watch_start(&p->next_watch, wsx_started(p));
}

/* As wsx_fifo_push(). */
bool wsx_push_shared(struct wsx_shared *shared, struct wsx_task *first, struct wsx_task *last,
		     unsigned int count)
{
	atomic_long_add(count, &shared->len);
	return wsx_fifo_push(&shared->fifo, first, last);
}

static noinline void wsx_overflow(struct wsx_p *p, struct wsx_task *task)
{
	struct wsx_task *first, *last;

	preempt_disable();
	do {
		if (wsx_queue_shed(&p->queue, &first, &last)) {
			wsx_push_shared(&p->ex->shared[WSX_GLOBAL], first, last, WSX_QUEUE_HALF);
			wsx_count(p, shed, WSX_QUEUE_HALF);
			wsx_count(p, overflows, 1);
		}
	} while (!wsx_queue_push(&p->queue, task));
	preempt_enable();
}

static __always_inline void wsx_push_local(struct wsx_p *p, struct wsx_task *task)
{
	if (unlikely(!wsx_queue_push(&p->queue, task)))
		wsx_overflow(p, task);
	/* Pairs with wsx_park() and wsx_pass_on(): they see the task, or we see them. */
	smp_mb();
	wsx_stock(p);
	if (unlikely(wsx_should_wake(p->ex)))
		wsx_wake(p->ex, p, WSX_WAKE_FAR);
}

/* Moves the next task to the queue. */
void wsx_spill_next(struct wsx_p *p)
{
	struct wsx_task *task = wsx_take_next(p);

	if (task)
		wsx_push_local(p, task);
}

/* For a worker that is about to stop or freeze: lets the alarms stop. */
void wsx_p_pause(struct wsx_p *p)
{
	wsx_spill_next(p);
	wsx_unwatch_next(p);
	p->history.marked_ns = 0;
	wsx_enter_phase(p, WSX_RESTING, wsx_host_clock());
	WRITE_ONCE(p->paused, true);
}

static __always_inline void wsx_fill_next(struct wsx_p *p, struct wsx_task *task)
{
	wsx_race_point();
	wsx_count(p, next, 1);
	/* Pairs with the swap in wsx_steal_next(). */
	smp_store_release(&p->next, task);
}

static __always_inline void wsx_spawn_local(struct wsx_p *p, struct wsx_task *task)
{
	if (READ_ONCE(p->next)) {
		wsx_count(p, spawned, 1);
		wsx_push_local(p, task);
		return;
	}
	wsx_fill_next(p, task);
	if (unlikely(p->unwatched))
		wsx_watch_next(p);
}

/* @to is WSX_INBOX or a shared source. Returns whether it tried to wake a P. */
static __always_inline bool wsx_spawn_outside(struct wsx_executor *ex, enum wsx_source to,
					      struct wsx_task *first, struct wsx_task *last,
					      unsigned int count, bool will_sleep)
{
	bool alone = false, wake;
	struct wsx_p *p;

	/* Also keeps @ex alive after the task has run; see wsx_executor_destroy(). */
	preempt_disable();
	p = wsx_cpu_p(ex, wsx_host_cpu());
	wsx_race_point();
	if (to != WSX_INBOX) {
		alone = wsx_push_shared(&ex->shared[to], first, last, count);
	} else if (likely(p)) {
		local_add(count, &p->inbox.pushed);
		alone = wsx_fifo_push(&p->inbox.fifo, first, last) && count == 1;
		wsx_stock(p);
	} else {
		wsx_push_shared(&ex->shared[WSX_GLOBAL], first, last, count);
	}

	/*
	 * The push was the barrier. Whoever spawns one task often waits for it,
	 * and a context switch is far cheaper than rousing another CPU.
	 */
	wake = wsx_should_wake(ex);
	if (unlikely(wake))
		wsx_wake(ex, p, alone || will_sleep ? WSX_WAKE_NEAR : WSX_WAKE_FAR);
	preempt_enable();
	return wake;
}

static noinline void wsx_spawn_one_outside(struct wsx_executor *ex, struct wsx_task *task)
{
	wsx_spawn_outside(ex, WSX_INBOX, task, task, 1, false);
}

/* Whether the caller is @p's worker *@w. If it still owns @p, it will until wsx_leave_p(). */
static __always_inline bool wsx_enter_p(struct wsx_p *p, struct wsx_worker **w)
{
	if (!p)
		return false;
	*w = wsx_p_worker(p);
	if (!wsx_host_is_worker(&(*w)->host))
		return false;
	WRITE_ONCE((*w)->inside, true);
	barrier();
	wsx_race_point();
	return true;
}

static __always_inline void wsx_leave_p(struct wsx_worker *w)
{
	/* Pairs with wsx_take_over(). */
	smp_store_release(&w->inside, false);
}

static noinline void wsx_spawn_inside(struct wsx_executor *ex, struct wsx_task *task,
				      struct wsx_p *p, struct wsx_worker *w)
{
	if (likely(wsx_owns_p(w)))
		wsx_spawn_local(p, task);
	else
		wsx_spawn_one_outside(ex, task);
	wsx_leave_p(w);
}

/*
 * Queues @task without a barrier or a wake-up, if there is room and a backlog, which had
 * both. Should thieves empty the queue before this shows, the alarms make up for it.
 */
static __always_inline bool wsx_add_to_backlog(struct wsx_p *p, struct wsx_task *task)
{
	if (wsx_queue_len(&p->queue) - WSX_BACKLOG >= WSX_QUEUE_SIZE - WSX_BACKLOG)
		return false;
	wsx_queue_stage(&p->queue, 0, task);
	wsx_queue_publish(&p->queue, 1);
	wsx_count(p, spawned, 1);
	return true;
}

/* All that is rare is in tail calls, so that the rest saves no register. */
static __always_inline void wsx_place(struct wsx_executor *ex, struct wsx_task *task)
{
	struct wsx_p *p = wsx_cpu_p(ex, wsx_host_cpu());
	unsigned long rare;
	struct wsx_worker *w;

	if (!wsx_enter_p(p, &w)) {
		wsx_spawn_one_outside(ex, task);
		return;
	}
	rare = (unsigned long)READ_ONCE(w->claim) | READ_ONCE(p->unwatched);
	if (likely(!(rare | (unsigned long)READ_ONCE(p->next)))) {
		wsx_fill_next(p, task);
	} else if (rare || !wsx_add_to_backlog(p, task)) {
		wsx_spawn_inside(ex, task, p, w);
		return;
	}
	wsx_leave_p(w);
}

static noinline void wsx_spawn_traced(struct wsx_executor *ex, struct wsx_task *task)
{
	trace_wsx_spawn(ex->id, task, task->fn);
	wsx_place(ex, task);
}

/**
 * wsx_spawn - have a worker run a task
 * @ex: the executor
 * @task: an initialised task that is not queued
 *
 * Never allocates, sleeps or fails. The task's function sees all that the
 * caller wrote before this call. It runs once, on any of @ex's CPUs, in no
 * promised order.
 *
 * Context: Any context but NMI, and not under the CPU scheduler's or the timer
 * subsystem's own locks.
 */
void wsx_spawn(struct wsx_executor *ex, struct wsx_task *task)
{
	if (trace_wsx_spawn_enabled())
		wsx_spawn_traced(ex, task);
	else
		wsx_place(ex, task);
}
EXPORT_SYMBOL_GPL(wsx_spawn);

/**
 * wsx_yield - spawn a task behind the work that is waiting on this CPU
 * @ex: the executor
 * @task: usually the caller's own, whose function then returns
 *
 * Context: As wsx_spawn().
 */
void wsx_yield(struct wsx_executor *ex, struct wsx_task *task)
{
	struct wsx_p *p = wsx_cpu_p(ex, wsx_host_cpu());
	struct wsx_worker *w;

	trace_wsx_spawn(ex->id, task, task->fn);
	if (!wsx_enter_p(p, &w)) {
		wsx_spawn_one_outside(ex, task);
		return;
	}
	if (!wsx_owns_p(w) || !wsx_fifo_empty(&p->inbox.fifo) || wsx_has_pinned(p)) {
		wsx_spawn_one_outside(ex, task);
	} else if (wsx_queue_empty(&p->queue)) {
		wsx_spawn_local(p, task);
	} else {
		wsx_count(p, spawned, 1);
		wsx_push_local(p, task);
	}
	wsx_leave_p(w);
}
EXPORT_SYMBOL_GPL(wsx_yield);

/*
 * Spawns @count tasks, linked from @first to @last, at the price of one.
 * @will_sleep says that the caller is about to leave its CPU to them.
 * Returns whether a P had to be woken.
 */
bool wsx_spawn_list(struct wsx_executor *ex, struct wsx_task *first, struct wsx_task *last,
		    unsigned int count, bool will_sleep)
{
	struct wsx_task *task;

	if (trace_wsx_spawn_enabled()) {
		for (task = first; task; task = task == last ? NULL : task->next)
			trace_wsx_spawn(ex->id, task, task->fn);
	}
	return wsx_spawn_outside(ex, WSX_INBOX, first, last, count, will_sleep);
}

/**
 * wsx_spawn_on - have one CPU's worker run a task
 * @ex: the executor
 * @cpu: the CPU
 * @task: as for wsx_spawn()
 *
 * The task is never stolen. A CPU's pinned tasks start in the order of these
 * calls, each once the one before has returned, fallen asleep or run for 10 ms.
 * If the CPU goes offline, those that were accepted still start in that order,
 * on another CPU.
 *
 * Context: As wsx_spawn().
 * Return: Whether the task was queued; not if @cpu is offline or none of @ex's.
 */
bool wsx_spawn_on(struct wsx_executor *ex, unsigned int cpu, struct wsx_task *task)
{
	struct wsx_p *p;

	/* Whoever takes a P out of service waits for this section. */
	preempt_disable();
	p = cpu < nr_cpu_ids ? wsx_cpu_p(ex, cpu) : NULL;
	wsx_race_point();
	if (p) {
		trace_wsx_spawn(ex->id, task, task->fn);
		atomic_long_add(1, &p->pinned.pushed);
		wsx_fifo_push(&p->pinned.fifo, task, task);
		wsx_wake_p(p);
	}
	preempt_enable();
	return p;
}
EXPORT_SYMBOL_GPL(wsx_spawn_on);

/* For a task whose file has become ready. */
void wsx_spawn_polled(struct wsx_executor *ex, struct wsx_task *task)
{
	trace_wsx_spawn(ex->id, task, task->fn);
	wsx_spawn_outside(ex, WSX_POLLED, task, task, 1, false);
}

/* It may have been handed a lock, so it goes ahead of the task that has the slot. */
static void wsx_spawn_first(struct wsx_p *p, struct wsx_task *task)
{
	struct wsx_task *displaced = READ_ONCE(p->next) ? xchg(&p->next, NULL) : NULL;

	wsx_spawn_local(p, task);
	if (displaced)
		wsx_push_local(p, displaced);
}

/* For a task that has been released from a lock. */
void wsx_spawn_woken(struct wsx_executor *ex, struct wsx_task *task)
{
	struct wsx_p *p = wsx_cpu_p(ex, wsx_host_cpu());
	struct wsx_worker *w;
	bool local = false;

	trace_wsx_spawn(ex->id, task, task->fn);
	if (wsx_enter_p(p, &w)) {
		local = wsx_owns_p(w);
		if (local)
			wsx_spawn_first(p, task);
		wsx_leave_p(w);
	}
	if (!local)
		wsx_spawn_outside(ex, WSX_WOKEN, task, task, 1, false);
}
