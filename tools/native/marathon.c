// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: marathon TASKS
 *
 * Runs at least so many tasks at full speed, in seeded rounds of different shapes,
 * and checks that none is lost or repeated.
 */

#include <stdio.h>
#include <stdlib.h>

#include "native.h"
#include "sched/sched.h"

#define MOST_ITEMS	100000
#define ROUND_TASKS	4000000

struct item {
	struct wsx_task task;
	unsigned int laps;
	int armed;
};

static struct item items[MOST_ITEMS];
static unsigned int nr_items, nr_roots, width, laps, repeated;
static struct wsx_executor *ex;

static void spawn(struct item *item, unsigned int how)
{
	WRITE_ONCE(item->armed, 1);
	if (how % 61 == 1)
		wsx_yield(ex, &item->task);
	else if (how % 997 != 2 || !wsx_spawn_on(ex, how % 8, &item->task))
		wsx_spawn(ex, &item->task);
}

static void run(struct wsx_task *task)
{
	struct item *item = container_of(task, struct item, task);
	size_t index = item - items, first = nr_roots + index * width;

	if (!xchg(&item->armed, 0))
		WRITE_ONCE(repeated, 1);
	for (size_t i = first; !item->laps && i < first + width && i < nr_items; i++)
		spawn(&items[i], i);
	if (++item->laps < laps)
		spawn(item, index + item->laps);
}

static bool round_passes(unsigned int *seed)
{
	static const unsigned int workers[] = { 1, 2, 2, 2, 3, 4, 16, 64 };
	bool right = true;

	ex = wsx_native_create(workers[rand_r(seed) % 8], rand_r(seed) % 2);
	nr_items = 1 + rand_r(seed) % (MOST_ITEMS >> rand_r(seed) % 12);
	nr_roots = 1 + rand_r(seed) % nr_items;
	width = 1 << rand_r(seed) % 11;
	laps = 1 + ROUND_TASKS / nr_items;
	for (unsigned int i = 0; i < nr_items; i++)
		items[i] = (struct item){ .task.fn = run };
	for (unsigned int i = 0; i < nr_roots; i++) {
		wsx_native_cpu = i / 64 % 5;
		spawn(&items[i], i);
	}
	wsx_executor_destroy(ex);
	for (unsigned int i = 0; i < nr_items; i++)
		right &= items[i].laps == laps;
	return right && !repeated;
}

int main(int argc, char **argv)
{
	unsigned long long wanted = argc == 2 ? strtoull(argv[1], NULL, 10) : 0, ran = 0;
	unsigned int seed = 1, rounds = 0;

	if (!wanted) {
		fputs("Usage: marathon TASKS\n", stderr);
		return 2;
	}
	for (; ran < wanted; ran += (unsigned long long)nr_items * laps, rounds++) {
		if (!round_passes(&seed)) {
			printf("# round %u lost or repeated a task\n", rounds);
			return 1;
		}
	}
	printf("# %llu tasks in %u rounds, each once\n", ran, rounds);
	return 0;
}
