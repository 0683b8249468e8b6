// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scheduler under ThreadSanitizer. Tasks use plain variables on purpose: a
 * missing order between spawner and task, or a task run twice, is a data race.
 */

#include <kselftest_harness.h>
#include <semaphore.h>

#include "native.h"
#include "sched/sched.h"

#define TIMEOUT_S	300
#define PRODUCERS	4

struct item {
	struct wsx_task task;
	unsigned int index, runs, from_spawner;
};

static struct wsx_executor *ex;
static struct item *items;
static unsigned int nr_items;
static sem_t done;

static void make_items(unsigned int count, void (*fn)(struct wsx_task *))
{
	items = calloc(count, sizeof(*items));
	nr_items = count;
	for (unsigned int i = 0; i < count; i++) {
		items[i].index = i;
		wsx_task_init(&items[i].task, fn);
	}
}

static void spawn(unsigned int index)
{
	items[index].from_spawner = 1;
	wsx_spawn(ex, &items[index].task);
}

static unsigned int count_run(struct wsx_task *task)
{
	struct item *item = container_of(task, struct item, task);

	item->runs += item->from_spawner;
	return item->index;
}

static void leaf(struct wsx_task *task)
{
	count_run(task);
}

static unsigned int not_run_once(void)
{
	unsigned int wrong = 0;

	for (unsigned int i = 0; i < nr_items; i++)
		wrong += items[i].runs != 1;
	return wrong;
}

FIXTURE(stress) {
	char unused;
};

FIXTURE_VARIANT(stress) {
	unsigned int workers, flags;
};

FIXTURE_VARIANT_ADD(stress, 2_workers) { 2, 0 };
FIXTURE_VARIANT_ADD(stress, 256_workers) { 256, 0 };
FIXTURE_VARIANT_ADD(stress, 7_workers_steal_first) { 7, WSX_EXECUTOR_STEAL_FIRST };

FIXTURE_SETUP(stress)
{
	sem_init(&done, 0, 0);
	ex = wsx_native_create(variant->workers, variant->flags);
}

FIXTURE_TEARDOWN(stress)
{
	wsx_executor_drain(ex);
	EXPECT_EQ(0, atomic_read(&ex->nr_searching));
	EXPECT_EQ(0, atomic_long_read(&ex->shared[WSX_GLOBAL].len));
	wsx_executor_destroy(ex);
	free(items);
}

static void branch(struct wsx_task *task)
{
	unsigned int first = 3 * count_run(task) + 1;

	for (unsigned int i = first; i < first + 3 && i < nr_items; i++)
		spawn(i);
}

TEST_F_TIMEOUT(stress, tree_runs_each_task_once, TIMEOUT_S)
{
	make_items(500000, branch);
	spawn(0);
	wsx_executor_drain(ex);
	EXPECT_EQ(0, not_run_once());
}

/* Also from "CPUs" without a P, whose tasks go to the global queue. */
static void *produce(void *data)
{
	unsigned int seed = (uintptr_t)data;

	for (unsigned int i = (uintptr_t)data; i < nr_items; i += PRODUCERS) {
		if (rand_r(&seed) % 64 == 0)
			wsx_native_cpu = rand_r(&seed) % 10;
		if (rand_r(&seed) % 4096 == 0)
			usleep(100);
		spawn(i);
	}
	return NULL;
}

TEST_F_TIMEOUT(stress, outside_threads_lose_nothing, TIMEOUT_S)
{
	pthread_t threads[PRODUCERS];

	make_items(500000, leaf);
	for (uintptr_t i = 0; i < PRODUCERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, produce, (void *)i));
	for (int i = 0; i < PRODUCERS; i++)
		pthread_join(threads[i], NULL);
	wsx_executor_drain(ex);
	EXPECT_EQ(0, not_run_once());
}

static void signal_done(struct wsx_task *task)
{
	count_run(task);
	sem_post(&done);
}

TEST_F_TIMEOUT(stress, task_that_arrives_as_workers_park_runs, TIMEOUT_S)
{
	unsigned int seed = 1;

	make_items(variant->workers > 8 ? 5000 : 100000, signal_done);
	for (unsigned int i = 0; i < nr_items; i++) {
		wsx_native_cpu = rand_r(&seed) % 3;
		spawn(i);
		sem_wait(&done);
	}
	EXPECT_EQ(0, not_run_once());
}

static void wait_for_child(struct wsx_task *task)
{
	unsigned int index = count_run(task);

	if (index % 2) {
		sem_post(&done);
		return;
	}
	spawn(index + 1);
	sem_wait(&done);
	if (index + 2 < nr_items)
		spawn(index + 2);
}

TEST_F_TIMEOUT(stress, child_of_a_busy_parent_is_stolen, TIMEOUT_S)
{
	make_items(400, wait_for_child);
	spawn(0);
	wsx_executor_drain(ex);
	EXPECT_EQ(0, not_run_once());
}

static void linger(struct wsx_task *task)
{
	sem_post(&done);
	usleep(200);
	count_run(task);
}

TEST_F_TIMEOUT(stress, synchronize_outwaits_the_task, TIMEOUT_S)
{
	make_items(200, linger);
	for (unsigned int i = 0; i < nr_items; i++) {
		spawn(i);
		sem_wait(&done);
		wsx_synchronize(ex);
		ASSERT_EQ(1, items[i].runs);
	}
}

TEST_HARNESS_MAIN
