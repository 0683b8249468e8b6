// SPDX-License-Identifier: GPL-2.0-only
/* What every row measures with: clocks, a unit of work, and a count of tasks. */

#include <linux/kernel_stat.h>
#include <linux/sort.h>
#include <linux/tick.h>

#include "bench.h"

#define BENCH_MAX_CALLS 4096

struct bench_meter bench_meter;
unsigned int bench_steps_per_us;

static u64 calls[BENCH_MAX_CALLS];
static unsigned int nr_calls;
static DECLARE_COMPLETION(finished);
static atomic_t unfinished;

/* All time that no CPU spent idle, interrupts included. */
u64 bench_busy_ns(void)
{
	u64 busy = 0, idle_us;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		idle_us = get_cpu_idle_time_us(cpu, NULL);
		busy += ktime_get_ns();
		if (idle_us == U64_MAX)
			busy -= kcpustat_cpu(cpu).cpustat[CPUTIME_IDLE];
		else
			busy -= (idle_us + get_cpu_iowait_time_us(cpu, NULL)) * NSEC_PER_USEC;
	}
	return busy;
}

void bench_start(void)
{
	bench_meter.busy_ns = bench_busy_ns();
	bench_meter.wall_ns = ktime_get_ns();
}

u64 bench_stop(void)
{
	bench_meter.wall_ns = ktime_get_ns() - bench_meter.wall_ns;
	bench_meter.busy_ns = max_t(s64, bench_busy_ns() - bench_meter.busy_ns, 0);
	return bench_meter.wall_ns;
}

void bench_note_call(u64 ns)
{
	if (nr_calls < BENCH_MAX_CALLS)
		calls[nr_calls++] = ns;
}

static int by_value(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

void bench_sum_up_calls(void)
{
	if (nr_calls > 1) {
		sort(calls, nr_calls, sizeof(*calls), by_value, NULL);
		bench_meter.p50 = calls[nr_calls / 2];
		bench_meter.p99 = calls[nr_calls - 1 - nr_calls / 100];
	}
	nr_calls = 0;
}

noinline void bench_compute(unsigned int steps)
{
	u64 x = steps;

	while (steps--)
		x = x * 6364136223846793005 + (x >> 7);
	barrier_data(x);
}

void bench_calibrate(void)
{
	u64 start, best = U64_MAX;
	unsigned int i;

	if (bench_steps_per_us)
		return;
	for (i = 0; i < 50; i++) {
		start = ktime_get_ns();
		bench_compute(100000);
		best = min(best, ktime_get_ns() - start);
	}
	bench_steps_per_us = div64_u64(100000ULL * 1000, best ?: 1);
}

void bench_expect(unsigned int count)
{
	atomic_set(&unfinished, count);
}

void bench_finish(void)
{
	if (atomic_dec_and_test(&unfinished))
		complete(&finished);
}

void bench_await(void)
{
	wait_for_completion(&finished);
}
