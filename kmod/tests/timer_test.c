// SPDX-License-Identifier: GPL-2.0-only

#include <linux/prandom.h>
#include <wsx/timer.h>

#include "tests/common.h"

#define TIMERS 1000

struct probe {
	struct wsx_timer timer;
	u64 due_ns, ran_ns;
	atomic_t runs;
	bool again;
};

static struct wsx_executor *ex;
static struct probe probes[TIMERS];

static void note_run(struct wsx_timer *timer)
{
	struct probe *probe = container_of(timer, struct probe, timer);

	probe->ran_ns = ktime_get_ns();
	if (probe->again)
		wsx_timer_start(timer, 0);
	atomic_inc(&probe->runs);
}

static int timer_init(struct kunit *test)
{
	unsigned int i;

	ex = make_executor(test, 2);
	for (i = 0; i < TIMERS; i++) {
		probes[i] = (struct probe){};
		wsx_timer_init(&probes[i].timer, ex, note_run);
	}
	return 0;
}

static void timer_exit(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < TIMERS; i++)
		wsx_timer_cancel_sync(&probes[i].timer);
}

static bool start(struct probe *probe, u64 delay_ns)
{
	probe->due_ns = ktime_get_ns() + delay_ns;
	return wsx_timer_start(&probe->timer, delay_ns);
}

/* Near and far ones, of which a third are moved and a third cancelled. */
static void timers_run_once_and_never_early(struct kunit *test)
{
	struct rnd_state random;
	unsigned int i;

	prandom_seed_state(&random, 38860);
	for (i = 0; i < TIMERS; i++) {
		KUNIT_ASSERT_FALSE(test, start(&probes[i], i % 3 ? U64_MAX - i : 500 * i * i));
		if (i % 3 == 1)
			KUNIT_ASSERT_TRUE(test, start(&probes[i], prandom_u32_state(&random) / 8));
		if (i % 3 == 2)
			KUNIT_ASSERT_TRUE(test, wsx_timer_cancel(&probes[i].timer));
	}
	for (i = 0; i < TIMERS; i++) {
		if (i % 3 != 2) {
			KUNIT_ASSERT_TRUE(test, eventually(atomic_read(&probes[i].runs)));
			KUNIT_ASSERT_GE(test, probes[i].ran_ns, probes[i].due_ns);
		}
		KUNIT_ASSERT_FALSE(test, wsx_timer_cancel_sync(&probes[i].timer));
		KUNIT_ASSERT_EQ(test, atomic_read(&probes[i].runs), i % 3 != 2);
	}
}

static bool fired_meanwhile;

static void start_then_compute(struct wsx_task *task)
{
	unsigned long deadline = jiffies + 10 * HZ;

	/* No spare can run here, so only the idle P can serve the timer. */
	preempt_disable();
	start(&probes[0], 3 * NSEC_PER_MSEC);
	while (!atomic_read(&probes[0].runs) && time_before(jiffies, deadline))
		barrier();
	fired_meanwhile = atomic_read(&probes[0].runs);
	preempt_enable();
}

static void timer_of_a_busy_worker_fires_on_an_idle_one(struct kunit *test)
{
	wsx_spawn(ex, &make_items(test, 1, start_then_compute)->task);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_TRUE(test, fired_meanwhile);
}

/* KASAN reports any touch after the free. */
static void cancel_and_free_at_the_deadline(struct kunit *test)
{
	unsigned int i, cancelled = 0;
	struct probe *probe;
	bool was_pending;

	for (i = 0; i < 2000; i++) {
		probe = kzalloc(sizeof(*probe), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, probe);
		wsx_timer_init(&probe->timer, ex, note_run);
		start(probe, i % 100 * 5000);
		if (i % 2)
			usleep_range(100, 110);
		was_pending = wsx_timer_cancel_sync(&probe->timer);
		KUNIT_ASSERT_EQ(test, atomic_read(&probe->runs), !was_pending);
		cancelled += was_pending;
		kfree(probe);
	}
	KUNIT_EXPECT_GT(test, cancelled, 0);
	KUNIT_EXPECT_LT(test, cancelled, 2000);
}

static void cancel_and_wait_stops_a_timer_that_restarts_itself(struct kunit *test)
{
	int runs;

	probes[0].again = true;
	start(&probes[0], 0);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&probes[0].runs) > 100));
	wsx_timer_cancel_sync(&probes[0].timer);
	runs = atomic_read(&probes[0].runs);
	msleep(50);
	KUNIT_EXPECT_EQ(test, atomic_read(&probes[0].runs), runs);
}

static DECLARE_COMPLETION(release);

static void hold_the_worker(struct wsx_task *task)
{
	wait_for_completion(&release);
}

static void due_timer_is_cancelled_without_a_workers_help(struct kunit *test)
{
	struct item *holders = make_items(test, 2, hold_the_worker);

	ex->max_spares = 0;
	wsx_spawn(ex, &holders[0].task);
	wsx_spawn(ex, &holders[1].task);
	KUNIT_EXPECT_TRUE(test, eventually(total_counters(ex).tasks == 2));
	start(&probes[0], 0);
	KUNIT_EXPECT_TRUE(test, eventually(READ_ONCE(probes[0].timer.lane->queued)));
	KUNIT_EXPECT_TRUE(test, wsx_timer_cancel_sync(&probes[0].timer));
	complete_all(&release);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, atomic_read(&probes[0].runs), 0);
}

static DECLARE_COMPLETION(freed);

static void free_timer(struct wsx_timer *timer)
{
	kfree(timer);
	complete(&freed);
}

static void function_may_free_its_timer(struct kunit *test)
{
	struct wsx_timer *timer = kmalloc(sizeof(*timer), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, timer);
	wsx_timer_init(timer, ex, free_timer);
	wsx_timer_start(timer, 1000);
	KUNIT_EXPECT_NE(test, wait_for_completion_timeout(&freed, DEADLINE), 0);
}

static struct kunit_case timer_cases[] = {
	KUNIT_CASE_SLOW(timers_run_once_and_never_early),
	KUNIT_CASE(timer_of_a_busy_worker_fires_on_an_idle_one),
	KUNIT_CASE_SLOW(cancel_and_free_at_the_deadline),
	KUNIT_CASE(cancel_and_wait_stops_a_timer_that_restarts_itself),
	KUNIT_CASE(due_timer_is_cancelled_without_a_workers_help),
	KUNIT_CASE(function_may_free_its_timer),
	{}
};

static struct kunit_suite timer_suite = {
	.name = "wsx_timer",
	.init = timer_init,
	.exit = timer_exit,
	.test_cases = timer_cases,
};

kunit_test_suite(timer_suite);
