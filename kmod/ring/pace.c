// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a caller's tasks run while it waits for them.
 *
 * Usually on its own CPU: it sleeps, and that CPU's worker takes over. But
 * when calls follow each other closely, two context switches a call cost more
 * than the work. Then the caller keeps its CPU and spins, and a worker spins
 * for it on another. If that fails often, as on a busy machine, it stops.
 */

#include <linux/sched/clock.h>

#include "ring/ring.h"
#include "sched/sched.h"

#define WSX_BRISK_NS	200000
#define WSX_SPIN_NS	100000
/* At the tally, for each look at the clock. */
#define WSX_LOOKS	256
/* After a rest the worker is asleep, and it takes a few calls to get it spinning. */
#define WSX_FREE_MISSES	4
#define WSX_MAX_RESTS	10U

/* Whether a caller that is about to submit and wait should try to spin. */
bool wsx_pace_is_brisk(struct wsx_pace *pace)
{
	u64 last = pace->last_ns;

	if (pace->rest) {
		pace->rest--;
		return false;
	}
	pace->last_ns = sched_clock();
	return pace->last_ns - last < WSX_BRISK_NS && current->nr_cpus_allowed > 1;
}

static bool wsx_spin_for(struct wsx_tally *tally, u32 target)
{
	u64 start = sched_clock(), now = start;
	unsigned int looks;

	for (looks = 1; !wsx_tally_reached(tally, target); looks++) {
		if (looks % WSX_LOOKS)
			continue;
		now = wsx_spin_clock(now);
		if (need_resched() || now - start > WSX_SPIN_NS)
			return false;
	}
	return true;
}

/* @woke says that no worker was spinning, so that spinning has saved nothing yet. */
void wsx_pace_spin(struct wsx_pace *pace, struct wsx_tally *tally, u32 target, bool woke)
{
	if (wsx_spin_for(tally, target) && !woke) {
		pace->misses = 0;
		pace->rests /= 2;
	} else if (++pace->misses == WSX_FREE_MISSES) {
		pace->misses = 0;
		pace->rests = min(pace->rests + 1, WSX_MAX_RESTS);
		pace->rest = WSX_FREE_MISSES << pace->rests;
	}
}
