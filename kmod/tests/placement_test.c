// SPDX-License-Identifier: GPL-2.0-only
/* Priority, resizing and weights, on live executors. */

#include <linux/cpu.h>
#include <linux/kthread.h>

#include "tests/common.h"

#define ITEMS 500

static struct wsx_executor *ex;
static struct item *items;
static atomic_t started, out_of_order, on_cpu[2];
static bool released;
static int seen_nice;

static int placement_init(struct kunit *test)
{
	atomic_set(&started, 0);
	atomic_set(&out_of_order, 0);
	released = false;
	return 0;
}

static void note_nice(struct wsx_task *task)
{
	seen_nice = task_nice(current);
}

static int nice_on(struct kunit *test, struct wsx_executor *on)
{
	seen_nice = INT_MAX;
	wsx_spawn(on, &make_items(test, 1, note_nice)->task);
	wsx_executor_drain(on);
	return seen_nice;
}

static void workers_have_their_executors_priority(struct kunit *test)
{
	struct wsx_executor_attr attr = { .nice = 7, .seed = 5 };

	ex = make_executor_as(test, 1, attr);
	KUNIT_EXPECT_EQ(test, nice_on(test, ex), 7);
	KUNIT_EXPECT_EQ(test, ex->seed, 5);
	KUNIT_EXPECT_EQ(test, nice_on(test, wsx_system), 0);
	KUNIT_EXPECT_EQ(test, nice_on(test, wsx_highpri), MIN_NICE);
	attr.nice = MAX_NICE + 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(wsx_executor_create("bad", &attr)), -EINVAL);
}

static void circle(struct wsx_task *task)
{
	atomic_inc(&on_cpu[raw_smp_processor_id() % 2]);
	if (READ_ONCE(released))
		count_run(task);
	else
		wsx_yield(ex, task);
}

/* Whether the next thousand tasks all run on @cpu. */
static bool all_run_on(unsigned int cpu)
{
	atomic_set(&on_cpu[0], 0);
	atomic_set(&on_cpu[1], 0);
	return eventually(atomic_read(&on_cpu[0]) + atomic_read(&on_cpu[1]) > 1000) &&
	       !atomic_read(&on_cpu[!cpu]);
}

static void work_follows_a_resize(struct kunit *test)
{
	unsigned int i;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs 2 CPUs");
	items = make_items(test, ITEMS, circle);
	ex = make_executor(test, 1);
	for (i = 0; i < ITEMS; i++)
		wsx_spawn(ex, &items[i].task);
	for (i = 1; i < 8; i++) {
		KUNIT_EXPECT_EQ(test, wsx_executor_set_cpus(ex, cpumask_of(i % 2)), 0);
		KUNIT_EXPECT_TRUE(test, eventually(all_run_on(i % 2)));
	}
	KUNIT_EXPECT_FALSE(test, wsx_spawn_on(ex, 0, NULL));
	KUNIT_EXPECT_EQ(test, wsx_executor_set_cpus(ex, cpu_none_mask), -EINVAL);
	KUNIT_EXPECT_TRUE(test, all_run_on(1));
	KUNIT_EXPECT_EQ(test, wsx_executor_set_cpus(ex, cpu_online_mask), 0);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&on_cpu[0])));
	WRITE_ONCE(released, true);
	wsx_executor_drain(ex);
	expect_each_ran_once(test, items, ITEMS);
}

static void start_in_order(struct wsx_task *task)
{
	if (to_item(task) - items != atomic_fetch_inc(&started))
		atomic_inc(&out_of_order);
	while (!READ_ONCE(released))
		msleep(20);
	count_run(task);
}

/* The first two hold the P's only threads, so that the rest are still queued. */
static void pinned_tasks_outlive_their_cpu(struct kunit *test)
{
	unsigned int i;

	items = make_items(test, ITEMS, start_in_order);
	ex = make_executor_as(test, 2, (struct wsx_executor_attr){ .max_spares = 1 });
	pin_to(0);
	for (i = 0; i < ITEMS; i++)
		KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 1, &items[i].task));
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&started) == 2));
	KUNIT_EXPECT_EQ(test, remove_cpu(1), 0);
	KUNIT_EXPECT_FALSE(test, wsx_spawn_on(ex, 1, NULL));
	KUNIT_EXPECT_EQ(test, atomic_read(&started), 2);
	WRITE_ONCE(released, true);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, add_cpu(1), 0);
	expect_each_ran_once(test, items, ITEMS);
	KUNIT_EXPECT_EQ(test, atomic_read(&out_of_order), 0);

	atomic_set(&on_cpu[1], 0);
	wsx_task_init(&items[0].task, circle);
	KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 1, &items[0].task));
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, atomic_read(&on_cpu[1]), 1);
}

static int hog(void *unused)
{
	while (!kthread_should_stop()) {
		preempt_disable();
		mdelay(10);
		preempt_enable();
		cond_resched();
	}
	return 0;
}

/* Gives each P one task, and returns the weight of @cpu's. */
static u64 weight_after_a_task(unsigned int cpu)
{
	struct wsx_counters counters;

	WARN_ON(!wsx_spawn_on(ex, !cpu, &items[1].task) || !wsx_spawn_on(ex, cpu, &items[0].task));
	wsx_executor_drain(ex);
	wsx_executor_counters(ex, cpu, &counters);
	return counters.weight;
}

static bool recovered_without_tasks(void)
{
	wsx_spawn(ex, &items[0].task);
	wsx_executor_drain(ex);
	return !wsx_is_slow(ex->ps[1]);
}

static void hogged_p_loses_its_weight_and_regains_it(struct kunit *test)
{
	struct task_struct *foreigner;
	u64 weighings;

	items = make_items(test, 2, count_run);
	ex = make_executor(test, 2);
	pin_to(0);
	foreigner = kthread_run_on_cpu(hog, NULL, 1, "hog/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, foreigner);
	KUNIT_EXPECT_TRUE(test, eventually(weight_after_a_task(1) < WSX_FULL_WEIGHT / 4));
	kthread_stop(foreigner);
	/* On a busy host, an emulated CPU that has to be roused from afar really is slow. */
	pin_to(1);
	KUNIT_EXPECT_TRUE(test, eventually(recovered_without_tasks()));

	wsx_executor_drain(ex);
	msleep(100);
	weighings = total_counters(ex).weighings;
	msleep(1100);
	KUNIT_EXPECT_EQ(test, total_counters(ex).weighings, weighings);
}

static struct kunit_case placement_cases[] = {
	KUNIT_CASE(workers_have_their_executors_priority),
	KUNIT_CASE_SLOW(work_follows_a_resize),
	KUNIT_CASE_SLOW(pinned_tasks_outlive_their_cpu),
	KUNIT_CASE_SLOW(hogged_p_loses_its_weight_and_regains_it),
	{}
};

static struct kunit_suite placement_suite = {
	.name = "wsx_placement",
	.init = placement_init,
	.test_cases = placement_cases,
};

kunit_test_suite(placement_suite);
