// SPDX-License-Identifier: GPL-2.0-only
/* timer.churn: arms timeouts of 1 to 60 s, then cancels them all. */

#include <linux/hash.h>
#include <linux/vmalloc.h>
#include <wsx/timer.h>

#include "bench.h"

static void timer_fired(struct wsx_timer *timer)
{
}

static void work_fired(struct work_struct *work)
{
}

static unsigned int delay_s(unsigned int index)
{
	return 1 + hash_32(index, 16) % 60;
}

s64 bench_timers(enum bench_contestant who, unsigned int count)
{
	void *memory = vmalloc(array_size(count, max(sizeof(struct wsx_timer),
						     sizeof(struct delayed_work))));
	struct delayed_work *works = memory;
	struct wsx_timer *timers = memory;
	unsigned int i, cancelled = 0;
	u64 took;

	if (!memory)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		if (who == BENCH_WSX)
			wsx_timer_init(&timers[i], wsx_system, timer_fired);
		else
			INIT_DELAYED_WORK(&works[i], work_fired);
	}

	took = ktime_get_ns();
	for (i = 0; i < count; i++) {
		if (who == BENCH_WSX)
			wsx_timer_start(&timers[i], (u64)delay_s(i) * NSEC_PER_SEC);
		else
			queue_delayed_work(bench_percpu, &works[i], delay_s(i) * HZ);
	}
	for (i = 0; i < count; i++)
		cancelled += who == BENCH_WSX ? wsx_timer_cancel(&timers[i]) :
						cancel_delayed_work(&works[i]);
	took = ktime_get_ns() - took;

	for (i = 0; i < count && cancelled != count && who == BENCH_WSX; i++)
		wsx_timer_cancel_sync(&timers[i]);
	bench_peers_flush();
	vfree(memory);
	return cancelled == count ? took : -EBADE;
}
