/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workqueue layer.
 *
 * A module's workqueue pointer is a real one, of the same flags, and wsx keeps a
 * wsx_wq beside it. Items wait on the lists of its pools, from which they can be
 * cancelled, and a pool spawns a runner while it has any that may start. A
 * second real queue runs a helper where wsx has no P, or cannot get a thread.
 *
 * An item's data word has the kernel's format for one that is on no queue, with
 * a pool number that the kernel never gives out:
 *
 *   idle, or running    the pool in which it last started
 *   PENDING             owned by a timer, or by a caller with interrupts off
 *   PENDING | QUEUED    on that pool's list; changes only under the pool's lock
 */
#ifndef _WSX_WQ_WQ_H
#define _WSX_WQ_WQ_H

#include <linux/completion.h>
#include <linux/hashtable.h>
#include <linux/semaphore.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <wsx/executor.h>

#include "host/race.h"

/* The kernel reads this bit only in items that are on its own lists. */
#define WSX_WORK_QUEUED		((unsigned long)WORK_STRUCT_INACTIVE)
#define WSX_WQ_NAME_LEN		32
#define WSX_FIRST_POOL		(WORK_OFFQ_POOL_NONE / 2)

struct wsx_runner {
	struct wsx_task task;
	struct wsx_pool *pool;
	bool queued;
};

/* A thread that waits for an item, or for all that came before a marker. */
struct wsx_flush {
	struct list_head node;
	struct work_struct *work;	/* or NULL */
	work_func_t fn;			/* its function */
	struct work_struct marker;	/* has none */
	bool counting;			/* what it waits for has started */
	unsigned int running;		/* then how many such calls have yet to end */
	unsigned long epoch;		/* and the one that its marker ended */
	struct completion done;
};

/* One CPU's part of a per-CPU queue, or all of any other. @lock protects what can change. */
struct wsx_pool {
	raw_spinlock_t lock;
	struct list_head items;		/* and the markers of flushes, which are never first */
	unsigned int nr_items;
	unsigned int nr_running;
	unsigned int max_active;
	unsigned long started;		/* counts the calls */
	unsigned long epoch;		/* of the first item; each marker starts another */
	struct list_head flushes;
	struct wsx_flush reserve;	/* for whoever has the queue's @reserve */

	struct wsx_wq *wq;
	int cpu;			/* or WORK_CPU_UNBOUND */
	u32 id;

	struct wsx_runner runners[2];	/* a per-CPU pool needs only one */
	struct wsx_helper *helper;
	bool helper_queued;
	bool stranded;			/* a runner is overdue, so the helper works */
	unsigned long mayday_mark;
	struct timer_list mayday;
	DECLARE_HASHTABLE(calls, 4);
	struct rcu_head rcu;
};

struct wsx_wq {
	struct hlist_node node;
	struct rcu_head rcu;
	struct workqueue_struct *real;
	struct workqueue_struct *helpers;	/* apart, since a flush must not wait for one */
	struct wsx_executor *ex;
	unsigned int flags;
	unsigned int nr_pools;
	struct semaphore reserve;
	struct lock_class_key key, helper_key;
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;
#endif
	char name[WSX_WQ_NAME_LEN + 8];
	struct wsx_pool *pools[];	/* by CPU, if there are several */
};

static __always_inline unsigned long wsx_work_data(struct work_struct *work)
{
	return atomic_long_read(&work->data);
}

/* The caller owns PENDING. */
static __always_inline void wsx_set_work_data(struct work_struct *work, u32 pool,
					      unsigned long bits)
{
	atomic_long_set(&work->data,
			(unsigned long)pool << WORK_OFFQ_POOL_SHIFT | bits | work_static(work));
}

/* Whether the item was last on a pool of wsx's. */
static __always_inline bool wsx_is_ours(unsigned long data)
{
	unsigned long pool = data >> WORK_OFFQ_POOL_SHIFT;

	return !(data & WORK_STRUCT_PWQ) && pool >= WSX_FIRST_POOL && pool < WORK_OFFQ_POOL_NONE;
}

/* Whether it was last on one of the kernel's. One that is on its lists may give either answer. */
static __always_inline bool wsx_is_kernels(unsigned long data)
{
	return data >> WORK_OFFQ_POOL_SHIFT < WSX_FIRST_POOL;
}

/* queue.c. Interrupts are off, or RCU is held, for as long as the result is used. */
extern struct hlist_head wsx_wqs[64];
extern struct xarray wsx_pools;

static __always_inline struct wsx_wq *wsx_wq_find(const struct workqueue_struct *real)
{
	struct wsx_wq *wq;

	hash_for_each_possible_rcu_notrace(wsx_wqs, wq, node, (unsigned long)real) {
		if (wq->real == real)
			return wq;
	}
	return NULL;
}

struct wsx_pool *wsx_last_pool(unsigned long data);
void wsx_workqueues_exit(void);

/* pool.c. All but the first two are under the pool's lock. */
struct wsx_pool *wsx_pool_alloc(struct wsx_wq *wq, int cpu, unsigned int max_active);
void wsx_pool_free(struct wsx_pool *pool);
void wsx_pool_kick(struct wsx_pool *pool);
void wsx_pool_add(struct wsx_pool *pool, struct work_struct *work);
void wsx_pool_remove(struct wsx_pool *pool, struct work_struct *work);
bool wsx_pool_runs(struct wsx_pool *pool, const struct work_struct *work);

/* These return whether there is anything to wait for; the first completes @flush if not. */
bool wsx_pool_flush_all(struct wsx_pool *pool, struct wsx_flush *flush);
bool wsx_pool_flush_item(struct wsx_pool *pool, struct wsx_flush *flush, struct work_struct *work);

/* What <wsx/workqueue.h> puts in place of the kernel's calls. */
__printf(1, 4) struct workqueue_struct *wsx_alloc_workqueue(const char *format, unsigned int flags,
							    int max_active, ...);
extern typeof(destroy_workqueue) wsx_destroy_workqueue;
extern typeof(drain_workqueue) wsx_drain_workqueue;
extern typeof(__flush_workqueue) wsx_flush_workqueue;
extern typeof(workqueue_set_max_active) wsx_workqueue_set_max_active;
extern typeof(queue_work_on) wsx_queue_work_on;
extern typeof(queue_work_node) wsx_queue_work_node;
extern typeof(queue_delayed_work_on) wsx_queue_delayed_work_on;
extern typeof(mod_delayed_work_on) wsx_mod_delayed_work_on;
extern typeof(flush_work) wsx_flush_work;
extern typeof(flush_delayed_work) wsx_flush_delayed_work;
extern typeof(work_busy) wsx_work_busy;
extern typeof(cancel_work) wsx_cancel_work;
extern typeof(cancel_work_sync) wsx_cancel_work_sync;
extern typeof(cancel_delayed_work) wsx_cancel_delayed_work;
extern typeof(cancel_delayed_work_sync) wsx_cancel_delayed_work_sync;
extern typeof(disable_work) wsx_disable_work;
extern typeof(disable_work_sync) wsx_disable_work_sync;
extern typeof(disable_delayed_work) wsx_disable_delayed_work;
extern typeof(disable_delayed_work_sync) wsx_disable_delayed_work_sync;
extern typeof(enable_work) wsx_enable_work;
extern typeof(enable_delayed_work) wsx_enable_delayed_work;

#endif /* _WSX_WQ_WQ_H */
