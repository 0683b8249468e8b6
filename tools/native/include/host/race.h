/* SPDX-License-Identifier: GPL-2.0-only */
/* kmod/host/race.h, on pthreads. Under ThreadSanitizer a race point is a chance to be preempted. */
#ifndef WSX_NATIVE_RACE_H
#define WSX_NATIVE_RACE_H

#include <sched.h>

static inline void wsx_race_point(void)
{
#ifdef __SANITIZE_THREAD__
	static _Thread_local unsigned int visits;

	if (++visits % 509 == 0)
		sched_yield();
#endif
}

#endif
