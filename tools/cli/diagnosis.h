/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_DIAGNOSIS_H
#define WSX_CLI_DIAGNOSIS_H

#include "snapshot.h"

/* What one executor showed between one snapshot and the next, all through a watch. */
struct chart {
	unsigned int id;
	unsigned int active;		/* intervals in which it had any work */
	unsigned int starved;		/* with a backlog, and yet a P idle */
	unsigned int saturated;		/* with a backlog, and none idle */
	unsigned int growing;		/* of those, in which the backlog grew */
	unsigned int swamped;		/* or would have taken seconds */
	unsigned int stuck, most_stuck;	/* in a row, with a P in one task and others waiting */
	__u64 stuck_cpu, stuck_threads;
	char stuck_function[FUNCTION_SIZE];
	__u64 most_waiting, most_variance;
	__u64 worst_len, worst_cpu;	/* the longest queue while it was starved */
	bool worst_is_pinned;
	int quota, ps;			/* when it had more Ps than its quota */
	char long_function[FUNCTION_SIZE], sleep_function[FUNCTION_SIZE];
};

/* @before is NULL if the executor is new. */
void chart_add(struct chart *chart, const struct executor *now, const struct executor *before,
	       double seconds);
/* Prints each finding, and returns how many. @total is for the @seconds of the watch. */
int diagnose(const struct chart *chart, const struct executor *executor,
	     const struct wsx_counters *total, double seconds);

#endif
