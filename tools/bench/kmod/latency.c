// SPDX-License-Identifier: GPL-2.0-only
/*
 * isolate.* and weights.*: a timer interrupt on each CPU queues short tasks, one
 * a millisecond in all, whether or not the last has started.
 */

#include <linux/hash.h>
#include <linux/vmalloc.h>
#include <wsx/executor.h>

#include "bench.h"
#include "compat.h"

struct probe {
	struct wsx_task task;
	struct work_struct work;
	u64 ns;		/* when it was queued, and then how long it waited */
};

static DEFINE_PER_CPU(struct hrtimer, sources);
static DEFINE_PER_CPU(struct wsx_task, long_tasks);
static struct wsx_executor *target;	/* or NULL for the workqueue */
static struct probe *probes;
static unsigned int nr_probes;
static atomic_t queued;
static bool loaded;

static void note_start(struct probe *probe)
{
	probe->ns = ktime_get_ns() - probe->ns;
	bench_finish();
}

static void probe_task(struct wsx_task *task)
{
	note_start(container_of(task, struct probe, task));
}

static void probe_work(struct work_struct *work)
{
	note_start(container_of(work, struct probe, work));
}

/* Uneven, so that arrivals keep no step with the tick. */
static u64 gap_ns(unsigned int index)
{
	return (u64)num_online_cpus() * (500000 + hash_32(index, 20) % 1000000);
}

static enum hrtimer_restart queue_probe(struct hrtimer *source)
{
	unsigned int index = atomic_fetch_inc(&queued);
	struct probe *probe;

	if (index >= nr_probes)
		return HRTIMER_NORESTART;
	probe = &probes[index];
	wsx_task_init(&probe->task, probe_task);
	INIT_WORK(&probe->work, probe_work);
	probe->ns = ktime_get_ns();
	if (target)
		wsx_spawn(target, &probe->task);
	else
		queue_work(bench_highpri, &probe->work);
	hrtimer_forward_now(source, gap_ns(index));
	return HRTIMER_RESTART;
}

static void start_source(void *unused)
{
	struct hrtimer *source = this_cpu_ptr(&sources);

	hrtimer_setup(source, queue_probe, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(source, 10 * NSEC_PER_MSEC + gap_ns(smp_processor_id()),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

/* Offers its CPU every @step_us, as long kernel code must. */
static void compute_5ms(unsigned int step_us)
{
	unsigned int us;

	for (us = 0; us < 5000; us += step_us) {
		bench_compute(step_us * bench_steps_per_us);
		cond_resched();
	}
}

static void long_task(struct wsx_task *task)
{
	compute_5ms(10);
	/* Pairs with bench_latency(). */
	if (smp_load_acquire(&loaded))
		wsx_yield(wsx_system, task);
	else
		bench_finish();
}

static void start_long_task(void *unused)
{
	wsx_task_init(this_cpu_ptr(&long_tasks), long_task);
	wsx_spawn(wsx_system, this_cpu_ptr(&long_tasks));
}

static int hog(void *step_us)
{
	while (!kthread_should_stop())
		compute_5ms((unsigned long)step_us);
	return 0;
}

/* Returns the 99th percentile, @count times over, since the caller divides. */
s64 bench_latency(const char *row, enum bench_contestant who, unsigned int count)
{
	bool isolate = str_has_prefix(row, "isolate.");
	unsigned long hog_step_us = strcmp(row, "weights.polite") ? 1000 : 10;
	struct task_struct *foreigner = NULL;
	unsigned int cpu, i;

	probes = vcalloc(count, sizeof(*probes));
	if (!probes)
		return -ENOMEM;
	nr_probes = count;
	atomic_set(&queued, 0);
	bench_expect(count);
	target = who == BENCH_HIGHPRI ? NULL : who == BENCH_UNWEIGHTED ? bench_unweighted :
		 who == BENCH_WSX && isolate ? wsx_highpri : wsx_system;
	WRITE_ONCE(loaded, true);
	if (isolate)
		on_each_cpu(start_long_task, NULL, true);
	else
		foreigner = kthread_run_on_cpu(hog, (void *)hog_step_us,
					       cpumask_last(cpu_online_mask), "hog/%u");
	if (IS_ERR(foreigner)) {
		vfree(probes);
		return PTR_ERR(foreigner);
	}

	bench_start();
	on_each_cpu(start_source, NULL, true);
	bench_await();
	bench_stop();
	for_each_online_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&sources, cpu));
	bench_expect(num_online_cpus());
	/* The long tasks count down only after that. */
	smp_store_release(&loaded, false);
	if (foreigner)
		kthread_stop(foreigner);
	else
		bench_await();
	bench_peers_flush();

	for (i = 0; i < count; i++)
		bench_note_call(probes[i].ns);
	bench_sum_up_calls();
	vfree(probes);
	return bench_meter.p99 * count;
}
