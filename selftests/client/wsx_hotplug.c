// SPDX-License-Identifier: GPL-2.0-only
/* Loads only if tasks, loops and timers each run once while CPUs come and go without a pause. */

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/isolation.h>
#include <wsx/parallel.h>
#include <wsx/timer.h>

#define TASKS	5000
#define TIMERS	50

static unsigned int operations = 1000000;
module_param(operations, uint, 0);

static struct wsx_task tasks[TASKS];
static struct wsx_timer timers[TIMERS];
static u8 runs[2 * TASKS + TIMERS];
static atomic_t left, cycles, trespasses;
static DECLARE_COMPLETION(round_over);
static bool stopping;

static void count(unsigned int index)
{
	if (!housekeeping_cpu(raw_smp_processor_id(), HK_TYPE_DOMAIN))
		atomic_inc(&trespasses);
	runs[index]++;
	if (atomic_dec_and_test(&left))
		complete(&round_over);
}

static void run_task(struct wsx_task *task)
{
	unsigned int index = task - tasks;

	if (index < TASKS / 2)
		wsx_spawn(wsx_system, task + TASKS / 2);
	if (index % 1000 == 0)
		usleep_range(100, 200);
	count(index);
}

static int run_indices(u64 from, u64 to, void *unused)
{
	for (; from < to; from++)
		count(TASKS + from);
	return 0;
}

static void run_timer(struct wsx_timer *timer)
{
	count(2 * TASKS + (timer - timers));
}

static bool run_round(struct wsx_executor *ex)
{
	unsigned int i;

	memset(runs, 0, sizeof(runs));
	atomic_set(&left, ARRAY_SIZE(runs));
	for (i = 0; i < TASKS; i++)
		wsx_task_init(&tasks[i], run_task);
	for (i = 0; i < TIMERS; i++) {
		wsx_timer_init(&timers[i], ex, run_timer);
		wsx_timer_start(&timers[i], i * 50000);
	}
	for (i = 0; i < TASKS / 2; i++)
		wsx_spawn(ex, &tasks[i]);
	wsx_parallel_for(ex, &(struct wsx_range){ .end = TASKS }, run_indices, NULL);
	wait_for_completion(&round_over);
	wsx_synchronize(ex);
	wsx_synchronize(wsx_system);
	return !memchr_inv(runs, 1, sizeof(runs));
}

static void cycle_cpus(struct work_struct *work)
{
	unsigned int cpu;

	while (!READ_ONCE(stopping)) {
		for (cpu = 1; cpu < min(nr_cpu_ids, 3); cpu++)
			remove_cpu(cpu);
		for (cpu = 1; cpu < min(nr_cpu_ids, 3); cpu++)
			atomic_add(!add_cpu(cpu), &cycles);
	}
}

static DECLARE_WORK(cycler, cycle_cpus);

static int __init hotplug_init(void)
{
	/* This one has no CPU at all for half of the time. */
	struct wsx_executor *homeless;
	unsigned int done = 0;
	bool right = true;

	homeless = wsx_executor_create("homeless", &(struct wsx_executor_attr){ cpumask_of(1) });
	if (IS_ERR(homeless))
		return PTR_ERR(homeless);
	queue_work(system_long_wq, &cycler);
	while (right && (done < operations || atomic_read(&cycles) < 6)) {
		right = run_round(wsx_system) && run_round(homeless);
		done += 2 * ARRAY_SIZE(runs);
	}
	WRITE_ONCE(stopping, true);
	flush_work(&cycler);
	wsx_executor_destroy(homeless);

	pr_info("wsx hotplug: %u operations, %d CPUs cycled, %d on an isolated CPU\n", done,
		atomic_read(&cycles), atomic_read(&trespasses));
	return right && !atomic_read(&trespasses) ? 0 : -EBADE;
}
module_init(hotplug_init);

static void __exit hotplug_exit(void)
{
}
module_exit(hotplug_exit);

MODULE_DESCRIPTION("wsx test client that works during CPU hotplug");
MODULE_LICENSE("GPL");
