/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks of <wsx/sync.h>, strands and pinning, for both KUnit and ThreadSanitizer. */
#ifndef _WSX_WORKLOADS_LOCKS_H
#define _WSX_WORKLOADS_LOCKS_H

#include <wsx/executor.h>

struct lock_check {
	const char *name;
	void (*run)(void);
};

#define NR_LOCK_CHECKS 13
extern const struct lock_check lock_checks[NR_LOCK_CHECKS];

/* @turns sizes the stress. Returns 0, or the line of locks.c that failed. */
int run_lock_check(const struct lock_check *check, struct wsx_executor *ex, unsigned int turns);

#endif
