// SPDX-License-Identifier: GPL-2.0-only
/*
 * timer.churn arms timeouts of 1 to 60 s, then cancels them all. timer.fire lets
 * those of 1 to 60 ms run, and is the CPU time that this takes.
 */

#include <linux/hash.h>
#include <linux/vmalloc.h>
#include <wsx/timer.h>

#include "bench.h"

static void timer_fired(struct wsx_timer *timer)
{
	bench_finish();
}

static void work_fired(struct work_struct *work)
{
	bench_finish();
}

s64 bench_timers(const char *row, enum bench_contestant who, unsigned int count)
{
	void *memory = vmalloc(array_size(count, max(sizeof(struct wsx_timer),
						     sizeof(struct delayed_work))));
	bool fire = !strcmp(row, "timer.fire");
	struct delayed_work *works = memory;
	struct wsx_timer *timers = memory;
	unsigned int i, ms, cancelled = 0;
	u64 took;

	if (!memory)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		if (who == BENCH_WSX)
			wsx_timer_init(&timers[i], wsx_system, timer_fired);
		else
			INIT_DELAYED_WORK(&works[i], work_fired);
	}

	bench_expect(count + 1);
	bench_start();
	for (i = 0; i < count; i++) {
		ms = (1 + hash_32(i, 16) % 60) * (fire ? 1 : MSEC_PER_SEC);
		if (who == BENCH_WSX)
			wsx_timer_start(&timers[i], (u64)ms * NSEC_PER_MSEC);
		else
			queue_delayed_work(bench_percpu, &works[i], DIV_ROUND_UP(ms * HZ, 1000));
	}
	for (i = 0; i < count && !fire; i++)
		cancelled += who == BENCH_WSX ? wsx_timer_cancel(&timers[i]) :
						cancel_delayed_work(&works[i]);
	if (fire) {
		bench_finish();
		bench_await();
	}
	took = bench_stop();

	for (i = 0; i < count && cancelled != count && who == BENCH_WSX; i++)
		wsx_timer_cancel_sync(&timers[i]);
	bench_peers_flush();
	vfree(memory);
	return fire ? bench_meter.busy_ns : cancelled == count ? took : -EBADE;
}
