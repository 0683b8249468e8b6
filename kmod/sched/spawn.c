// SPDX-License-Identifier: GPL-2.0-only
/* Where a new task goes. */

#include <linux/minmax.h>

#include "sched/sched.h"

/* next_alarm's period starts short, and doubles while the slot keeps moving. */
#define WSX_WATCH_MIN_NS	50000U
#define WSX_WATCH_MAX_NS	1000000U
/* While no P is idle, there is no thief to fetch. */
#define WSX_WATCH_BUSY_NS	4000000U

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

static void wsx_set_next_alarm(struct wsx_p *p, u32 ns)
{
	WRITE_ONCE(p->watch_tasks, wsx_started(p));
	WRITE_ONCE(p->watch_ns, ns);
	wsx_alarm_set(&p->next_alarm, ns);
}

/*
 * Filling the next-task slot wakes nobody: most parents return at once, and a
 * chain would wake a P for every link. This alarm fetches a thief for the
 * parent that goes on computing, or sleeps.
 */
void wsx_next_alarm(struct wsx_alarm *alarm)
{
	struct wsx_p *p = container_of(alarm, struct wsx_p, next_alarm);
	u32 longest = atomic_read(&p->ex->nr_idle) > 0 ? WSX_WATCH_MAX_NS : WSX_WATCH_BUSY_NS;

	if (!READ_ONCE(p->watched))
		return;
	if (READ_ONCE(p->next) && wsx_started(p) == READ_ONCE(p->watch_tasks) &&
	    wsx_should_wake(p->ex))
		wsx_wake(p->ex, p, false);
	wsx_set_next_alarm(p, min(2 * READ_ONCE(p->watch_ns), longest));
}

/* Only the worker starts and stops the alarm, so filling the slot needs no barrier. */
static noinline void wsx_watch_next(struct wsx_p *p)
{
	WRITE_ONCE(p->watched, true);
	wsx_set_next_alarm(p, WSX_WATCH_MIN_NS);
}

static void wsx_push_global(struct wsx_executor *ex, struct wsx_task *first,
			    struct wsx_task *last, unsigned int count)
{
	atomic_long_add(count, &ex->global_len);
	wsx_fifo_push(&ex->global, first, last);
}

static noinline void wsx_overflow(struct wsx_p *p, struct wsx_task *task)
{
	struct wsx_task *first, *last;

	preempt_disable();
	do {
		if (wsx_queue_shed(&p->queue, &first, &last)) {
			wsx_push_global(p->ex, first, last, WSX_QUEUE_HALF);
			wsx_count(p, shed, WSX_QUEUE_HALF);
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
	if (unlikely(wsx_should_wake(p->ex)))
		wsx_wake(p->ex, p, false);
}

/* For a worker that may be away for long: empties the slot, so that the alarm can stop. */
void wsx_p_pause(struct wsx_p *p)
{
	struct wsx_task *task = xchg(&p->next, NULL);

	if (task)
		wsx_push_local(p, task);
	wsx_unwatch_next(p);
}

static __always_inline void wsx_spawn_local(struct wsx_p *p, struct wsx_task *task)
{
	wsx_count(p, spawned, 1);
	if (!READ_ONCE(p->next)) {
		/* Pairs with the swap in wsx_steal_next(). */
		smp_store_release(&p->next, task);
		if (unlikely(!p->watched))
			wsx_watch_next(p);
	} else {
		wsx_push_local(p, task);
	}
}

/* Returns whether it tried to wake a P. */
static __always_inline bool wsx_spawn_outside(struct wsx_executor *ex, struct wsx_task *first,
					      struct wsx_task *last, unsigned int count,
					      bool will_sleep)
{
	bool alone = false, wake;
	struct wsx_p *p;

	/* Also keeps @ex alive after the task has run; see wsx_executor_destroy(). */
	preempt_disable();
	p = wsx_cpu_p(ex, wsx_host_cpu());
	if (likely(p))
		alone = wsx_fifo_push(&p->inbox, first, last) && count == 1;
	else
		wsx_push_global(ex, first, last, count);

	/*
	 * The push was the barrier. Whoever spawns one task often waits for it,
	 * and a context switch is far cheaper than rousing another CPU.
	 */
	wake = wsx_should_wake(ex);
	if (unlikely(wake))
		wsx_wake(ex, p, alone || will_sleep);
	preempt_enable();
	return wake;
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
	struct wsx_p *p = wsx_cpu_p(ex, wsx_host_cpu());

	if (p && wsx_host_is_worker(&p->host))
		wsx_spawn_local(p, task);
	else
		wsx_spawn_outside(ex, task, task, 1, false);
}
EXPORT_SYMBOL_GPL(wsx_spawn);

/*
 * Spawns @count tasks, linked from @first to @last, at the price of one.
 * @will_sleep says that the caller is about to leave its CPU to them.
 * Returns whether a P had to be woken.
 */
bool wsx_spawn_list(struct wsx_executor *ex, struct wsx_task *first, struct wsx_task *last,
		    unsigned int count, bool will_sleep)
{
	return wsx_spawn_outside(ex, first, last, count, will_sleep);
}
