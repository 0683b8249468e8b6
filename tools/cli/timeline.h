/* SPDX-License-Identifier: GPL-2.0-only */
/* What wsx trace recorded. Times are nanoseconds from the first event. */
#ifndef WSX_CLI_TIMELINE_H
#define WSX_CLI_TIMELINE_H

#include <stdio.h>

#include "snapshot.h"

/* One P. */
struct lane {
	unsigned int executor, cpu;
	unsigned int open;	/* 1 more than the index of its unfinished slice, or 0 */
	unsigned int number;	/* that task's */
};

/* A task, from its start until it ended or lost its P. */
struct slice {
	uint64_t start, end;
	unsigned int lane;
	bool handed_off;
	const char *function;	/* equal names are one pointer */
};

struct steal {
	uint64_t at;
	unsigned int thief, victim, tasks;
};

struct timeline {
	struct snapshot executors;
	struct lane *lanes;
	struct slice *slices;
	struct steal *steals;
	unsigned int nr_lanes, nr_slices, nr_steals;
	void *lane_keys;	/* a tsearch() tree */
	uint64_t origin, end;
	unsigned long long dropped;
};

/* timeline.c: adds a line of tracefs's text; and ends the tasks that are still running. */
void timeline_add(struct timeline *timeline, char *line);
void timeline_finish(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
const char *lane_title(const struct timeline *timeline, const struct lane *lane);

void write_chrome(FILE *out, const struct timeline *timeline);	/* chrome.c */
void write_svg(FILE *out, const struct timeline *timeline);	/* svg.c */

#endif
