// SPDX-License-Identifier: GPL-2.0-only
/* The semaphore. A unit goes straight to the oldest waiter, so the count is 0 while any waits. */

#include "lib/waiter.h"

/**
 * wsx_semaphore_init - prepare a semaphore
 * @sem: the semaphore
 * @count: how many units it starts with
 *
 * Context: Any context.
 */
void wsx_semaphore_init(struct wsx_semaphore *sem, unsigned long count)
{
	sem->count = count;
	wsx_waiters_init(&sem->waiters);
}
EXPORT_SYMBOL_GPL(wsx_semaphore_init);

/* Parks @waiter, unless it is NULL, if there is no unit. */
static bool wsx_take_unit(struct wsx_semaphore *sem, struct wsx_waiter *waiter)
{
	unsigned long flags;
	bool taken;

	raw_spin_lock_irqsave(&sem->waiters.lock, flags);
	taken = sem->count;
	if (taken)
		sem->count--;
	else if (waiter)
		list_add_tail(&waiter->node, &sem->waiters.list);
	raw_spin_unlock_irqrestore(&sem->waiters.lock, flags);
	return taken;
}

/**
 * wsx_semaphore_trydown - take a unit if there is one
 * @sem: the semaphore
 *
 * Context: Any context but NMI.
 * Return: Whether the caller has one.
 */
bool wsx_semaphore_trydown(struct wsx_semaphore *sem)
{
	return wsx_take_unit(sem, NULL);
}
EXPORT_SYMBOL_GPL(wsx_semaphore_trydown);

/**
 * wsx_semaphore_down_or_park - take a unit, or park a task until it has one
 * @sem: the semaphore, which serves its waiters in order
 * @waiter: the task
 *
 * Context: Any context but NMI.
 * Return: True if the caller has a unit, or false if @waiter is parked.
 */
bool wsx_semaphore_down_or_park(struct wsx_semaphore *sem, struct wsx_waiter *waiter)
{
	return wsx_take_unit(sem, waiter);
}
EXPORT_SYMBOL_GPL(wsx_semaphore_down_or_park);

/**
 * wsx_semaphore_down - sleep until the caller has a unit
 * @sem: the semaphore
 *
 * Context: Process context; sleeps.
 * Return: 0, or -EINTR if the caller was killed first.
 */
int wsx_semaphore_down(struct wsx_semaphore *sem)
{
	struct wsx_sleeper sleeper;

	might_sleep();
	if (wsx_take_unit(sem, wsx_sleeper_init(&sleeper)))
		return 0;
	return wsx_sleep_killable(&sleeper, &sem->waiters);
}
EXPORT_SYMBOL_GPL(wsx_semaphore_down);

/**
 * wsx_semaphore_up - add a unit
 * @sem: the semaphore
 *
 * Context: As wsx_spawn().
 */
void wsx_semaphore_up(struct wsx_semaphore *sem)
{
	struct wsx_waiter *first;
	unsigned long flags;

	raw_spin_lock_irqsave(&sem->waiters.lock, flags);
	first = wsx_pop_waiter(&sem->waiters);
	sem->count += !first;
	raw_spin_unlock_irqrestore(&sem->waiters.lock, flags);
	wsx_wake_waiter(first);
}
EXPORT_SYMBOL_GPL(wsx_semaphore_up);
