// SPDX-License-Identifier: GPL-2.0-only
/* Fork-join, loops and handoffs under ThreadSanitizer. */

#include <kselftest_harness.h>
#include <linux/completion.h>

#include "native.h"
#include "sched/sched.h"
#include "tools/workloads/workloads.h"

#define TIMEOUT_S 300

static struct wsx_executor *ex;

FIXTURE(forks) {
	char unused;
};

FIXTURE_VARIANT(forks) {
	unsigned int workers;
};

FIXTURE_VARIANT_ADD(forks, 2_workers) { 2 };
FIXTURE_VARIANT_ADD(forks, 256_workers) { 256 };

FIXTURE_SETUP(forks)
{
	ex = wsx_native_create(variant->workers, 0);
}

FIXTURE_TEARDOWN(forks)
{
	wsx_executor_destroy(ex);
}

TEST_F_TIMEOUT(forks, joins_give_the_published_answers, TIMEOUT_S)
{
	EXPECT_EQ(196418, run_fib(ex, 27));
	EXPECT_EQ(4999950000, run_skynet(ex, 100000));
	EXPECT_EQ(724, run_queens(ex, 10));
}

struct branch {
	struct wsx_job job;
	struct branch *children;
	unsigned int depth, leaves;
};

static int add_up(struct wsx_job *job)
{
	struct branch *self = container_of(job, struct branch, job);

	self->leaves = self->children[0].leaves + self->children[1].leaves;
	free(self->children);
	return 0;
}

static int branch_out(struct wsx_job *job)
{
	struct branch *self = container_of(job, struct branch, job);

	self->leaves = 1;
	if (!self->depth)
		return 0;
	self->children = calloc(2, sizeof(*self));
	for (int i = 0; i < 2; i++) {
		self->children[i].depth = self->depth - 1;
		wsx_job_spawn(job, &self->children[i].job, branch_out);
	}
	wsx_job_then(job, add_up);
	return 0;
}

TEST_F_TIMEOUT(forks, continuations_see_their_childrens_work, TIMEOUT_S)
{
	struct branch roots[8] = {};
	struct wsx_group group;

	wsx_group_init(&group, ex);
	for (int i = 0; i < 8; i++) {
		roots[i].depth = 14;
		wsx_group_spawn(&group, &roots[i].job, branch_out);
	}
	ASSERT_EQ(0, wsx_group_wait(&group));
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(1 << 14, roots[i].leaves);
}

static int fill(u64 from, u64 to, void *array)
{
	for (; from < to; from++)
		((u32 *)array)[from] += from * 7919 % 100000;
	return 0;
}

static int by_value(const void *a, const void *b, const void *unused)
{
	return *(const int *)a - *(const int *)b;
}

TEST_F_TIMEOUT(forks, loop_then_sort, TIMEOUT_S)
{
	static u32 array[100000];

	ASSERT_EQ(0, wsx_parallel_for(ex, &(struct wsx_range){ .end = 100000 }, fill, array));
	wsx_parallel_sort(ex, array, 100000, sizeof(*array), by_value, NULL);
	for (int i = 0; i < 100000; i++)
		ASSERT_EQ(i, array[i]);
}

static struct family {
	struct wsx_task parent, child;
	struct completion done;
	int from_child, seen;
} families[100];

static void child(struct wsx_task *task)
{
	struct family *family = container_of(task, struct family, child);

	family->from_child++;
	complete(&family->done);
}

static void parent(struct wsx_task *task)
{
	struct family *family = container_of(task, struct family, parent);

	for (int i = 0; i < 10; i++) {
		init_completion(&family->done);
		wsx_task_init(&family->child, child);
		wsx_spawn(ex, &family->child);
		wait_for_completion(&family->done);
		family->seen += family->from_child;
	}
}

TEST_F_TIMEOUT(forks, parents_block_on_their_children, TIMEOUT_S)
{
	for (int i = 0; i < 100; i++) {
		wsx_task_init(&families[i].parent, parent);
		wsx_spawn(ex, &families[i].parent);
	}
	wsx_executor_drain(ex);
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(55, families[i].seen);
}

TEST_HARNESS_MAIN
