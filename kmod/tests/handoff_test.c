// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that sleep or run long, and the spares that take their Ps. */

#include <linux/sched/mm.h>

#include "tests/common.h"

#define PARENTS 100

static struct wsx_executor *ex;
static struct item *items;
static struct completion release, child_done[PARENTS];
static atomic_t asleep;

static void start(struct kunit *test, unsigned int cpus, struct wsx_executor_attr attr,
		  void (*fn)(struct wsx_task *))
{
	items = make_items(test, 2 * PARENTS, fn);
	ex = make_executor_as(test, cpus, attr);
	init_completion(&release);
	atomic_set(&asleep, 0);
}

static void spawn_items(unsigned int from, unsigned int to)
{
	for (; from < to; from++)
		wsx_spawn(ex, &items[from].task);
}

static void sleep_until_released(struct wsx_task *task)
{
	atomic_inc(&asleep);
	wait_for_completion(&release);
	count_run(task);
}

static void release_and_expect(struct kunit *test, unsigned int count)
{
	complete_all(&release);
	wsx_executor_drain(ex);
	expect_each_ran_once(test, items, count);
}

static void child(struct wsx_task *task)
{
	count_run(task);
	complete(&child_done[to_item(task) - items - PARENTS]);
}

static void parent(struct wsx_task *task)
{
	unsigned int index = to_item(task) - items;

	/* So that all of them are blocked at once. */
	sleep_until_released(task);
	init_completion(&child_done[index]);
	wsx_task_init(&items[PARENTS + index].task, child);
	wsx_spawn(ex, &items[PARENTS + index].task);
	wait_for_completion(&child_done[index]);
}

static void a_hundred_parents_block_on_their_children(struct kunit *test)
{
	start(test, 1, (struct wsx_executor_attr){}, parent);
	spawn_items(0, PARENTS);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&asleep) == PARENTS));
	release_and_expect(test, 2 * PARENTS);
}

static void spares_are_capped_and_expire(struct kunit *test)
{
	start(test, 1, (struct wsx_executor_attr){ .max_spares = 3, .reserved_spares = 1 },
	      sleep_until_released);
	spawn_items(0, 10);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&asleep) == 4));
	msleep(200);
	KUNIT_EXPECT_EQ(test, atomic_read(&asleep), 4);
	release_and_expect(test, 10);

	KUNIT_EXPECT_TRUE(test, eventually(READ_ONCE(ex->ps[0]->nr_workers) == 2));
	msleep(500);
	KUNIT_EXPECT_EQ(test, READ_ONCE(ex->ps[0]->nr_workers), 2);
	/* And come back. */
	reinit_completion(&release);
	spawn_items(10, 14);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&asleep) == 14));
	release_and_expect(test, 14);
}

/* With the tick's alarm silenced, only the notifier can have caused the handoff. */
static void sleep_hands_over_without_waiting_for_a_tick(struct kunit *test)
{
	start(test, 1, (struct wsx_executor_attr){}, sleep_until_released);
	timer_shutdown_sync(&ex->ps[0]->tick_alarm.timer);
	spawn_items(0, 3);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&asleep) == 3));
	release_and_expect(test, 3);
}

static void sleep_hands_over_without_preempt_notifiers(struct kunit *test)
{
	wsx_host_notifies = false;
	start(test, 1, (struct wsx_executor_attr){}, sleep_until_released);
	spawn_items(0, 3);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&asleep) == 3));
	release_and_expect(test, 3);
	wsx_host_notifies = true;
}

static void compute_until_released(struct wsx_task *task)
{
	atomic_inc(&asleep);
	while (!completion_done(&release))
		cond_resched();
	count_run(task);
}

static void long_task_loses_its_p_only_if_others_wait(struct kunit *test)
{
	start(test, 1, (struct wsx_executor_attr){}, count_run);
	items[0].task.fn = compute_until_released;
	spawn_items(0, 1);
	msleep(200);
	KUNIT_EXPECT_EQ(test, total_counters(ex).handoffs, 0);
	spawn_items(1, 2);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&items[1].runs)));
	KUNIT_EXPECT_EQ(test, total_counters(ex).handoffs, 1);
	release_and_expect(test, 2);
}

#define FLOOD 200000

/* Spawns throughout, so that each handoff meets a push. */
static void flood(struct wsx_task *task)
{
	struct item *item = to_item(task);
	unsigned int i;

	count_run(task);
	for (i = 1; i < FLOOD / 4; i++) {
		wsx_spawn(ex, &item[i].task);
		if (i % 4096 == 0)
			usleep_range(1, 2);
		/* Those sleeps may all be over before they have begun. */
		if (i == FLOOD / 8)
			WARN_ON(!eventually(total_counters(ex).handoffs));
	}
}

static void handoff_never_splits_a_push(struct kunit *test)
{
	unsigned int i;

	items = make_items(test, FLOOD, count_run);
	ex = make_executor_as(test, 1, (struct wsx_executor_attr){ .reserved_spares = 4 });
	for (i = 0; i < FLOOD; i += FLOOD / 4) {
		items[i].task.fn = flood;
		spawn_items(i, i + 1);
	}
	wsx_executor_drain(ex);
	expect_each_ran_once(test, items, FLOOD);
	KUNIT_EXPECT_GT(test, total_counters(ex).handoffs, 0);
}

static void no_thread_can_be_made(struct wsx_executor *unused)
{
}

static void reserve_makes_progress_when_no_thread_can_start(struct kunit *test)
{
	unsigned int flags;

	start(test, 2, (struct wsx_executor_attr){ .reserved_spares = 1 }, sleep_until_released);
	KUNIT_ASSERT_TRUE(test, eventually(!READ_ONCE(ex->ps[0]->nr_starting) &&
					   !READ_ONCE(ex->ps[1]->nr_starting)));
	ex->tend = no_thread_can_be_made;
	/* And one has been on its way for ever. */
	ex->ps[0]->nr_starting = 1;
	ex->ps[1]->nr_starting = 1;
	spawn_items(0, 2);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&asleep) == 2));

	flags = memalloc_noreclaim_save();
	items[2].task.fn = count_run;
	spawn_items(2, 3);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&items[2].runs)));
	memalloc_noreclaim_restore(flags);
	release_and_expect(test, 3);
}

static void sleep_then_count(struct wsx_task *task)
{
	msleep(1000);
	count_run(task);
}

static void synchronize_and_drain_wait_for_a_task_that_lost_its_p(struct kunit *test)
{
	unsigned int i;

	start(test, 1, (struct wsx_executor_attr){}, sleep_then_count);
	for (i = 0; i < 2; i++) {
		spawn_items(i, i + 1);
		KUNIT_ASSERT_TRUE(test, eventually(total_counters(ex).handoffs > i));
		if (i)
			wsx_executor_drain(ex);
		else
			wsx_synchronize(ex);
		KUNIT_EXPECT_EQ(test, atomic_read(&items[i].runs), 1);
	}
}

static struct kunit_case handoff_cases[] = {
	KUNIT_CASE_SLOW(a_hundred_parents_block_on_their_children),
	KUNIT_CASE_SLOW(spares_are_capped_and_expire),
	KUNIT_CASE(sleep_hands_over_without_waiting_for_a_tick),
	KUNIT_CASE(sleep_hands_over_without_preempt_notifiers),
	KUNIT_CASE(long_task_loses_its_p_only_if_others_wait),
	KUNIT_CASE_SLOW(handoff_never_splits_a_push),
	KUNIT_CASE(reserve_makes_progress_when_no_thread_can_start),
	KUNIT_CASE_SLOW(synchronize_and_drain_wait_for_a_task_that_lost_its_p),
	{}
};

static struct kunit_suite handoff_suite = { .name = "wsx_handoff", .test_cases = handoff_cases };
kunit_test_suite(handoff_suite);
