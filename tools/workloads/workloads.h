/* SPDX-License-Identifier: GPL-2.0-only */
/* Fork-join programs with published answers, for tests and benchmarks, in the kernel or not. */
#ifndef WSX_WORKLOADS_H
#define WSX_WORKLOADS_H

#include <wsx/parallel.h>

#include "uts_tree.h"

/* Each returns its answer, or a negative errno. */
s64 run_fib(struct wsx_executor *ex, unsigned int n);
/* @leaves is a power of ten. */
s64 run_skynet(struct wsx_executor *ex, unsigned int leaves);
s64 run_queens(struct wsx_executor *ex, unsigned int n);

struct uts_search {
	enum uts_tree tree;
	bool count_live;	/* at the price of a shared counter */
	unsigned int depth;
	atomic_t live, peak_live;
};

/* In continuation form. Returns the number of nodes. */
s64 run_uts(struct wsx_executor *ex, struct uts_search *search);

/* With joins, so T3 needs megabytes of stack. */
s64 run_uts_joined(struct wsx_executor *ex, enum uts_tree tree);

#endif
