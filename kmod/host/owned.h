/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_HOST_OWNED_H
#define _WSX_HOST_OWNED_H

#include <linux/list.h>
#include <linux/wait.h>

/**
 * struct wsx_owned - an executor whose workers are threads of a process
 * @ex: the executor; it has no P until wsx_owned_grow()
 * @owner: the thread whose CPU mask the workers keep to
 * @killed: called by each worker that dies with its process; once it returns,
 *	only tasks may spawn, and they must not touch the process
 * @workers: every worker started
 * @left: woken as each worker leaves its P
 * @retry_at: no attempt to add a worker before these jiffies, if not zero
 */
struct wsx_owned {
	struct wsx_executor *ex;
	struct task_struct *owner;
	void (*killed)(struct wsx_owned *owned);
	struct list_head workers;
	wait_queue_head_t left;
	unsigned long retry_at;
};

int wsx_owned_init(struct wsx_owned *owned, unsigned int flags,
		   void (*killed)(struct wsx_owned *));
int wsx_owned_grow(struct wsx_owned *owned, unsigned int wanted);
void wsx_owned_destroy(struct wsx_owned *owned);

#endif /* _WSX_HOST_OWNED_H */
