// SPDX-License-Identifier: GPL-2.0-only

#include <linux/irq_work.h>
#include <wsx/sync.h>

#include "tests/common.h"
#include "tools/workloads/locks.h"

#define PARKED 100000

static struct wsx_mutex mutex;
static struct wsx_cond cond;
static struct wsx_semaphore sem;
static struct wsx_channel channel;
static atomic_t runs;
static bool flag;

static int sync_init(struct kunit *test)
{
	wsx_mutex_init(&mutex);
	wsx_cond_init(&cond);
	wsx_semaphore_init(&sem, 0);
	wsx_channel_init(&channel, NULL, 0);
	atomic_set(&runs, 0);
	flag = false;
	return 0;
}

KUNIT_ARRAY_PARAM_DESC(lock, lock_checks, name);

static void exclusion_and_order(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run_lock_check(test->param_value, make_executor(test, 2), 64), 0);
}

static void count(struct wsx_task *task)
{
	atomic_inc(&runs);
}

static void park_on_semaphore(struct wsx_task *task)
{
	wsx_task_init(task, count);
	if (wsx_semaphore_down_or_park(&sem, container_of(task, struct wsx_waiter, task)))
		WRITE_ONCE(flag, true);
}

static void parked_tasks_cost_no_thread(struct kunit *test)
{
	struct wsx_waiter *waiters = make_array(test, PARKED, sizeof(*waiters));
	struct wsx_executor *ex = make_executor(test, 2);
	unsigned int i;

	for (i = 0; i < PARKED; i++) {
		wsx_waiter_init(&waiters[i], ex, park_on_semaphore);
		wsx_spawn(ex, &waiters[i].task);
	}
	wsx_executor_drain(ex);
	KUNIT_EXPECT_FALSE(test, flag);
	KUNIT_EXPECT_EQ(test, atomic_read(&runs), 0);
	KUNIT_EXPECT_EQ(test, ex->ps[0]->nr_workers + ex->ps[1]->nr_workers, 2);

	for (i = 0; i < PARKED; i++)
		wsx_semaphore_up(&sem);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, atomic_read(&runs), PARKED);
	KUNIT_EXPECT_EQ(test, total_counters(ex).woken, PARKED);
}

static bool flag_is_set(void *unused)
{
	return READ_ONCE(flag);
}

static void count_and_unlock(struct wsx_task *task)
{
	count(task);
	wsx_mutex_unlock(&mutex);
}

static void signal_all(struct irq_work *work)
{
	WRITE_ONCE(flag, true);
	wsx_cond_signal(&cond);
	wsx_semaphore_up(&sem);
	WARN_ON(wsx_channel_try_send(&channel, &flag));
}

static void interrupts_can_signal(struct kunit *test)
{
	struct wsx_waiter *waiters = make_array(test, 3, sizeof(*waiters));
	struct irq_work work = IRQ_WORK_INIT_HARD(signal_all);
	struct wsx_executor *ex = make_executor(test, 2);

	wsx_waiter_init(&waiters[0], ex, count_and_unlock);
	wsx_waiter_init(&waiters[1], ex, count);
	wsx_waiter_init(&waiters[2], ex, count);
	wsx_mutex_lock(&mutex);
	KUNIT_ASSERT_FALSE(test, wsx_cond_wait_or_park(&cond, &mutex, flag_is_set, NULL, waiters));
	KUNIT_ASSERT_FALSE(test, wsx_semaphore_down_or_park(&sem, &waiters[1]));
	KUNIT_ASSERT_EQ(test, wsx_channel_recv_or_park(&channel, &waiters[2]), -EINPROGRESS);
	irq_work_queue(&work);
	irq_work_sync(&work);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, atomic_read(&runs), 3);
	KUNIT_EXPECT_PTR_EQ(test, waiters[2].item, (void *)&flag);
}

static void killed_thread_leaves_and_takes_nothing(struct kunit *test)
{
	void *item;

	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 1);
	KUNIT_EXPECT_EQ(test, wsx_semaphore_down(&sem), -EINTR);
	KUNIT_EXPECT_EQ(test, wsx_channel_send(&channel, NULL), -EINTR);
	KUNIT_EXPECT_EQ(test, wsx_channel_recv(&channel, &item), -EINTR);
	wsx_mutex_lock(&mutex);
	KUNIT_EXPECT_EQ(test, wsx_cond_wait(&cond, &mutex, flag_is_set, NULL), -EINTR);
	KUNIT_EXPECT_FALSE(test, wsx_mutex_trylock(&mutex));
	flush_signals(current);

	wsx_semaphore_up(&sem);
	KUNIT_EXPECT_TRUE(test, wsx_semaphore_trydown(&sem));
	KUNIT_EXPECT_EQ(test, wsx_channel_try_send(&channel, NULL), -EAGAIN);
}

static struct kunit_case sync_cases[] = {
	KUNIT_CASE_PARAM(exclusion_and_order, lock_gen_params),
	KUNIT_CASE_SLOW(parked_tasks_cost_no_thread),
	KUNIT_CASE(interrupts_can_signal),
	KUNIT_CASE(killed_thread_leaves_and_takes_nothing),
	{}
};

static struct kunit_suite sync_suite = {
	.name = "wsx_sync",
	.init = sync_init,
	.test_cases = sync_cases,
};

kunit_test_suite(sync_suite);
