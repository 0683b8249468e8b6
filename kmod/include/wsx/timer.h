/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_TIMER_H
#define _WSX_TIMER_H

#include <linux/list.h>
#include <linux/timerqueue.h>
#include <wsx/executor.h>

/* A task that is spawned after a delay. Embed it in your own struct. The fields are private. */
struct wsx_timer {
	void (*fn)(struct wsx_timer *timer);
	struct wsx_lane *lane;
	struct wsx_timer_base *base;
	struct timerqueue_node near;
	struct list_head node;	/* while it is far or due */
	u8 state;
	unsigned int cancelling;
};

void wsx_timer_init(struct wsx_timer *timer, struct wsx_executor *ex,
		    void (*fn)(struct wsx_timer *));
bool wsx_timer_start(struct wsx_timer *timer, u64 delay_ns);
bool wsx_timer_cancel(struct wsx_timer *timer);
bool wsx_timer_cancel_sync(struct wsx_timer *timer);

#endif /* _WSX_TIMER_H */
