// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for a number of completions, with one wake-up and not one for each. */

#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "ring/ring.h"

void wsx_tally_init(struct wsx_tally *tally)
{
	tally->count = 0;
	tally->waited = false;
	init_waitqueue_head(&tally->wait);
}

/* Returns 0 at @target, an error if the rings have closed, or 1 having asked for a wake-up. */
static int wsx_tally_watch(struct wsx_ring *ring, struct wsx_tally *tally, u32 target)
{
	int ret = 1;

	spin_lock(&ring->lock);
	if (wsx_tally_reached(tally, target)) {
		ret = 0;
	} else if (ring->closing && tally == &ring->mapped.posted) {
		ret = -ESHUTDOWN;
	} else {
		if (!tally->waited || (s32)(target - tally->wake_at) < 0)
			tally->wake_at = target;
		tally->waited = true;
	}
	spin_unlock(&ring->lock);
	return ret;
}

/*
 * Sleeps until @tally counts @target, or until @deadline unless that is
 * KTIME_MAX. Interruptibly, so that the owner can be stopped and frozen.
 */
int wsx_tally_wait(struct wsx_ring *ring, struct wsx_tally *tally, u32 target, ktime_t deadline)
{
	bool late = false;
	DEFINE_WAIT(wait);
	int ret;

	if (wsx_tally_reached(tally, target))
		return 0;
	for (;;) {
		prepare_to_wait(&tally->wait, &wait, TASK_INTERRUPTIBLE);
		ret = wsx_tally_watch(ring, tally, target);
		if (ret <= 0)
			break;
		ret = late ? -ETIME : -ERESTARTSYS;
		if (late || signal_pending(current))
			break;
		late = !schedule_hrtimeout_range(deadline == KTIME_MAX ? NULL : &deadline,
						 current->timer_slack_ns, HRTIMER_MODE_ABS);
		if (wsx_tally_reached(tally, target)) {
			ret = 0;
			break;
		}
	}
	finish_wait(&tally->wait, &wait);
	return ret;
}
