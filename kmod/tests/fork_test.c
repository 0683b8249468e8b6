// SPDX-License-Identifier: GPL-2.0-only
/* Groups, forks and continuations. */

#include <linux/sched/signal.h>
#include <wsx/parallel.h>

#include "tests/common.h"

struct fork_node {
	struct wsx_job job;
	unsigned int depth;
	int result;
	struct task_struct *ran_on;
};

static struct wsx_executor *ex;
static struct wsx_group group;
static struct fork_node *nodes;
static atomic_t count;
static struct completion started, release, done;

#define to_fork_node(pointer) container_of(pointer, struct fork_node, job)
#define NODES 20000

KUNIT_DEFINE_ACTION_WRAPPER(free_nodes, kvfree, void *);

static int fork_suite_init(struct kunit *test)
{
	nodes = kvcalloc(NODES, sizeof(*nodes), GFP_KERNEL);
	if (!nodes || kunit_add_action_or_reset(test, free_nodes, nodes))
		return -ENOMEM;
	ex = make_executor(test, 2);
	wsx_group_init(&group, ex);
	atomic_set(&count, 0);
	init_completion(&started);
	init_completion(&release);
	init_completion(&done);
	return 0;
}

static int count_job(struct wsx_job *job)
{
	to_fork_node(job)->ran_on = current;
	atomic_inc(&count);
	return to_fork_node(job)->result;
}

static int spawn_sibling(struct wsx_job *job)
{
	wsx_group_spawn(wsx_job_group(job), &to_fork_node(job)[1000].job, count_job);
	return count_job(job);
}

static void group_runs_what_its_owner_and_its_jobs_spawn(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < 1000; i++)
		wsx_group_spawn(&group, &nodes[i].job, spawn_sibling);
	KUNIT_EXPECT_EQ(test, wsx_group_wait(&group), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), 2000);
}

static int wait_for_release(struct wsx_job *job)
{
	complete(&started);
	wait_for_completion(&release);
	return count_job(job);
}

static void first_error_wins_and_cancels(struct kunit *test)
{
	nodes[0].result = -EIO;
	nodes[1].result = -ENOSPC;
	wsx_group_spawn(&group, &nodes[0].job, wait_for_release);
	wait_for_completion(&started);
	wsx_group_spawn(&group, &nodes[1].job, count_job);
	KUNIT_EXPECT_TRUE(test, eventually(wsx_group_error(&group)));
	wsx_group_spawn(&group, &nodes[2].job, count_job);
	wsx_group_cancel(&group, 0);
	complete(&release);

	KUNIT_EXPECT_EQ(test, wsx_group_wait(&group), -ENOSPC);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), 2);
	KUNIT_EXPECT_NULL(test, nodes[2].ran_on);
}

static int seen_at_the_end;

static void continuation(struct wsx_task *task)
{
	seen_at_the_end = wsx_group_error(&group) ?: atomic_read(&count);
	complete(&done);
}

static void continuation_follows_the_last_job(struct kunit *test)
{
	struct wsx_task then;
	unsigned int jobs, i;

	for (jobs = 0; jobs <= 300; jobs += 300) {
		wsx_group_init(&group, ex);
		for (i = 0; i < jobs; i++)
			wsx_group_spawn(&group, &nodes[i].job, spawn_sibling);
		wsx_task_init(&then, continuation);
		wsx_group_then(&group, &then);
		wait_for_completion(&done);
		KUNIT_EXPECT_EQ(test, seen_at_the_end, 2 * jobs);
	}
}

#define MEETING 4

static int meet_the_others(struct wsx_job *job)
{
	if (atomic_inc_return(&count) == MEETING)
		complete_all(&release);
	return wait_for_completion_timeout(&release, 20 * HZ) ? 0 : -ETIMEDOUT;
}

static void keep_busy(struct wsx_task *task)
{
	if (!completion_done(&started))
		wsx_spawn(ex, task);
}

static void busy_executor_starts_jobs_that_must_meet(struct kunit *test)
{
	struct item *busy = make_items(test, 2, keep_busy);
	struct wsx_task then;
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++)
		KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, ex->ps[i]->cpu, &busy[i].task));
	for (i = 0; i < MEETING; i++)
		wsx_group_spawn(&group, &nodes[i].job, meet_the_others);
	wsx_task_init(&then, continuation);
	wsx_group_then(&group, &then);
	wait_for_completion(&done);
	complete_all(&started);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, seen_at_the_end, MEETING);
}

static void killed_waiter_leaves_a_cancelled_group(struct kunit *test)
{
	wsx_group_spawn(&group, &nodes[0].job, wait_for_release);
	wait_for_completion(&started);
	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 0);
	KUNIT_EXPECT_EQ(test, wsx_group_wait_killable(&group), -ERESTARTSYS);
	flush_signals(current);

	KUNIT_EXPECT_EQ(test, atomic_read(&count), 0);
	complete(&release);
	KUNIT_EXPECT_EQ(test, wsx_group_wait(&group), -EINTR);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), 1);
}

static void long_task(struct wsx_task *task)
{
	complete(&started);
	wait_for_completion(&release);
}

static void killed_waiter_needs_no_worker_to_wait_again(struct kunit *test)
{
	struct item *blockers = make_items(test, 2, long_task);
	unsigned int i;

	ex = make_executor_as(test, 1, (struct wsx_executor_attr){ .max_spares = 1 });
	for (i = 0; i < 2; i++) {
		wsx_spawn(ex, &blockers[i].task);
		wait_for_completion(&started);
	}
	wsx_group_init(&group, ex);
	wsx_group_spawn(&group, &nodes[0].job, count_job);
	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 0);
	KUNIT_EXPECT_EQ(test, wsx_group_wait_killable(&group), -ERESTARTSYS);
	flush_signals(current);

	KUNIT_EXPECT_EQ(test, wsx_group_wait(&group), -EINTR);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), 0);
	complete_all(&release);
	wsx_executor_drain(ex);
}

static int fork_tree(struct wsx_job *job)
{
	struct fork_node left = { .depth = to_fork_node(job)->depth - 1 }, right = left;
	int err;

	atomic_inc(&count);
	if (!to_fork_node(job)->depth)
		return 0;
	err = wsx_fork(job, &left.job, fork_tree);
	if (err)
		return err;
	err = wsx_fork(job, &right.job, fork_tree);
	/* The older first, which is allowed. */
	return wsx_join(job, &left.job) | (err ?: wsx_join(job, &right.job));
}

static DEFINE_MUTEX(one_mutex);
static atomic_t failures;

static void fork_and_join(struct wsx_task *task)
{
	struct fork_node root = { .depth = 3 };

	if (wsx_call(ex, &root.job, fork_tree))
		atomic_inc(&failures);
}

static void fork_under_the_mutex(struct wsx_task *task)
{
	guard(mutex)(&one_mutex);
	fork_and_join(task);
}

static void run_forking_tasks(struct kunit *test, unsigned int tasks, void (*fn)(struct wsx_task *))
{
	struct item *items = make_items(test, tasks, fn);
	unsigned int i;

	atomic_set(&failures, 0);
	for (i = 0; i < tasks; i++)
		wsx_spawn(ex, &items[i].task);
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, atomic_read(&failures), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), tasks * 15);
}

static void tasks_may_hold_one_mutex_while_they_join(struct kunit *test)
{
	run_forking_tasks(test, 60, fork_under_the_mutex);
}

/* A waiter that took on other tasks would nest them, and run out of stack. */
static void thousands_of_queued_tasks_fork_on_bounded_stacks(struct kunit *test)
{
	run_forking_tasks(test, 2000, fork_and_join);
}

static int short_join(struct wsx_job *job)
{
	static struct wsx_task others[2];
	int err = wsx_fork(job, &nodes[1].job, count_job);

	wsx_task_init(&others[0], long_task);
	wsx_task_init(&others[1], long_task);
	wsx_spawn(ex, &others[0]);
	wsx_spawn(ex, &others[1]);
	return err ?: wsx_join(job, &nodes[1].job);
}

static void join_in_a_task(struct wsx_task *task)
{
	if (!wsx_call(ex, &nodes[0].job, short_join))
		complete(&done);
}

static void join_does_not_wait_for_a_long_task_that_arrives(struct kunit *test)
{
	wsx_spawn(ex, &make_items(test, 1, join_in_a_task)->task);
	KUNIT_EXPECT_NE(test, wait_for_completion_timeout(&done, DEADLINE), 0);
	complete_all(&release);
	wsx_executor_drain(ex);
}

static int signal_started(struct wsx_job *job)
{
	complete(&started);
	return count_job(job);
}

/* Enough forks to bias the stack, and then no call that could notice a thief. */
static int fork_then_sleep(struct wsx_job *job)
{
	unsigned int i;
	int err = 0;

	/* With a searcher on the books, no thief is woken meanwhile. */
	atomic_inc(&ex->nr_searching);
	for (i = 2; i < 1000 && !err && READ_ONCE(job->stack->shared); i++)
		err = wsx_fork(job, &nodes[i].job, count_job);
	nodes[0].result = !READ_ONCE(job->stack->shared);
	err = err ?: wsx_fork(job, &nodes[1].job, signal_started);
	atomic_dec(&ex->nr_searching);
	if (!err && !wait_for_completion_timeout(&started, DEADLINE))
		return -ETIME;
	while (--i)
		err |= wsx_join(job, &nodes[i].job);
	return err;
}

static void fork_is_stolen_from_a_thread_that_never_looks(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, wsx_call(ex, &nodes[0].job, fork_then_sleep), 0);
	KUNIT_EXPECT_TRUE(test, nodes[0].result);
	KUNIT_EXPECT_PTR_NE(test, nodes[1].ran_on, current);
}

static int fork_for_ever(struct wsx_job *job)
{
	struct fork_node child = {};
	int err = wsx_fork(job, &child.job, count_job);

	if (err)
		return err;
	to_fork_node(job)->depth++;
	err = fork_for_ever(job);
	wsx_join(job, &child.job);
	return err;
}

static void blocking_joins_nest_to_a_limit_and_then_fail(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, wsx_call(ex, &nodes[0].job, fork_for_ever), -EOVERFLOW);
	KUNIT_EXPECT_GE(test, nodes[0].depth, 30);
}

static int come_back_up(struct wsx_job *job)
{
	to_fork_node(job)->depth = to_fork_node(job)[1].depth + 1;
	atomic_inc(&count);
	return 0;
}

static int go_down(struct wsx_job *job)
{
	if (to_fork_node(job) == &nodes[NODES - 1])
		return to_fork_node(job)->result;
	wsx_job_spawn(job, &to_fork_node(job)[1].job, go_down);
	wsx_job_then(job, come_back_up);
	return 0;
}

static int join_the_chain(struct wsx_job *job)
{
	return wsx_fork(job, &nodes[0].job, go_down) ?: wsx_join(job, &nodes[0].job);
}

static void continuations_nest_to_any_depth_even_under_a_join(struct kunit *test)
{
	struct fork_node root;

	KUNIT_EXPECT_EQ(test, wsx_call(ex, &root.job, join_the_chain), 0);
	KUNIT_EXPECT_EQ(test, nodes[0].depth, NODES - 1);
}

static void continuations_run_in_a_failed_group(struct kunit *test)
{
	nodes[NODES - 1].result = -EIO;
	KUNIT_EXPECT_EQ(test, wsx_call(ex, &nodes[0].job, go_down), -EIO);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), NODES - 1);
}

static struct kunit_case fork_cases[] = {
	KUNIT_CASE(group_runs_what_its_owner_and_its_jobs_spawn),
	KUNIT_CASE(first_error_wins_and_cancels),
	KUNIT_CASE(continuation_follows_the_last_job),
	KUNIT_CASE(busy_executor_starts_jobs_that_must_meet),
	KUNIT_CASE(killed_waiter_leaves_a_cancelled_group),
	KUNIT_CASE(killed_waiter_needs_no_worker_to_wait_again),
	KUNIT_CASE_SLOW(tasks_may_hold_one_mutex_while_they_join),
	KUNIT_CASE_SLOW(thousands_of_queued_tasks_fork_on_bounded_stacks),
	KUNIT_CASE(join_does_not_wait_for_a_long_task_that_arrives),
	KUNIT_CASE(fork_is_stolen_from_a_thread_that_never_looks),
	KUNIT_CASE(blocking_joins_nest_to_a_limit_and_then_fail),
	KUNIT_CASE(continuations_nest_to_any_depth_even_under_a_join),
	KUNIT_CASE(continuations_run_in_a_failed_group),
	{}
};

static struct kunit_suite fork_suite = {
	.name = "wsx_fork",
	.init = fork_suite_init,
	.test_cases = fork_cases,
};

kunit_test_suite(fork_suite);
