// SPDX-License-Identifier: GPL-2.0-only
/* Fails each allocation of the kernel API in turn, on each thread that allocates for it. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <wsx/parallel.h>
#include <wsx/poll.h>

#include "tests/common.h"
#include "wq/wq.h"

/* A CPU's hotplug thread makes its P, and kthreadd forks its threads. */
static const char * const victims[] = { "the caller", "cpuhp/1", "kthreadd" };

static void name_victim(const char * const *victim, char *name)
{
	strscpy(name, *victim, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(victims, victims, name_victim);

static struct task_struct *find_thread(const char *name)
{
	struct task_struct *thread;

	guard(rcu)();
	for_each_process(thread) {
		if (!strcmp(thread->comm, name))
			return thread;
	}
	return current;
}

/*
 * Calls @attempt, which returns 0 or an errno, until it passes with no fault
 * injected. Returns how often it failed.
 */
static unsigned int sweep(struct kunit *test, const char *victim,
			  int (*attempt)(struct kunit *test))
{
	struct task_struct *thread = find_thread(victim);
	unsigned int nth, failures = 0;
	bool injected = true;
	int err;

	for (nth = 1; injected; nth++) {
		WRITE_ONCE(thread->fail_nth, nth);
		err = attempt(test);
		injected = !xchg(&thread->fail_nth, 0);
		if (err && !(injected && (err == -ENOMEM || err == -EAGAIN)))
			KUNIT_FAIL(test, "fault %u gave %d", nth, err);
		failures += !!err;
	}
	return failures;
}

/* The kernel's own allocations come and go between attempts, so a sweep can step over ours. */
static void fail_in_turn(struct kunit *test, const char *victim,
			 int (*attempt)(struct kunit *test), unsigned int least_failures)
{
	unsigned int failures, sweeps = 10;

	do {
		failures = sweep(test, victim, attempt);
	} while (failures < least_failures && --sweeps);
	KUNIT_EXPECT_GE(test, failures, least_failures);
}

static void expect_it_works(struct kunit *test, struct wsx_executor *ex)
{
	struct item item = {};

	wsx_task_init(&item.task, count_run);
	wsx_spawn(ex, &item.task);
	wsx_executor_drain(ex);
	expect_each_ran_once(test, &item, 1);
}

static int create_executor(struct kunit *test)
{
	struct wsx_executor_attr attr = { .cpus = cpumask_of(1), .reserved_spares = 1 };
	struct wsx_executor *ex = wsx_executor_create("wsx_fault", &attr);

	if (IS_ERR(ex))
		return PTR_ERR(ex);
	expect_it_works(test, ex);
	wsx_executor_destroy(ex);
	return 0;
}

static void creating_an_executor(struct kunit *test)
{
	const char * const *victim = test->param_value;

	if (!cpu_online(1))
		kunit_skip(test, "needs 2 CPUs");
	fail_in_turn(test, *victim, create_executor, 3);
	KUNIT_EXPECT_TRUE(test, eventually(find_thread("wsx_fault/1") == current));
}

static int grow_executor(struct kunit *test)
{
	struct wsx_executor_attr attr = { .cpus = cpumask_of(0), .reserved_spares = 1 };
	unsigned int nth = xchg(&current->fail_nth, 0);
	/* A new one each time, since the kernel absorbs some faults, and then it has grown. */
	struct wsx_executor *ex = wsx_executor_create("wsx_fault", &attr);
	int err;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ex);
	WRITE_ONCE(current->fail_nth, nth);
	err = wsx_executor_set_cpus(ex, cpu_online_mask);
	KUNIT_EXPECT_EQ(test, !wsx_cpu_p(ex, 1), !!err);
	expect_it_works(test, ex);
	wsx_executor_destroy(ex);
	return err;
}

static void growing_an_executor(struct kunit *test)
{
	if (!cpu_online(1))
		kunit_skip(test, "needs 2 CPUs");
	fail_in_turn(test, "", grow_executor, 3);
}

struct pair {
	struct wsx_task sleeper, waker;
	struct completion woken;
};

static void sleeper_task(struct wsx_task *task)
{
	wait_for_completion(&container_of(task, struct pair, sleeper)->woken);
}

static void waker_task(struct wsx_task *task)
{
	complete(&container_of(task, struct pair, waker)->woken);
}

static void a_spare_that_fails_to_start_is_tried_again(struct kunit *test)
{
	struct wsx_executor *ex = make_executor(test, 1);
	struct task_struct *kthreadd = find_thread("kthreadd");
	struct pair pair;

	init_completion(&pair.woken);
	wsx_task_init(&pair.sleeper, sleeper_task);
	wsx_task_init(&pair.waker, waker_task);
	WRITE_ONCE(kthreadd->fail_nth, 1);
	KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 0, &pair.sleeper));
	KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 0, &pair.waker));
	wsx_executor_drain(ex);
	KUNIT_EXPECT_EQ(test, xchg(&kthreadd->fail_nth, 0), 0);
}

static int no_items(unsigned int slot, void *arg)
{
	return 0;
}

static int run_pipeline(struct kunit *test)
{
	return wsx_pipeline_run(wsx_system, &(struct wsx_pipeline){ 2, no_items }, NULL);
}

static __poll_t poll_two_queues(struct file *file, poll_table *table)
{
	static DECLARE_WAIT_QUEUE_HEAD(one);
	static DECLARE_WAIT_QUEUE_HEAD(other);

	poll_wait(file, &one, table);
	poll_wait(file, &other, table);
	return 0;
}

static void nothing(struct wsx_task *task)
{
}

static int poll_file(struct kunit *test)
{
	struct wsx_poll poll;
	int err;

	wsx_poll_init(&poll, wsx_system, nothing);
	err = wsx_poll_or_park(&poll, test->priv, EPOLLIN, WSX_NO_TIMEOUT);
	wsx_poll_cancel(&poll);
	wsx_executor_drain(wsx_system);
	return err == -EINPROGRESS ? 0 : err;
}

static void a_pipeline_and_a_poll(struct kunit *test)
{
	static const struct file_operations fops = { .poll = poll_two_queues };

	fail_in_turn(test, "", run_pipeline, 1);
	test->priv = anon_inode_getfile("wsx_fault", &fops, NULL, O_RDONLY);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, test->priv);
	fail_in_turn(test, "", poll_file, 1);
	__fput_sync(test->priv);
}

static int create_workqueue_of_ours(struct kunit *test)
{
	struct workqueue_struct *wq = wsx_alloc_workqueue("wsx_fault", WQ_PERCPU, 0);

	if (!wq)
		return -ENOMEM;
	wsx_destroy_workqueue(wq);
	return 0;
}

static void creating_a_workqueue(struct kunit *test)
{
	fail_in_turn(test, "", create_workqueue_of_ours, 6);
}

struct flushed {
	struct work_struct item, flusher;
	struct workqueue_struct *real;
	struct wsx_wq *wq;
	struct task_struct *starved;
	bool ended;
};

/* Lasts until the second flusher has been refused its memory. */
static void flushed_item(struct work_struct *work)
{
	struct flushed *flushed = container_of(work, struct flushed, item);

	flushed->ended = eventually(READ_ONCE(flushed->starved) &&
				    !READ_ONCE(flushed->starved->fail_nth));
}

static void first_flusher(struct work_struct *work)
{
	wsx_flush_workqueue(container_of(work, struct flushed, flusher)->real);
}

static void a_flush_with_no_memory_waits_its_turn(struct kunit *test)
{
	struct flushed flushed = { .real = wsx_alloc_workqueue("wsx_fault", WQ_PERCPU, 0) };

	KUNIT_ASSERT_NOT_NULL(test, flushed.real);
	scoped_guard(rcu)
		flushed.wq = wsx_wq_find(flushed.real);
	INIT_WORK_ONSTACK(&flushed.item, flushed_item);
	INIT_WORK_ONSTACK(&flushed.flusher, first_flusher);
	wsx_queue_work_on(0, flushed.real, &flushed.item);
	queue_work(system_long_wq, &flushed.flusher);
	KUNIT_EXPECT_TRUE(test, eventually(!READ_ONCE(flushed.wq->reserve.count)));
	WRITE_ONCE(current->fail_nth, 1);
	smp_store_release(&flushed.starved, current); /* after the line above */
	wsx_flush_workqueue(flushed.real);
	KUNIT_EXPECT_TRUE(test, flushed.ended);
	flush_work(&flushed.flusher);
	wsx_destroy_workqueue(flushed.real);
}

static struct kunit_case fault_cases[] = {
	KUNIT_CASE_PARAM(creating_an_executor, victims_gen_params),
	KUNIT_CASE(growing_an_executor),
	KUNIT_CASE(a_spare_that_fails_to_start_is_tried_again),
	KUNIT_CASE(a_pipeline_and_a_poll),
	KUNIT_CASE(creating_a_workqueue),
	KUNIT_CASE(a_flush_with_no_memory_waits_its_turn),
	{}
};

static struct kunit_suite fault_suite = { .name = "wsx_faults", .test_cases = fault_cases };
kunit_test_suite(fault_suite);
