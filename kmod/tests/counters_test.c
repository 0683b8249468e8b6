// SPDX-License-Identifier: GPL-2.0-only
/* The counters against workloads whose every figure is known. */

#include "tests/common.h"

#define ITEMS 2000

static struct wsx_executor *ex;
static struct item *items;
static atomic_t holding;
static bool released;

static int counters_init(struct kunit *test)
{
	items = make_items(test, ITEMS + 1, count_run);
	atomic_set(&holding, 0);
	released = false;
	return 0;
}

/* Keeps its P, which has no thread to spare. */
static void hold(struct wsx_task *task)
{
	atomic_inc(&holding);
	while (!READ_ONCE(released))
		usleep_range(1000, 2000);
}

static void fill_and_hold(struct wsx_task *task)
{
	unsigned int i;

	for (i = 0; i < 1000; i++)
		wsx_spawn(ex, &items[i].task);
	hold(task);
}

static void lengths_and_sources_are_exact(struct kunit *test)
{
	struct wsx_counters count;
	struct wsx_gauges gauges;
	unsigned int i;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs 2 CPUs");
	ex = make_executor(test, 1);
	ex->max_spares = 0;
	pin_to(0);
	items[ITEMS].task.fn = fill_and_hold;
	wsx_spawn(ex, &items[ITEMS].task);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&holding)));
	for (i = 1000; i < 1300; i++)
		wsx_spawn(ex, &items[i].task);
	for (; i < 1400; i++)
		KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 0, &items[i].task));
	pin_to(1);
	for (; i < ITEMS; i++)
		wsx_spawn(ex, &items[i].task);

	count = total_counters(ex);
	wsx_executor_gauges(ex, &gauges);
	KUNIT_EXPECT_EQ(test, count.overflows, 2);
	KUNIT_EXPECT_EQ(test, count.local_len, 1000 - 2 * WSX_QUEUE_HALF);
	KUNIT_EXPECT_EQ(test, count.inbox_len, 300);
	KUNIT_EXPECT_EQ(test, count.pinned_len, 100);
	KUNIT_EXPECT_EQ(test, gauges.global_len, 600 + 2 * WSX_QUEUE_HALF);
	KUNIT_EXPECT_EQ(test, gauges.ps, 1);

	WRITE_ONCE(released, true);
	wsx_executor_drain(ex);
	count = total_counters(ex);
	wsx_executor_gauges(ex, &gauges);
	KUNIT_EXPECT_EQ(test, count.tasks, ITEMS + 1);
	KUNIT_EXPECT_EQ(test, count.spawned, 1000);
	KUNIT_EXPECT_EQ(test, count.inbox, 301);
	KUNIT_EXPECT_EQ(test, count.pinned, 100);
	KUNIT_EXPECT_EQ(test, count.global, 600 + count.shed);
	KUNIT_EXPECT_EQ(test, count.largest_take, WSX_QUEUE_HALF + 1);
	KUNIT_EXPECT_GE(test, count.global_takes * count.largest_take, count.global);
	KUNIT_EXPECT_EQ(test, count.local_len + count.inbox_len + count.pinned_len, 0);
	KUNIT_EXPECT_TRUE(test, !gauges.global_len && gauges.idle_ps == 1);
}

static void variance_is_that_of_the_queues(struct kunit *test)
{
	struct wsx_gauges gauges;
	unsigned int i;

	ex = make_executor(test, 2);
	ex->max_spares = 0;
	items[ITEMS].task.fn = hold;
	KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 1, &items[ITEMS].task));
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&holding)));
	for (i = 0; i < 20; i++)
		KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 1, &items[i].task));
	wsx_executor_gauges(ex, &gauges);
	KUNIT_EXPECT_EQ(test, gauges.len_variance, 10 * 10);
	WRITE_ONCE(released, true);
}

static void compute_and_branch(struct wsx_task *task)
{
	unsigned int child = 2 * (to_item(task) - items) + 1;

	wsx_pause(20000);
	if (child + 1 < ITEMS) {
		wsx_spawn(ex, &items[child].task);
		wsx_spawn(ex, &items[child + 1].task);
	}
}

static void sources_times_and_samples_add_up(struct kunit *test)
{
	u64 start = sched_clock(), samples = 0, most_us = 0;
	struct wsx_counters c;
	unsigned int i;

	ex = make_executor(test, 2);
	for (i = 0; i < ITEMS; i++)
		items[i].task.fn = compute_and_branch;
	wsx_spawn(ex, &items[0].task);
	wsx_executor_drain(ex);
	msleep(100);
	c = total_counters(ex);

	KUNIT_EXPECT_EQ(test, c.tasks, ITEMS - 1);
	KUNIT_EXPECT_EQ(test, c.tasks, c.spawned + c.inbox + c.stolen_inbox + c.global - c.shed);
	KUNIT_EXPECT_EQ(test, c.local_len + c.inbox_len, 0);
	KUNIT_EXPECT_GE(test, c.busy_ns, c.tasks * 19000);
	KUNIT_EXPECT_GE(test, c.idle_ns, 2 * 99 * NSEC_PER_MSEC);
	KUNIT_EXPECT_LE(test, c.busy_ns + c.spin_ns + c.idle_ns, 2 * (sched_clock() - start));
	for (i = 0; i < WSX_BUCKETS; i++) {
		samples += c.waits[i];
		most_us += c.waits[i] << i;
	}
	KUNIT_EXPECT_GT(test, samples, 0);
	KUNIT_EXPECT_TRUE(test, c.waited_us < most_us && c.waited_us + samples >= most_us / 2);
}

static void wake_up_for_nothing_is_futile(struct kunit *test)
{
	const struct wsx_counters *count;
	u64 futile, parks;

	ex = make_executor(test, 1);
	count = &ex->ps[0]->count;
	futile = count->futile_wakes;
	wsx_spawn(ex, &items[0].task);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, count->futile_wakes, futile);
	parks = count->parks;
	preempt_disable();
	wsx_wake_p(ex->ps[0]);
	preempt_enable();
	KUNIT_EXPECT_TRUE(test, eventually(READ_ONCE(count->futile_wakes) > futile));
	KUNIT_EXPECT_EQ(test, count->parks, parks + 1);
}

static struct kunit_case counters_cases[] = {
	KUNIT_CASE(lengths_and_sources_are_exact),
	KUNIT_CASE(variance_is_that_of_the_queues),
	KUNIT_CASE(sources_times_and_samples_add_up),
	KUNIT_CASE(wake_up_for_nothing_is_futile),
	{}
};

static struct kunit_suite counters_suite = {
	.name = "wsx_counters",
	.init = counters_init,
	.test_cases = counters_cases,
};

kunit_test_suite(counters_suite);
