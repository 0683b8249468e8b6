// SPDX-License-Identifier: GPL-2.0-only
/* The read-write lock. Nobody passes a waiter, so neither kind starves. */

#include "lib/waiter.h"

/* While WAITED is set, the state changes only under the waiters' lock. */
enum {
	WSX_RWLOCK_WAITED	= BIT(0),	/* the list is not empty */
	WSX_RWLOCK_WRITER	= BIT(1),
	WSX_RWLOCK_READER	= BIT(2),	/* for each */
};

/**
 * wsx_rwlock_init - prepare a read-write lock
 * @lock: it has no owner. A reader must not take it twice, since a writer may wait between
 *
 * Context: Any context.
 */
void wsx_rwlock_init(struct wsx_rwlock *lock)
{
	atomic_set(&lock->state, 0);
	wsx_waiters_init(&lock->waiters);
}
EXPORT_SYMBOL_GPL(wsx_rwlock_init);

/* Takes the lock unless its holders or the bits @barred forbid. Otherwise sets the bits @mark. */
static __always_inline bool wsx_rwlock_admit(struct wsx_rwlock *lock, bool exclusive, int barred,
					     int mark)
{
	int unit = exclusive ? WSX_RWLOCK_WRITER : WSX_RWLOCK_READER;
	int state = atomic_read(&lock->state);

	barred |= exclusive ? ~WSX_RWLOCK_WAITED : WSX_RWLOCK_WRITER;
	do {
		if (state & barred && (state & mark) == mark)
			return false;
	} while (!atomic_try_cmpxchg(&lock->state, &state,
				     state & barred ? state | mark : state + unit));
	return !(state & barred);
}

static noinline bool wsx_rwlock_or_queue(struct wsx_rwlock *lock, bool exclusive,
					 struct wsx_waiter *waiter)
{
	unsigned long flags;
	bool locked;

	wsx_race_point();
	raw_spin_lock_irqsave(&lock->waiters.lock, flags);
	locked = wsx_rwlock_admit(lock, exclusive, WSX_RWLOCK_WAITED, WSX_RWLOCK_WAITED);
	if (!locked) {
		waiter->exclusive = exclusive;
		list_add_tail(&waiter->node, &lock->waiters.list);
	}
	raw_spin_unlock_irqrestore(&lock->waiters.lock, flags);
	return locked;
}

static __always_inline bool wsx_rwlock_try(struct wsx_rwlock *lock, bool exclusive)
{
	return wsx_rwlock_admit(lock, exclusive, WSX_RWLOCK_WAITED, 0);
}

static noinline void wsx_rwlock_or_sleep(struct wsx_rwlock *lock, bool exclusive)
{
	struct wsx_sleeper sleeper;

	if (!wsx_rwlock_or_queue(lock, exclusive, wsx_sleeper_init(&sleeper)))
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
	return wsx_rwlock_try(lock, false) || wsx_rwlock_or_queue(lock, false, waiter);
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
	return wsx_rwlock_try(lock, true) || wsx_rwlock_or_queue(lock, true, waiter);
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
	might_sleep();
	if (!wsx_rwlock_try(lock, false))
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
	might_sleep();
	if (!wsx_rwlock_try(lock, true))
		wsx_rwlock_or_sleep(lock, true);
}
EXPORT_SYMBOL_GPL(wsx_write_lock);

static struct wsx_waiter *wsx_admit_first(struct wsx_rwlock *lock)
{
	struct wsx_waiter *first = wsx_first_waiter(&lock->waiters);

	if (!first || !wsx_rwlock_admit(lock, first->exclusive, 0, 0))
		return NULL;
	wsx_pop_waiter(&lock->waiters);
	if (list_empty(&lock->waiters.list))
		atomic_add(-WSX_RWLOCK_WAITED, &lock->state);
	return first;
}

static noinline void wsx_unlock_waited(struct wsx_rwlock *lock, int unit)
{
	struct wsx_waiter *admitted;
	unsigned long flags;
	bool more;

	wsx_race_point();
	raw_spin_lock_irqsave(&lock->waiters.lock, flags);
	/* Fully ordered, since the waiters may have left meanwhile. */
	atomic_add_return(-unit, &lock->state);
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

/**
 * wsx_rwlock_unlock - give up a read or a write lock
 * @lock: a lock that is held
 *
 * Context: As wsx_spawn().
 */
void wsx_rwlock_unlock(struct wsx_rwlock *lock)
{
	int state = atomic_read(&lock->state);
	int unit = state & WSX_RWLOCK_WRITER ?: WSX_RWLOCK_READER;

	if (WARN_ON_ONCE(state < WSX_RWLOCK_WRITER))
		return;
	while (!(state & WSX_RWLOCK_WAITED)) {
		if (atomic_try_cmpxchg(&lock->state, &state, state - unit))
			return;
	}
	wsx_unlock_waited(lock, unit);
}
EXPORT_SYMBOL_GPL(wsx_rwlock_unlock);
