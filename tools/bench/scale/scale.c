// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: scale [PREFIX]
 *
 * The scale.* rows: what the scheduler does for each task as workers are added, and as
 * tasks are. Prints a table to standard error, and an object a row to standard output.
 */

#include <err.h>
#include <linux/completion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "sched/search.h"
#include "tools/native/native.h"

#define LINES		(1 << 20)
#define TASKS_A_WORKER	4000
#define FAN_OUT		4
#define SEARCHES	100
#define COLUMNS		8

static struct wsx_executor *ex;
static struct wsx_task *tasks;
static size_t nr_tasks;
static bool counting;
unsigned int wsx_native_slowdown = 1;

/* Which thread last used each cache line. */
static const void *users[LINES];
static _Thread_local unsigned long loads;
static unsigned long contended;

static bool passes_to_caller(const volatile void *address)
{
	const void **user = &users[(uintptr_t)address / 64 % LINES];

	return __atomic_exchange_n(user, &loads, __ATOMIC_RELAXED) != &loads;
}

void wsx_census_load(const volatile void *address)
{
	if (counting) {
		loads++;
		passes_to_caller(address);
	}
}

void wsx_census_change(const volatile void *address)
{
	if (counting && passes_to_caller(address))
		__atomic_fetch_add(&contended, 1, __ATOMIC_RELAXED);
}

/* While counting, workers take turns after each task, as if each had a processor. */
static void branch(struct wsx_task *task)
{
	size_t first = FAN_OUT * (task - tasks) + 1;

	task->fn = NULL;
	for (size_t i = first; i < first + FAN_OUT && i < nr_tasks; i++)
		wsx_spawn(ex, &tasks[i]);
	if (counting)
		sched_yield();
}

/* Returns its nanoseconds. */
static double run_tree(size_t count)
{
	u64 took;

	nr_tasks = count;
	tasks = malloc(count * sizeof(*tasks));
	for (size_t i = 0; i < count; i++)
		wsx_task_init(&tasks[i], branch);
	took = wsx_host_clock();
	wsx_spawn(ex, tasks);
	wsx_executor_drain(ex);
	took = wsx_host_clock() - took;
	for (size_t i = 0; i < count; i++) {
		if (tasks[i].fn)
			errx(1, "a task was lost");
	}
	free(tasks);
	return took;
}

enum { ATOMICS, STEALS, WAKES, SEARCH, TIME, MEMORY, ROWS };

static struct scale_row {
	const char *name, *unit;
	double values[COLUMNS];
} *rows;

static void count_under_load(int column, unsigned int workers)
{
	double per_task = 1.0 / (TASKS_A_WORKER * workers);
	struct wsx_counters counters;

	wsx_native_slowdown = max(workers / sysconf(_SC_NPROCESSORS_ONLN), 1L);
	ex = wsx_native_create(workers, 0);
	wsx_executor_drain(ex);
	counting = true;
	run_tree(TASKS_A_WORKER * workers);
	rows[ATOMICS].values[column] = contended * per_task;
	for (unsigned int i = 0; !wsx_executor_counters(ex, i, &counters); i++) {
		rows[STEALS].values[column] += counters.steal_tries * per_task;
		rows[WAKES].values[column] += (counters.parks - 1) * per_task;
	}
}

/* One P looks for work in vain and takes its last look, while all the others are in long tasks. */
static void count_search(int column, unsigned int workers)
{
	ex = wsx_executor_alloc(0);
	for (unsigned int cpu = 0; cpu < workers; cpu++)
		wsx_p_attach(wsx_p_alloc(ex, cpu));
	counting = true;
	for (int i = 0; i < SEARCHES; i++) {
		if (wsx_search_abroad(ex->ps[0]) || wsx_has_work(ex, true))
			errx(1, "there was work");
	}
	rows[SEARCH].values[column] = (double)loads / SEARCHES;
}

static void measure_size(int column, unsigned int count)
{
	struct rusage before, after;
	double best = 1e18;

	ex = wsx_native_create(sysconf(_SC_NPROCESSORS_ONLN), 0);
	getrusage(RUSAGE_SELF, &before);
	for (int i = 0; i < 5; i++)
		best = min(best, run_tree(count));
	getrusage(RUSAGE_SELF, &after);
	rows[TIME].values[column] = best / count;
	rows[MEMORY].values[column] = (after.ru_maxrss - before.ru_maxrss) * 1024.0 / count;
}

/* In a process of its own, so that nothing carries over. */
static void apart(void (*measure)(int, unsigned int), int column, unsigned int size)
{
	int status;

	if (!fork()) {
		measure(column, size);
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		exit(1);
}

/* The ratio is that of the column @base to the last. */
static void report(const struct scale_row *row, const char * const *heads, int base, int count)
{
	double ratio = row->values[base] / row->values[count - 1];

	fprintf(stderr, "%-14s", row->name);
	printf("{\"name\": \"%s\", \"peer\": \"%s\", \"ratio\": %.3f, \"%s\": {", row->name, heads[base],
	       ratio, row->unit);
	for (int i = 0; i < count; i++) {
		fprintf(stderr, " %s: %-7.3g", heads[i], row->values[i]);
		printf("%s\"%s\": %.4g", i ? ", " : "", heads[i], row->values[i]);
	}
	fprintf(stderr, " %s\n", row->unit);
	puts("}}");
}

int main(int argc, char **argv)
{
	static const char * const workers[] = { "2", "4", "8", "16", "32", "64", "128", "256" };
	static const char * const sizes[] = { "100000", "1000000", "10000000" };
	static const struct scale_row blank[ROWS] = {
		{ "scale.atomics", "contended_per_task", {} }, { "scale.steals", "tries_per_task", {} },
		{ "scale.wakes", "wakes_per_task", {} }, { "scale.search", "loads_per_search", {} },
		{ "scale.time", "ns_per_task", {} }, { "scale.memory", "bytes_per_task", {} },
	};
	const char *prefix = argc > 1 ? argv[1] : "";

	if (strncmp(prefix, "scale.", min(strlen(prefix), strlen("scale."))))
		return 0;
	rows = mmap(NULL, sizeof(blank), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	memcpy(rows, blank, sizeof(blank));
	for (int i = 0; i < COLUMNS; i++) {
		apart(count_under_load, i, atoi(workers[i]));
		apart(count_search, i, atoi(workers[i]));
	}
	for (int i = 0; i < 3; i++)
		apart(measure_size, i, atoi(sizes[i]));
	for (int i = 0; i < ROWS; i++) {
		if (!strncmp(rows[i].name, prefix, strlen(prefix)))
			report(&rows[i], i < TIME ? workers : sizes, i < TIME ? 3 : 0, i < TIME ? COLUMNS : 3);
	}
}
