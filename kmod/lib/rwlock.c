// SPDX-License-Identifier: GPL-2.0-only
/* The read-write lock. Nobody passes a waiter, so neither kind starves. */

#include "lib/waiter.h"

/* In place of the number of readers. */
#define WSX_WRITER (-1)

/**
 * wsx_rwlock_init - prepare a read-write lock
 * @lock: it has no owner. A reader must not take it twice, since a writer may wait between
 *
 * Context: Any context.
 */
void wsx_rwlock_init(struct wsx_rwlock *lock)
{
	lock->holders = 0;
	wsx_waiters_init(&lock->waiters);
}
EXPORT_SYMBOL_GPL(wsx_rwlock_init);

static bool wsx_rwlock_admit(struct wsx_rwlock *lock, bool exclusive)
{
	if (exclusive ? lock->holders : lock->holders == WSX_WRITER)
		return false;
	lock->holders = exclusive ? WSX_WRITER : lock->holders + 1;
	return true;
}

static bool wsx_rwlock_or_park(struct wsx_rwlock *lock, bool exclusive, struct wsx_waiter *waiter)
{
	unsigned long flags;
	bool locked;

	raw_spin_lock_irqsave(&lock->waiters.lock, flags);
	locked = list_empty(&lock->waiters.list) && wsx_rwlock_admit(lock, exclusive);
	if (!locked) {
		waiter->exclusive = exclusive;
		list_add_tail(&waiter->node, &lock->waiters.list);
	}
	raw_spin_unlock_irqrestore(&lock->waiters.lock, flags);
	return locked;
}

static void wsx_rwlock_or_sleep(struct wsx_rwlock *lock, bool exclusive)
{
	struct wsx_sleeper sleeper;

	might_sleep();
	if (!wsx_rwlock_or_park(lock, exclusive, wsx_sleeper_init(&sleeper)))
		wait_for_completion(&sleeper.woken);
}

/**
 * wsx_read_lock_or_park - share a lock with other readers, or park a task until it does
 * @lock: the lock
 * @waiter: the task
 *
 * Context: As wsx_spawn().
 * Return: True if the caller has the lock, or false if @waiter is parked.
 */
bool wsx_read_lock_or_park(struct wsx_rwlock *lock, struct wsx_waiter *waiter)
{
	return wsx_rwlock_or_park(lock, false, waiter);
}
EXPORT_SYMBOL_GPL(wsx_read_lock_or_park);

/**
 * wsx_write_lock_or_park - take a lock alone, or park a task until it has
 * @lock: the lock
 * @waiter: the task
 *
 * Context: As wsx_spawn().
 * Return: True if the caller has the lock, or false if @waiter is parked.
 */
bool wsx_write_lock_or_park(struct wsx_rwlock *lock, struct wsx_waiter *waiter)
{
	return wsx_rwlock_or_park(lock, true, waiter);
}
EXPORT_SYMBOL_GPL(wsx_write_lock_or_park);

/**
 * wsx_read_lock - sleep until the caller shares a lock with readers only
 * @lock: the lock
 *
 * Context: Process context; sleeps.
 */
void wsx_read_lock(struct wsx_rwlock *lock)
{
	wsx_rwlock_or_sleep(lock, false);
}
EXPORT_SYMBOL_GPL(wsx_read_lock);

/**
 * wsx_write_lock - sleep until the caller has a lock alone
 * @lock: the lock
 *
 * Context: Process context; sleeps.
 */
void wsx_write_lock(struct wsx_rwlock *lock)
{
	wsx_rwlock_or_sleep(lock, true);
}
EXPORT_SYMBOL_GPL(wsx_write_lock);

static struct wsx_waiter *wsx_admit_first(struct wsx_rwlock *lock)
{
	struct wsx_waiter *first = wsx_first_waiter(&lock->waiters);

	if (!first || !wsx_rwlock_admit(lock, first->exclusive))
		return NULL;
	return wsx_pop_waiter(&lock->waiters);
}

/**
 * wsx_rwlock_unlock - give up a read or a write lock
 * @lock: a lock that is held
 *
 * Context: As wsx_spawn().
 */
void wsx_rwlock_unlock(struct wsx_rwlock *lock)
{
	struct wsx_waiter *admitted;
	unsigned long flags;
	bool more;

	raw_spin_lock_irqsave(&lock->waiters.lock, flags);
	WARN_ON_ONCE(!lock->holders);
	lock->holders = lock->holders > 0 ? lock->holders - 1 : 0;
	/* One at a time, so that interrupts stay off only briefly however many readers wait. */
	for (;;) {
		admitted = wsx_admit_first(lock);
		more = admitted && !admitted->exclusive && !list_empty(&lock->waiters.list);
		raw_spin_unlock_irqrestore(&lock->waiters.lock, flags);
		wsx_wake_waiter(admitted);
		if (!more)
			return;
		raw_spin_lock_irqsave(&lock->waiters.lock, flags);
	}
}
EXPORT_SYMBOL_GPL(wsx_rwlock_unlock);
