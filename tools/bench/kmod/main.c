// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel half of "wsx bench". Writing "ROW CONTESTANT COUNT SAMPLING" to the
 * parameter "run" does one run. Reading it gives the result, and then the meter.
 */

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/string.h>

#include "bench.h"

static const char * const bench_names[BENCH_CONTESTANTS] = {
	[BENCH_SERIAL]		= "serial",
	[BENCH_CALLER]		= "caller",
	[BENCH_WSX]		= "wsx",
	[BENCH_PERCPU]		= "percpu_workqueue",
	[BENCH_UNBOUND]		= "unbound_workqueue",
	[BENCH_ORDERED]		= "ordered_workqueue",
	[BENCH_KTHREAD]		= "kthread_worker",
	[BENCH_KTHREAD_FAR]	= "far_kthread_worker",
	[BENCH_HIGHPRI]		= "highpri_workqueue",
	[BENCH_SHARED]		= "shared_executor",
	[BENCH_UNWEIGHTED]	= "weights_off",
};

#define WSX_OR(who)	(BIT(BENCH_WSX) | BIT(BENCH_##who))
#define WORKQUEUES	(WSX_OR(PERCPU) | WSX_OR(UNBOUND))
#define EXECUTORS	(WORKQUEUES | WSX_OR(KTHREAD) | WSX_OR(KTHREAD_FAR))

/* The first whose prefix fits runs the row. */
static const struct bench_family {
	const char *prefix;
	bench_fn *run;
	unsigned int max_count;		/* since a run cannot be interrupted */
	unsigned long contestants;
} bench_families[] = {
	{ "spawn.2us", bench_spawn, BIT(20), EXECUTORS | WSX_OR(SERIAL) },
	{ "spawn.trickle", bench_spawn, 1000, EXECUTORS },
	{ "spawn.roundtrip", bench_spawn, BIT(16), EXECUTORS },
	{ "spawn.", bench_spawn, BIT(23), EXECUTORS },
	{ "block.", bench_spawn, BIT(20), EXECUTORS },
	{ "fork.", bench_spawn, BIT(16), EXECUTORS },
	{ "task.strand", bench_tasks, BIT(20), EXECUTORS | WSX_OR(ORDERED) },
	{ "task.executor", bench_tasks, 100, EXECUTORS },
	{ "task.", bench_tasks, BIT(18), EXECUTORS },
	{ "group.", bench_tasks, BIT(18), EXECUTORS },
	{ "loop.tiny", bench_loop, 10000, WORKQUEUES | WSX_OR(CALLER) },
	{ "loop.small", bench_loop, 10000, WORKQUEUES },
	{ "loop.", bench_loop, 100, WORKQUEUES | WSX_OR(SERIAL) },
	{ "sort.", bench_sort, BIT(18), WSX_OR(CALLER) },
	{ "pipeline.", bench_pipeline, BIT(14), WSX_OR(UNBOUND) | WSX_OR(CALLER) },
	{ "timer.", bench_timers, BIT(20), WSX_OR(PERCPU) },
	{ "sync.channel", bench_channel, BIT(22), WSX_OR(WSX) },
	{ "sync.cond", bench_cond, BIT(16), WORKQUEUES },
	{ "sync.", bench_locks, BIT(20), WORKQUEUES },
	{ "thread.cond", bench_cond, BIT(16), WORKQUEUES },
	{ "thread.", bench_threads, BIT(20), WSX_OR(CALLER) },
	{ "isolate.", bench_latency, 1000, WSX_OR(SHARED) | WSX_OR(HIGHPRI) },
	{ "weights.", bench_latency, 1000, WSX_OR(UNWEIGHTED) },
	{ "wq.life", bench_layer, 100, WORKQUEUES },
	{ "wq.", bench_layer, BIT(18), WORKQUEUES | WSX_OR(ORDERED) },
	{}
};

static bool bench_ready;
static s64 bench_result;

static s64 bench_run_row(const char *row, enum bench_contestant who, unsigned int count)
{
	const struct bench_family *family = bench_families;

	while (family->prefix && !str_has_prefix(row, family->prefix))
		family++;
	if (!(family->contestants & BIT(who)) || count > family->max_count)
		return -EINVAL;
	if (!bench_wsx_covers_cpus() || !bench_peers_cover_cpus())
		return -ESTALE;
	bench_calibrate();
	bench_peers_tune(str_has_prefix(row, "block."));
	return family->run(row, who, count);
}

/* The parameters' lock keeps runs apart. */
static int bench_run(const char *request, const struct kernel_param *param)
{
	unsigned int count, sampling;
	char row[32], name[32];
	int who;

	if (sscanf(request, "%31s %31s %u %u", row, name, &count, &sampling) != 4 || !count)
		return -EINVAL;
	who = match_string(bench_names, BENCH_CONTESTANTS, name);
	if (who < 0)
		return who;
	/* Pairs with bench_init(). A parameter can be written until after the exit function. */
	if (!smp_load_acquire(&bench_ready) || !try_module_get(THIS_MODULE))
		return -ENODEV;
	bench_meter = (struct bench_meter){ .sampling = sampling };
	cpu_hotplug_disable();
	bench_result = bench_run_row(row, who, count);
	cpu_hotplug_enable();
	bench_sum_up_calls();
	module_put(THIS_MODULE);
	return min_t(s64, bench_result, 0);
}

static int bench_show_result(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%lld %llu %llu %llu %llu\n", bench_result, bench_meter.wall_ns,
			  bench_meter.busy_ns, bench_meter.p50, bench_meter.p99);
}

static const struct kernel_param_ops bench_run_ops = { .set = bench_run, .get = bench_show_result };
module_param_cb(run, &bench_run_ops, NULL, 0600);

static int bench_refuse(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static int bench_show_busy(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%llu\n", bench_busy_ns());
}

static const struct kernel_param_ops bench_busy_ops = {
	.set = bench_refuse,
	.get = bench_show_busy,
};

module_param_cb(busy_ns, &bench_busy_ops, NULL, 0400);

static int __init bench_init(void)
{
	int err;

	cpu_hotplug_disable();
	err = bench_peers_init();
	cpu_hotplug_enable();
	/* Pairs with bench_run(). */
	smp_store_release(&bench_ready, !err);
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
