/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_STRAND_H
#define _WSX_STRAND_H

#include <linux/atomic.h>
#include <wsx/executor.h>

/* Runs its tasks one at a time, in order, on any CPU. The fields are private. */
struct wsx_strand {
	struct wsx_task runner;
	struct wsx_executor *ex;
	atomic_t unfinished;
	struct llist_head arrivals;
	struct llist_node *ordered;
};

void wsx_strand_init(struct wsx_strand *strand, struct wsx_executor *ex);
void wsx_strand_spawn(struct wsx_strand *strand, struct wsx_task *task);

#endif /* _WSX_STRAND_H */
