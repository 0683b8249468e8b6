/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_HOST_OWNED_H
#define _WSX_HOST_OWNED_H

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/swait.h>
#include <linux/workqueue.h>

struct wsx_owned;

/**
 * struct wsx_owned_ops - what the executor tells its user
 * @killed: called by each worker that dies with its process. The worker then
 *	runs what tasks there are, until wsx_owned_stop()
 * @stopped: all workers have heeded wsx_owned_stop(); must not sleep
 */
struct wsx_owned_ops {
	void (*killed)(struct wsx_owned *owned);
	void (*stopped)(struct wsx_owned *owned);
};

/**
 * struct wsx_owned - an executor whose workers are threads of a process
 * @ex: the executor; it has no P until wsx_owned_grow()
 * @owner: the thread whose CPU mask the workers keep to
 * @ops: its user's
 * @user: likewise
 * @lock: for adding threads, and for the next three, which are also read without it
 * @cpus: the owner's mask when the Ps were last chosen
 * @max_workers: how many Ps may be in service
 * @nr_serving: how many are, within that mask
 * @starter: a thread of the process that clones its spares, or NULL
 * @starter_wait: where it sleeps
 * @starter_left: whether it has heeded the stop, or died
 * @stopping: whether wsx_owned_stop() has been called
 * @reaper: frees the threads of spares that have expired
 * @working: the threads that have not left, and one until the stop
 * @retry_at: no attempt to add a worker before these jiffies, if not zero
 */
struct wsx_owned {
	struct wsx_executor *ex;
	struct task_struct *owner;
	const struct wsx_owned_ops *ops;
	void *user;
	struct mutex lock;	/* see above */
	cpumask_var_t cpus;
	unsigned int max_workers;
	unsigned int nr_serving;
	struct vhost_task *starter;
	struct swait_queue_head starter_wait;
	bool starter_left;
	bool stopping;
	struct work_struct reaper;
	refcount_t working;
	unsigned long retry_at;
};

int wsx_owned_init(struct wsx_owned *owned, unsigned int flags, const struct wsx_owned_ops *ops,
		   void *user);
int wsx_owned_grow(struct wsx_owned *owned, unsigned int wanted);
int wsx_owned_reserve(struct wsx_owned *owned, unsigned int cpu);
void wsx_owned_limit(struct wsx_owned *owned, unsigned int max_workers);
void wsx_owned_allow_spares(struct wsx_owned *owned);
void wsx_owned_stop(struct wsx_owned *owned);
void wsx_owned_destroy(struct wsx_owned *owned);

#endif /* _WSX_HOST_OWNED_H */
