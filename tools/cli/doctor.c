// SPDX-License-Identifier: GPL-2.0-only
/* wsx doctor: takes snapshots for a while, and has each executor diagnosed. */

#include <stdio.h>
#include <stdlib.h>

#include "child.h"
#include "commands.h"
#include "diagnosis.h"
#include "options.h"
#include "progress.h"
#include "text.h"

#define INTERVAL_S	0.1
#define EXIT_FINDINGS	2

static const char usage[] =
	"Usage: wsx doctor [-t SECONDS | -- COMMAND [ARG]...]\n"
	"Watches every executor, and names what holds its tasks up and the remedy.\n"
	"Needs root.\n"
	"\n"
	"  -t, --time=SECONDS  how long to watch, if there is no COMMAND (3)\n"
	"\n"
	"The exit status is 2 if it found something, or else 1 if COMMAND failed.\n";

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "time", required_argument, NULL, 't' },
	{}
};

/* By id. An executor that ends keeps its last figures here, even if the kernel does not. */
static struct patient {
	struct chart chart;
	struct executor executor;
	struct wsx_counters total;
} *patients;
static unsigned int nr_patients;

static int by_id(const void *a, const void *b)
{
	return ((const struct patient *)a)->chart.id - ((const struct patient *)b)->chart.id;
}

static void examine(const struct snapshot *now, const struct snapshot *last,
		    const struct snapshot *first)
{
	unsigned int known = nr_patients;

	for (const struct executor *e = now->executors; e < now->executors + now->count; e++) {
		struct patient key = { .chart.id = e->id };
		struct patient *patient = known ? bsearch(&key, patients, known, sizeof(key), by_id) : NULL;

		if (!patient) {
			patient = APPEND(patients, nr_patients);
			patient->chart.id = e->id;
		}
		chart_add(&patient->chart, e, snapshot_find(last, e->id), now->seconds - last->seconds);
		patient->total = executor_since(e, snapshot_find(first, e->id));
		/* A process that has gone has no number. */
		key.executor.pid = patient->executor.pid;
		patient->executor = *e;
		patient->executor.pid = e->pid ?: key.executor.pid;
	}
	if (nr_patients > known)
		qsort(patients, nr_patients, sizeof(*patients), by_id);
}

/* Returns for how long. */
static double watch(char **command, double seconds)
{
	struct snapshot first, last, now;
	bool over;

	progress_start();
	snapshot_take(&first);
	snapshot_take(&last);
	child_start(command);
	do {
		over = child_wait(INTERVAL_S) || (!*command && progress_seconds() >= seconds);
		snapshot_take(&now);
		examine(&now, &last, &first);
		snapshot_free(&last);
		last = now;
	} while (!over);
	seconds = last.seconds - first.seconds;
	snapshot_free(&first);
	snapshot_free(&last);
	return seconds;
}

int doctor_main(int argc, char **argv)
{
	unsigned long long tasks = 0;
	double seconds = 0;
	int findings = 0;

	while (next_option(argc, argv, "+:ht:", long_options, usage) != -1)
		seconds = parse_seconds(optarg);
	if (seconds && optind < argc)
		die("give -t or a command, and not both");
	seconds = watch(argv + optind, seconds ?: 3);

	for (struct patient *p = patients; p < patients + nr_patients; p++) {
		findings += diagnose(&p->chart, &p->executor, &p->total, seconds);
		tasks += p->total.tasks;
	}
	if (!findings && tasks)
		printf("Nothing is wrong: %llu tasks ran in %.1f s.\n", tasks, seconds);
	else if (!findings)
		printf("No task ran in %.1f s, so there is nothing to judge.\n", seconds);
	if (child_status())
		complain("the command ended with status %d", child_status());
	return findings ? EXIT_FINDINGS : !!child_status();
}
