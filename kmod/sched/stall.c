// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stall watchdog. A task holds up a queue for long only if no spare takes
 * its P, so the alarm is set when a call for one finds none, and stops as soon
 * as the P has moved on.
 */

#include "sched/sched.h"

/* The first of @p's queues that has a task waiting, or NULL. */
static const char *wsx_held_up(struct wsx_p *p)
{
	static const char * const names[WSX_NR_SHARED] = {
		[WSX_GLOBAL]	= "the global queue",
		[WSX_POLLED]	= "the poller",
		[WSX_WOKEN]	= "the woken waiters",
	};
	unsigned int i;

	if (wsx_has_pinned(p))
		return "its pinned tasks";
	if (!wsx_queue_empty(&p->queue) || READ_ONCE(p->next))
		return "its local queue";
	if (!wsx_fifo_empty(&p->inbox.fifo))
		return "its inbox";
	for (i = 0; i < WSX_NR_SHARED; i++) {
		if (!wsx_fifo_empty(&p->ex->shared[i].fifo))
			return names[i];
	}
	return NULL;
}

/* @p's worker is stuck, and no spare was there to call. Any context. */
void wsx_watch_stall(struct wsx_p *p)
{
	unsigned long task = wsx_started(p);

	if (wsx_host_stall_ns() && xchg(&p->stalled_task, task) != task)
		wsx_alarm_set(&p->stall_alarm, wsx_host_stall_ns());
}

void wsx_stall_alarm(struct wsx_alarm *alarm)
{
	struct wsx_p *p = container_of(alarm, struct wsx_p, stall_alarm);
	struct wsx_worker *w = wsx_p_worker(p);
	const char *queue = wsx_held_up(p);

	if (READ_ONCE(p->stalled_task) != wsx_started(p) || !(READ_ONCE(w->turn) & 1) ||
	    !wsx_host_stall_ns())
		return;
	if (!queue) {
		wsx_alarm_set(alarm, wsx_host_stall_ns());
		return;
	}
	wsx_count(p, stalls, 1);
	wsx_host_report_stall(w, queue);
}
