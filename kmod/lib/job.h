/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_LIB_JOB_H
#define _WSX_LIB_JOB_H

#include <wsx/parallel.h>

#include "sched/sched.h"

/*
 * What a job's @parent holds, unless it is the address of the job that spawned
 * it. A fork's starts at 0, and its joiner may put a completion there.
 */
#define WSX_PARENT_WAITER	1UL	/* a flag on the completion's address */
#define WSX_PARENT_DONE		2UL
#define WSX_PARENT_GROUP	4UL

/* About what it costs to sleep and be woken from another CPU. */
#define WSX_JOIN_SPIN_NS	30000

/* Whether a waiter that began to spin at @start should go on. */
static inline bool wsx_keep_spinning(u64 start)
{
	return wsx_pause(500) - start < WSX_JOIN_SPIN_NS && !need_resched();
}

static inline bool wsx_stack_has_room(void)
{
	return (unsigned long)__builtin_frame_address(0) >= wsx_host_stack_floor();
}

void wsx_job_task(struct wsx_task *task);
const void *wsx_job_run(struct wsx_group *group, struct wsx_job *job);
void wsx_group_put(struct wsx_group *group);

/* wsx_job_run() for a waiter, whose task then goes on under its own name. */
static __always_inline void wsx_job_help(struct wsx_group *group, struct wsx_job *job)
{
	const void *name = wsx_job_run(group, job);

	if (name)
		wsx_name_task(group->unstarted.ex, name);
}

#endif /* _WSX_LIB_JOB_H */
