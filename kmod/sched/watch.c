// SPDX-License-Identifier: GPL-2.0-only
/*
 * A watch fetches a thief for work that was put down without a wake-up, in the
 * hope that its own thread would come back for it at once, if that has not.
 */

#include <linux/minmax.h>

#include "sched/sched.h"

/* The period starts short, and doubles. */
#define WSX_WATCH_MIN_NS	50000U
#define WSX_WATCH_MAX_NS	1000000U
/* While no P is idle, there is no thief to fetch. */
#define WSX_WATCH_BUSY_NS	4000000U

static void wsx_watch_set(struct wsx_watch *watch, unsigned long mark, u32 ns)
{
	WRITE_ONCE(watch->mark, mark);
	WRITE_ONCE(watch->ns, ns);
	wsx_alarm_set(&watch->alarm, ns);
}

/* @mark is a number that changes whenever the thread does come back. */
void wsx_watch_start(struct wsx_watch *watch, unsigned long mark)
{
	wsx_watch_set(watch, mark, WSX_WATCH_MIN_NS);
}

/* From the watch's alarm. */
void wsx_watch_again(struct wsx_watch *watch, struct wsx_p *p, bool has_work, unsigned long mark)
{
	u32 longest = atomic_read(&p->ex->nr_idle) > 0 ? WSX_WATCH_MAX_NS : WSX_WATCH_BUSY_NS;

	if (has_work && mark == READ_ONCE(watch->mark)) {
		wsx_stock(p);
		if (wsx_should_wake(p->ex))
			wsx_wake(p->ex, p, WSX_WAKE_FAR);
	}
	wsx_watch_set(watch, mark, min(2 * READ_ONCE(watch->ns), longest));
}
