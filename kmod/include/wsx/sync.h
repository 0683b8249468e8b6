/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Locks that park a task, and not its worker.
 *
 * A call named *_or_park() either succeeds at once, or parks the waiter, whose
 * task then runs once, when the call has succeeded. That may be before the call
 * returns, so the caller must leave the waiter alone. The same name without the
 * suffix puts a thread to sleep.
 *
 * An object must outlive every call on it. Its fields are private.
 */
#ifndef _WSX_SYNC_H
#define _WSX_SYNC_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <wsx/executor.h>

/**
 * struct wsx_waiter - a task that can park
 * @task: what runs after a wait. While it is not parked, it is an ordinary task
 * @item: what a channel gave it
 * @err: after a call on a channel, 0 or -EPIPE
 */
struct wsx_waiter {
	struct wsx_task task;
	void *item;
	int err;
	/* private: */
	bool exclusive;
	bool granted;
	struct wsx_executor *ex;
	struct list_head node;
	u64 place;
	void (*resume)(struct wsx_task *task);
	struct wsx_mutex *mutex;
	struct wsx_cond *cond;
	bool (*ready)(void *arg);
	void *arg;
};

struct wsx_waiters {
	raw_spinlock_t lock;
	struct list_head list;
};

struct wsx_mutex {
	atomic_t state;
	u64 overdue_at;
	u64 unlocked_at;
	struct wsx_waiters waiters;
};

struct wsx_rwlock {
	atomic_t state;
	struct wsx_waiters waiters;
};

struct wsx_cond {
	unsigned long signals;
	struct wsx_waiters waiters;
};

struct wsx_semaphore {
	unsigned long count;
	struct wsx_waiters waiters;
};

struct wsx_channel {
	struct wsx_waiter *lone;
	void **slots;
	unsigned int capacity;
	unsigned int first;
	unsigned int len;
	bool closed;
	struct wsx_waiters waiters;
};

void wsx_waiter_init(struct wsx_waiter *waiter, struct wsx_executor *ex,
		     void (*fn)(struct wsx_task *));

void wsx_mutex_init(struct wsx_mutex *mutex);
__must_check bool wsx_mutex_trylock(struct wsx_mutex *mutex);
__must_check bool wsx_mutex_lock_or_park(struct wsx_mutex *mutex, struct wsx_waiter *waiter);
void wsx_mutex_lock(struct wsx_mutex *mutex);
void wsx_mutex_unlock(struct wsx_mutex *mutex);

void wsx_rwlock_init(struct wsx_rwlock *lock);
__must_check bool wsx_read_lock_or_park(struct wsx_rwlock *lock, struct wsx_waiter *waiter);
__must_check bool wsx_write_lock_or_park(struct wsx_rwlock *lock, struct wsx_waiter *waiter);
void wsx_read_lock(struct wsx_rwlock *lock);
void wsx_write_lock(struct wsx_rwlock *lock);
void wsx_rwlock_unlock(struct wsx_rwlock *lock);

void wsx_cond_init(struct wsx_cond *cond);
__must_check bool wsx_cond_wait_or_park(struct wsx_cond *cond, struct wsx_mutex *mutex,
					bool (*ready)(void *arg), void *arg,
					struct wsx_waiter *waiter);
__must_check int wsx_cond_wait(struct wsx_cond *cond, struct wsx_mutex *mutex,
			       bool (*ready)(void *arg), void *arg);
void wsx_cond_signal(struct wsx_cond *cond);
void wsx_cond_broadcast(struct wsx_cond *cond);

void wsx_semaphore_init(struct wsx_semaphore *sem, unsigned long count);
__must_check bool wsx_semaphore_trydown(struct wsx_semaphore *sem);
__must_check bool wsx_semaphore_down_or_park(struct wsx_semaphore *sem, struct wsx_waiter *waiter);
__must_check int wsx_semaphore_down(struct wsx_semaphore *sem);
void wsx_semaphore_up(struct wsx_semaphore *sem);

void wsx_channel_init(struct wsx_channel *channel, void **slots, unsigned int capacity);
__must_check int wsx_channel_try_send(struct wsx_channel *channel, void *item);
__must_check int wsx_channel_try_recv(struct wsx_channel *channel, void **item);
__must_check int wsx_channel_send_or_park(struct wsx_channel *channel, void *item,
					  struct wsx_waiter *waiter);
__must_check int wsx_channel_recv_or_park(struct wsx_channel *channel, struct wsx_waiter *waiter);
__must_check int wsx_channel_send(struct wsx_channel *channel, void *item);
__must_check int wsx_channel_recv(struct wsx_channel *channel, void **item);
void wsx_channel_close(struct wsx_channel *channel);

#endif /* _WSX_SYNC_H */
