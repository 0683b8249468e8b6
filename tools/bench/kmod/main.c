// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel half of the benchmark. Writing "ROW CONTESTANT COUNT" to the
 * parameter "run" does one run, and reading "ns" gives its time.
 */

#include <linux/module.h>
#include <linux/string.h>

#include "bench.h"

static const char * const bench_names[BENCH_CONTESTANTS] = {
	[BENCH_SERIAL]		= "serial",
	[BENCH_WSX]		= "wsx",
	[BENCH_PERCPU]		= "percpu_workqueue",
	[BENCH_UNBOUND]		= "unbound_workqueue",
	[BENCH_KTHREAD]		= "kthread_worker",
	[BENCH_KTHREAD_FAR]	= "far_kthread_worker",
	[BENCH_HIGHPRI]		= "highpri_workqueue",
	[BENCH_SHARED]		= "shared_executor",
	[BENCH_UNWEIGHTED]	= "weights_off",
};

static unsigned long ns;
module_param(ns, ulong, 0400);

static bool bench_ready;
unsigned int bench_steps_per_us;

noinline void bench_compute(unsigned int steps)
{
	u64 x = steps;

	while (steps--)
		x = x * 6364136223846793005 + (x >> 7);
	barrier_data(x);
}

static void calibrate(void)
{
	u64 start, best = U64_MAX;
	unsigned int i;

	for (i = 0; i < 50; i++) {
		start = ktime_get_ns();
		bench_compute(100000);
		best = min(best, ktime_get_ns() - start);
	}
	bench_steps_per_us = div64_u64(100000ULL * 1000, best);
}

static int bench_run(const char *request, const struct kernel_param *param)
{
	char row[32], name[32];
	unsigned int count;
	s64 result;
	int who;

	if (!bench_ready || sscanf(request, "%31s %31s %u", row, name, &count) != 3 || !count)
		return -EINVAL;
	who = match_string(bench_names, BENCH_CONTESTANTS, name);
	if (who < 0)
		return who;
	if (!bench_steps_per_us)
		calibrate();
	bench_peers_tune(str_has_prefix(row, "block."));
	if (str_has_prefix(row, "loop."))
		result = bench_loop(row, who, count);
	else if (str_has_prefix(row, "timer."))
		result = bench_timers(who, count);
	else if (str_has_prefix(row, "wq."))
		result = bench_layer(row, who, count);
	else if (!strcmp(row, "sync.mutex"))
		result = bench_mutex(who, count);
	else if (!strcmp(row, "sync.channel"))
		result = bench_channel(count);
	else if (str_has_prefix(row, "isolate.") || str_has_prefix(row, "weights."))
		result = bench_latency(row, who, count);
	else
		result = bench_spawn(row, who, count);
	ns = result;
	return min_t(s64, result, 0);
}

static const struct kernel_param_ops bench_run_ops = { .set = bench_run };
module_param_cb(run, &bench_run_ops, NULL, 0200);

static int __init bench_init(void)
{
	int err = bench_peers_init();

	bench_ready = !err;
	return err;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	bench_peers_exit();
}
module_exit(bench_exit);

MODULE_DESCRIPTION("wsx benchmarks");
MODULE_LICENSE("GPL");
