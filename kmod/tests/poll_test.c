// SPDX-License-Identifier: GPL-2.0-only
/* The poller, on a file of the test's own with three waitqueues. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/prandom.h>
#include <wsx/poll.h>

#include "tests/common.h"

#define QUEUES	3
#define RACES	1500

struct source {
	wait_queue_head_t queues[QUEUES];
	__poll_t ready;
	struct rcu_head rcu;
};

static struct wsx_executor *ex;
static struct wsx_poll waiting;
static atomic_t runs, open_files;

static __poll_t source_poll(struct file *file, poll_table *table)
{
	struct source *source = file->private_data;
	unsigned int i;

	for (i = 0; i < QUEUES; i++)
		poll_wait(file, &source->queues[i], table);
	return READ_ONCE(source->ready);
}

static int source_release(struct inode *inode, struct file *file)
{
	struct source *source = file->private_data;

	kfree_rcu(source, rcu);
	atomic_dec(&open_files);
	return 0;
}

static const struct file_operations source_fops = {
	.owner		= THIS_MODULE,
	.poll		= source_poll,
	.release	= source_release,
};

static struct file *open_source(struct kunit *test)
{
	struct source *source = kzalloc(sizeof(*source), GFP_KERNEL);
	struct file *file;
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, source);
	for (i = 0; i < QUEUES; i++)
		init_waitqueue_head(&source->queues[i]);
	file = anon_inode_getfile("[source]", &source_fops, source, O_RDWR);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, file);
	atomic_inc(&open_files);
	return file;
}

static void announce(struct source *source, unsigned int queue, __poll_t ready, __poll_t key)
{
	WRITE_ONCE(source->ready, ready);
	wake_up_poll(&source->queues[queue], key);
}

static void count(struct wsx_task *task)
{
	atomic_inc(&runs);
}

static int poll_init(struct kunit *test)
{
	ex = make_executor(test, 2);
	wsx_poll_init(&waiting, ex, count);
	atomic_set(&runs, 0);
	return 0;
}

static void poll_exit(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, eventually(!atomic_read(&open_files)));
}

static int runs_after_drain(void)
{
	wsx_executor_drain(ex);
	return atomic_read(&runs);
}

static void task_runs_only_when_the_file_is_ready(struct kunit *test)
{
	struct file *file = open_source(test);
	struct source *source = file->private_data;
	unsigned int i;

	for (i = 0; i < QUEUES; i++) {
		source->ready = 0;
		KUNIT_ASSERT_EQ(test, wsx_poll_or_park(&waiting, file, EPOLLIN, WSX_NO_TIMEOUT),
				-EINPROGRESS);
		announce(source, i, EPOLLOUT, EPOLLOUT);
		announce(source, i, EPOLLOUT, EPOLLIN);
		KUNIT_EXPECT_EQ(test, runs_after_drain(), i);
		announce(source, i, EPOLLIN | EPOLLOUT, 0);
		KUNIT_EXPECT_EQ(test, runs_after_drain(), i + 1);
		KUNIT_EXPECT_TRUE(test, !waiting.err && waiting.events == EPOLLIN);
		KUNIT_EXPECT_FALSE(test, wq_has_sleeper(&source->queues[(i + 1) % QUEUES]));
	}
	KUNIT_EXPECT_EQ(test, total_counters(ex).polled, 2 * QUEUES);
	KUNIT_EXPECT_EQ(test, wsx_poll_or_park(&waiting, file, EPOLLOUT, 1), 0);
	KUNIT_EXPECT_EQ(test, wsx_poll_or_park(&waiting, file, EPOLLPRI, 0), -ETIME);
	KUNIT_EXPECT_EQ(test, runs_after_drain(), QUEUES);
	fput(file);
}

static void timeout_is_never_early(struct kunit *test)
{
	struct file *file = open_source(test);
	u64 due = ktime_get_ns() + 50 * NSEC_PER_MSEC;
	int err = wsx_poll_or_park(&waiting, file, EPOLLIN, 50 * NSEC_PER_MSEC);

	fput(file);
	KUNIT_ASSERT_TRUE(test, eventually(err != -EINPROGRESS || atomic_read(&runs)));
	KUNIT_EXPECT_GE(test, ktime_get_ns(), due);
	KUNIT_EXPECT_EQ(test, waiting.err, -ETIME);
}

static void cancellation_lasts(struct kunit *test)
{
	struct file *file = open_source(test);

	KUNIT_ASSERT_EQ(test, wsx_poll_or_park(&waiting, file, EPOLLIN, KTIME_MAX - 1),
			-EINPROGRESS);
	wsx_poll_cancel(&waiting);
	wsx_poll_cancel(&waiting);
	KUNIT_EXPECT_EQ(test, runs_after_drain(), 1);
	KUNIT_EXPECT_EQ(test, waiting.err, -ECANCELED);
	announce(file->private_data, 0, EPOLLIN, 0);
	KUNIT_EXPECT_EQ(test, wsx_poll_or_park(&waiting, file, EPOLLIN, 1), -ECANCELED);
	fput(file);
}

static void freed_waitqueue_is_a_hangup(struct kunit *test)
{
	struct file *file = open_source(test);
	struct source *source = file->private_data;

	KUNIT_ASSERT_EQ(test, wsx_poll_or_park(&waiting, file, EPOLLIN, WSX_NO_TIMEOUT),
			-EINPROGRESS);
	wake_up_poll(&source->queues[1], EPOLLHUP | POLLFREE);
	KUNIT_EXPECT_EQ(test, runs_after_drain(), 1);
	KUNIT_EXPECT_TRUE(test, waiting.events == EPOLLHUP);
	KUNIT_EXPECT_FALSE(test, wq_has_sleeper(&source->queues[1]));
	fput(file);
}

/* Each party lets go of the race as soon as it may, so that KASAN sees any later use. */
struct race {
	struct wsx_poll poll;
	struct wsx_task rival;
	struct file *file;
	u32 dice;
	atomic_t parties;
};

static atomic_t outcomes[3];

static void leave_race(struct race *race)
{
	if (atomic_dec_and_test(&race->parties))
		kfree(race);
}

static void end_race(struct wsx_task *task)
{
	struct race *race = container_of(task, struct race, poll.task);

	atomic_inc(&outcomes[(race->poll.err == -ETIME) + 2 * (race->poll.err == -ECANCELED)]);
	count(task);
	leave_race(race);
}

static void run_rival(struct wsx_task *task)
{
	struct race *race = container_of(task, struct race, rival);

	udelay(race->dice >> 24);
	if (race->dice & 1)
		announce(race->file->private_data, race->dice % QUEUES, EPOLLIN, EPOLLIN);
	if (race->dice & 2)
		wsx_poll_cancel(&race->poll);
	if (race->dice & 4)
		announce(race->file->private_data, 0, 0, EPOLLIN);
	fput(race->file);
	leave_race(race);
}

static void ready_timeout_cancel_and_close_race(struct kunit *test)
{
	struct rnd_state random;
	struct file *file;
	struct race *race;
	unsigned int i;

	pin_to(0);
	prandom_seed_state(&random, 4);
	for (i = 0; i < RACES; i++) {
		race = kzalloc(sizeof(*race), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, race);
		file = open_source(test);
		race->file = get_file(file);
		race->dice = prandom_u32_state(&random);
		atomic_set(&race->parties, 2);
		wsx_poll_init(&race->poll, ex, end_race);
		wsx_task_init(&race->rival, run_rival);
		KUNIT_ASSERT_TRUE(test, wsx_spawn_on(ex, 1, &race->rival));
		if (wsx_poll_or_park(&race->poll, file, EPOLLIN,
				     prandom_u32_state(&random) % 1000000) != -EINPROGRESS)
			end_race(&race->poll.task);
		fput(file);
	}
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&runs) == RACES));
	KUNIT_EXPECT_EQ(test, runs_after_drain(), RACES);
	for (i = 0; i < ARRAY_SIZE(outcomes); i++)
		KUNIT_EXPECT_GT(test, atomic_read(&outcomes[i]), 0);
}

static struct kunit_case poll_cases[] = {
	KUNIT_CASE(task_runs_only_when_the_file_is_ready),
	KUNIT_CASE(timeout_is_never_early),
	KUNIT_CASE(cancellation_lasts),
	KUNIT_CASE(freed_waitqueue_is_a_hangup),
	KUNIT_CASE_SLOW(ready_timeout_cancel_and_close_race),
	{}
};

static struct kunit_suite poll_suite = {
	.name = "wsx_poll",
	.init = poll_init,
	.exit = poll_exit,
	.test_cases = poll_cases,
};

kunit_test_suite(poll_suite);
