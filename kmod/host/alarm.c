// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's two kinds of alarm, on the kernel's timers. */

#include <linux/sched/isolation.h>

#include "compat.h"
#include "host/host.h"
#include "host/race.h"

#define WSX_ALARM_MODE (HRTIMER_MODE_REL_PINNED | HRTIMER_MODE_HARD)

static enum hrtimer_restart wsx_alarm_ring(struct hrtimer *timer)
{
	struct wsx_alarm *alarm = container_of(timer, struct wsx_alarm, timer);

	alarm->fn(alarm);
	return HRTIMER_NORESTART;
}

void wsx_alarm_init(struct wsx_alarm *alarm, void (*fn)(struct wsx_alarm *))
{
	alarm->fn = fn;
	hrtimer_setup(&alarm->timer, wsx_alarm_ring, CLOCK_MONOTONIC, WSX_ALARM_MODE);
}

void wsx_alarm_set(struct wsx_alarm *alarm, u64 ns)
{
	hrtimer_start(&alarm->timer, ns_to_ktime(ns), WSX_ALARM_MODE);
}

/* Does not wait for a function that is running. */
void wsx_alarm_cancel(struct wsx_alarm *alarm)
{
	hrtimer_try_to_cancel(&alarm->timer);
}

void wsx_alarm_destroy(struct wsx_alarm *alarm)
{
	hrtimer_cancel(&alarm->timer);
}

static void wsx_lazy_alarm_ring(struct timer_list *timer)
{
	struct wsx_lazy_alarm *alarm = container_of(timer, struct wsx_lazy_alarm, timer);

	atomic_inc(&alarm->ringing);
	/* Its barrier pairs with the claim that preceded a wsx_lazy_alarm_set() in vain. */
	xchg(&alarm->is_set, 0);
	wsx_race_point();
	alarm->fn(alarm);
	atomic_dec_return_release(&alarm->ringing);
}

void wsx_lazy_alarm_init(struct wsx_lazy_alarm *alarm, unsigned int cpu,
			 void (*fn)(struct wsx_lazy_alarm *))
{
	/*
	 * A nohz_full CPU may have no tick even when it is busy; and without
	 * notifiers, only this alarm can find a worker asleep on an idle one.
	 */
	bool lazy = housekeeping_cpu(cpu, HK_TYPE_TICK) && wsx_host_notifies;

	alarm->fn = fn;
	timer_setup(&alarm->timer, wsx_lazy_alarm_ring,
		    TIMER_PINNED | (lazy ? TIMER_DEFERRABLE : 0));
}

void wsx_lazy_alarm_destroy(struct wsx_lazy_alarm *alarm)
{
	timer_shutdown_sync(&alarm->timer);
	/* That misses a ring on one CPU if the alarm has since been set on another. */
	while (atomic_read_acquire(&alarm->ringing))
		fsleep(100);
}
