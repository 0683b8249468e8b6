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
#define WSX_LOOK_NS	100
#define WSX_RELAX_NS	2000
#define WSX_FREE_MISSES	4
#define WSX_MAX_MISSES	14U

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

/* @woke says that no worker was spinning, so that spinning has saved nothing yet. */
void wsx_pace_spin(struct wsx_pace *pace, struct wsx_tally *tally, u32 target, bool woke)
{
	u64 start = sched_clock(), now = start, relax = start, look, pause;
	bool missed = woke;

	while (!wsx_tally_reached(tally, target)) {
		if (now - relax > WSX_RELAX_NS) {
			if (need_resched() || now - start > WSX_SPIN_NS) {
				missed = true;
				break;
			}
			cpu_relax();
			relax = now;
		}
		/* Each look takes the tally's cache line from the worker. */
		pause = clamp((s32)(target - READ_ONCE(tally->count)), 1, 32) * WSX_LOOK_NS;
		for (look = now; now - look < pause; )
			now = sched_clock();
	}
	/* Each miss in a row doubles the rest. The first few get a worker spinning. */
	pace->misses = missed ? min(pace->misses + 1, WSX_MAX_MISSES) : pace->misses / 2;
	if (missed)
		pace->rest = (1U << pace->misses) >> WSX_FREE_MISSES;
}
