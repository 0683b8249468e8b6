// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers. Each CPU has a base with one hrtimer, whose interrupt moves what is
 * due to a lane of its executor and spawns that lane; so it does not matter
 * which Ps are busy. The timer itself is never queued, and so can be cancelled
 * until its function starts, even while the workers are frozen.
 *
 * Most timers are timeouts, cancelled long before they are due. Those wait in
 * an unsorted list, and are sorted only when the earliest of them draws near.
 */

#include <linux/percpu.h>
#include <linux/swait.h>
#include <wsx/timer.h>

#include "compat.h"
#include "lib/timer.h"
#include "sched/sched.h"

/* The far list is sorted this long before its earliest is due. */
#define WSX_NEAR_NS		(100 * NSEC_PER_MSEC)
/* One interrupt handles this many timers, then leaves the CPU for a moment. */
#define WSX_TIMER_BATCH		128
#define WSX_TIMER_BREATH_NS	(10 * NSEC_PER_USEC)
/* Timers that follow each other more closely share interrupts. */
#define WSX_TIMER_GAP_NS	(100 * NSEC_PER_USEC)

enum { WSX_TIMER_OFF, WSX_TIMER_FAR, WSX_TIMER_NEAR, WSX_TIMER_DUE };

/* @lock also protects the fields of its timers and lanes. */
struct wsx_timer_base {
	raw_spinlock_t lock;
	struct hrtimer alarm;
	ktime_t alarm_at;
	struct timerqueue_head near;
	struct list_head far;
	ktime_t sort_at;
	struct list_head sorting;	/* far timers on their way to near */
	struct list_head calls;
	struct swait_queue_head settled;
};

/* A function that is running. It may free its timer, so this is on the worker's stack. */
struct wsx_timer_call {
	struct list_head node;
	const struct wsx_timer *timer;
};

static DEFINE_PER_CPU_ALIGNED(struct wsx_timer_base, wsx_timer_bases);

static void wsx_ring_by(struct wsx_timer_base *base, ktime_t when)
{
	if (when >= base->alarm_at)
		return;
	base->alarm_at = when;
	hrtimer_start(&base->alarm, when, HRTIMER_MODE_ABS_HARD);
}

static __always_inline bool wsx_disarm(struct wsx_timer *timer)
{
	struct wsx_timer_base *base = timer->base;
	u8 state = timer->state;

	if (state == WSX_TIMER_FAR || state == WSX_TIMER_DUE)
		__list_del_entry(&timer->node);
	else if (state == WSX_TIMER_NEAR)
		timerqueue_del(&base->near, &timer->near);
	timer->state = WSX_TIMER_OFF;
	return state != WSX_TIMER_OFF;
}

static void wsx_arm_near(struct wsx_timer *timer)
{
	timer->state = WSX_TIMER_NEAR;
	timerqueue_add(&timer->base->near, &timer->near);
}

/* The base's lock is held. */
static void wsx_queue_lane(struct wsx_lane *lane)
{
	if (lane->queued || list_empty(&lane->due))
		return;
	lane->queued = true;
	wsx_spawn(lane->ex, &lane->task);
}

/* Runs one timer, having first offered the rest of the lane to other workers. */
static void wsx_lane_task(struct wsx_task *task)
{
	struct wsx_lane *lane = container_of(task, struct wsx_lane, task);
	struct wsx_timer_base *base = per_cpu_ptr(&wsx_timer_bases, lane - lane->ex->lanes);
	struct wsx_timer_call call;
	struct wsx_timer *timer;

	raw_spin_lock_irq(&base->lock);
	lane->queued = false;
	timer = list_first_entry_or_null(&lane->due, struct wsx_timer, node);
	if (timer) {
		wsx_disarm(timer);
		call.timer = timer;
		list_add(&call.node, &base->calls);
		wsx_queue_lane(lane);
	}
	raw_spin_unlock_irq(&base->lock);
	if (!timer)
		return;

	wsx_race_point();
	wsx_name_task(lane->ex, timer->fn);
	timer->fn(timer);
	raw_spin_lock_irq(&base->lock);
	list_del(&call.node);
	raw_spin_unlock_irq(&base->lock);
	if (swq_has_sleeper(&base->settled))
		swake_up_all(&base->settled);
}

/* Returns what is left of @budget. */
static unsigned int wsx_expire(struct wsx_timer_base *base, ktime_t now, unsigned int budget)
{
	struct timerqueue_node *first;
	struct wsx_timer *timer;

	for (; budget && (first = timerqueue_getnext(&base->near)) && first->expires <= now;
	     budget--) {
		timer = container_of(first, struct wsx_timer, near);
		wsx_disarm(timer);
		timer->state = WSX_TIMER_DUE;
		list_add_tail(&timer->node, &timer->lane->due);
		wsx_queue_lane(timer->lane);
	}
	return budget;
}

static unsigned int wsx_sort_far(struct wsx_timer_base *base, ktime_t now, unsigned int budget)
{
	struct wsx_timer *timer;

	if (base->sort_at <= now) {
		list_splice_tail_init(&base->far, &base->sorting);
		base->sort_at = KTIME_MAX;
	}
	for (; budget && !list_empty(&base->sorting); budget--) {
		timer = list_first_entry(&base->sorting, struct wsx_timer, node);
		wsx_disarm(timer);
		wsx_arm_near(timer);
	}
	return budget;
}

static enum hrtimer_restart wsx_timer_interrupt(struct hrtimer *alarm)
{
	struct wsx_timer_base *base = container_of(alarm, struct wsx_timer_base, alarm);
	struct timerqueue_node *first;
	ktime_t now = ktime_get(), soonest;

	raw_spin_lock(&base->lock);
	base->alarm_at = KTIME_MAX;
	if (wsx_sort_far(base, now, wsx_expire(base, now, WSX_TIMER_BATCH))) {
		first = timerqueue_getnext(&base->near);
		soonest = min(base->sort_at, first ? first->expires : KTIME_MAX);
		wsx_ring_by(base, max(soonest, now + WSX_TIMER_GAP_NS));
	} else {
		wsx_ring_by(base, ktime_get() + WSX_TIMER_BREATH_NS);
	}
	raw_spin_unlock(&base->lock);
	return HRTIMER_NORESTART;
}

/**
 * wsx_timer_init - prepare a timer
 * @timer: must not be in use
 * @ex: where it will run; cancel the timer and wait before destroying this
 * @fn: runs as a task. It may start the timer again, or free it if nothing else can
 *
 * Context: As wsx_spawn().
 */
void wsx_timer_init(struct wsx_timer *timer, struct wsx_executor *ex,
		    void (*fn)(struct wsx_timer *))
{
	unsigned int cpu = raw_smp_processor_id();
	struct wsx_timer_base *base = per_cpu_ptr(&wsx_timer_bases, cpu);
	struct wsx_lane *lane = &ex->lanes[cpu];
	unsigned long flags;

	*timer = (struct wsx_timer){ .fn = fn, .lane = lane, .base = base };
	timerqueue_init(&timer->near);

	raw_spin_lock_irqsave(&base->lock, flags);
	if (unlikely(!lane->ex)) {
		lane->ex = ex;
		wsx_task_init(&lane->task, wsx_lane_task);
		INIT_LIST_HEAD(&lane->due);
	}
	raw_spin_unlock_irqrestore(&base->lock, flags);
}
EXPORT_SYMBOL_GPL(wsx_timer_init);

/**
 * wsx_timer_start - run a timer's function after a delay, and not at any earlier deadline
 * @timer: the timer
 * @delay_ns: on CLOCK_MONOTONIC
 *
 * Never allocates. If the function is running now, the two calls may overlap.
 *
 * Context: As wsx_spawn().
 * Return: Whether it was pending, so that an earlier start will now not run.
 */
bool wsx_timer_start(struct wsx_timer *timer, u64 delay_ns)
{
	ktime_t now = ktime_get(), due = now + min_t(u64, delay_ns, KTIME_MAX - now);
	struct wsx_timer_base *base = timer->base;
	unsigned long flags;
	bool was_pending;

	raw_spin_lock_irqsave(&base->lock, flags);
	was_pending = wsx_disarm(timer);
	timer->near.expires = due;
	if (unlikely(timer->cancelling)) {
		/* Or a function that restarts its own timer could outrun the canceller. */
	} else if (delay_ns > 2 * WSX_NEAR_NS) {
		timer->state = WSX_TIMER_FAR;
		list_add_tail(&timer->node, &base->far);
		base->sort_at = min(base->sort_at, due - WSX_NEAR_NS);
		wsx_ring_by(base, base->sort_at);
	} else {
		wsx_arm_near(timer);
		wsx_ring_by(base, due);
	}
	raw_spin_unlock_irqrestore(&base->lock, flags);
	return was_pending;
}
EXPORT_SYMBOL_GPL(wsx_timer_start);

/**
 * wsx_timer_cancel - keep a timer's function from starting
 * @timer: the timer; before freeing it, use wsx_timer_cancel_sync()
 *
 * Context: As wsx_spawn().
 * Return: Whether it was pending: started, with its function not yet called.
 */
bool wsx_timer_cancel(struct wsx_timer *timer)
{
	unsigned long flags;
	bool was_pending;

	raw_spin_lock_irqsave(&timer->base->lock, flags);
	was_pending = wsx_disarm(timer);
	raw_spin_unlock_irqrestore(&timer->base->lock, flags);
	return was_pending;
}
EXPORT_SYMBOL_GPL(wsx_timer_cancel);

static bool wsx_timer_in_use(const struct wsx_timer *timer)
{
	struct wsx_timer_call *call;

	list_for_each_entry(call, &timer->base->calls, node) {
		if (call->timer == timer)
			return true;
	}
	return false;
}

static bool wsx_timer_settled(struct wsx_timer *timer)
{
	bool settled;

	raw_spin_lock_irq(&timer->base->lock);
	settled = !wsx_timer_in_use(timer);
	timer->cancelling -= settled;
	raw_spin_unlock_irq(&timer->base->lock);
	return settled;
}

/**
 * wsx_timer_cancel_sync - cancel a timer, and wait until it can be freed
 * @timer: the timer; starts that race with this call are dropped
 *
 * Context: Process context; sleeps. Not from the timer's own function.
 * Return: As wsx_timer_cancel().
 */
bool wsx_timer_cancel_sync(struct wsx_timer *timer)
{
	struct wsx_timer_base *base = timer->base;
	bool was_pending, in_use;

	might_sleep();
	raw_spin_lock_irq(&base->lock);
	was_pending = wsx_disarm(timer);
	in_use = wsx_timer_in_use(timer);
	timer->cancelling += in_use;
	raw_spin_unlock_irq(&base->lock);
	if (in_use)
		swait_event_exclusive(base->settled, wsx_timer_settled(timer));
	return was_pending;
}
EXPORT_SYMBOL_GPL(wsx_timer_cancel_sync);

void __init wsx_timers_init(void)
{
	struct wsx_timer_base *base;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		base = per_cpu_ptr(&wsx_timer_bases, cpu);
		raw_spin_lock_init(&base->lock);
		hrtimer_setup(&base->alarm, wsx_timer_interrupt, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_HARD);
		base->alarm_at = KTIME_MAX;
		base->sort_at = KTIME_MAX;
		timerqueue_init_head(&base->near);
		INIT_LIST_HEAD(&base->far);
		INIT_LIST_HEAD(&base->sorting);
		INIT_LIST_HEAD(&base->calls);
		init_swait_queue_head(&base->settled);
	}
}

/* Cancelling a timer leaves its base's alarm set, to ring once in vain. */
void wsx_timers_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(wsx_timer_bases, cpu).alarm);
}
