/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_POLL_H
#define _WSX_POLL_H

#include <linux/hrtimer.h>
#include <linux/poll.h>
#include <wsx/executor.h>

#define WSX_NO_TIMEOUT U64_MAX

/* A place on one of a file's waitqueues. */
struct wsx_poll_entry {
	wait_queue_entry_t wait;
	wait_queue_head_t *head;
	struct wsx_poll *poll;
	struct wsx_poll_entry *next;
};

/**
 * struct wsx_poll - a task that can wait for a file
 * @task: what runs after a wait. While it is not parked, it is an ordinary task
 * @events: after a wait that succeeded, those that are ready; otherwise 0
 * @err: after a wait, 0, -ETIME or -ECANCELED
 */
struct wsx_poll {
	struct wsx_task task;
	__poll_t events;
	int err;
	/* private: */
	atomic_t state;
	__poll_t wanted;
	bool timed;
	struct wsx_executor *ex;
	void (*resume)(struct wsx_task *task);
	struct file *file;
	struct wsx_poll_entry entry;
	struct hrtimer timeout;
};

void wsx_poll_init(struct wsx_poll *poll, struct wsx_executor *ex, void (*fn)(struct wsx_task *));
__must_check int wsx_poll_or_park(struct wsx_poll *poll, struct file *file, __poll_t events,
				  u64 timeout_ns);
void wsx_poll_cancel(struct wsx_poll *poll);

#endif /* _WSX_POLL_H */
