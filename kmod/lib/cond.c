// SPDX-License-Identifier: GPL-2.0-only
/*
 * The condition. An interrupt cannot take the mutex, so its signal may fall
 * between a waiter's test and its parking. A waiter therefore reads the count
 * of signals before the test, and parks only if that has not moved.
 */

#include "lib/waiter.h"

/**
 * wsx_cond_init - prepare a condition
 * @cond: the condition
 *
 * Context: Any context.
 */
void wsx_cond_init(struct wsx_cond *cond)
{
	cond->signals = 0;
	wsx_waiters_init(&cond->waiters);
}
EXPORT_SYMBOL_GPL(wsx_cond_init);

/* With the mutex held. Returns true if the test holds, or else parks @waiter and unlocks. */
static bool wsx_test_or_park(struct wsx_waiter *waiter)
{
	struct wsx_mutex *mutex = waiter->mutex;
	struct wsx_cond *cond = waiter->cond;
	unsigned long flags, signals;
	bool parked;

	do {
		/* Pairs with wsx_cond_wake(). */
		signals = smp_load_acquire(&cond->signals);
		if (waiter->ready(waiter->arg))
			return true;
		wsx_race_point();
		waiter->place = signals;
		raw_spin_lock_irqsave(&cond->waiters.lock, flags);
		parked = cond->signals == signals;
		if (parked)
			list_add_tail(&waiter->node, &cond->waiters.list);
		raw_spin_unlock_irqrestore(&cond->waiters.lock, flags);
	} while (!parked);
	wsx_race_point();
	wsx_mutex_unlock(mutex);
	return false;
}

static void wsx_cond_signalled(struct wsx_task *task);

static void wsx_cond_locked(struct wsx_waiter *waiter)
{
	waiter->task.fn = wsx_cond_signalled;
	if (wsx_test_or_park(waiter))
		wsx_resume(waiter);
}

static void wsx_cond_relock(struct wsx_task *task)
{
	struct wsx_waiter *waiter = container_of(task, struct wsx_waiter, task);

	if (wsx_mutex_retry(waiter))
		wsx_cond_locked(waiter);
}

static void wsx_cond_signalled(struct wsx_task *task)
{
	struct wsx_waiter *waiter = container_of(task, struct wsx_waiter, task);

	task->fn = wsx_cond_relock;
	if (wsx_mutex_trylock(waiter->mutex) || wsx_mutex_acquire(waiter->mutex, waiter))
		wsx_cond_locked(waiter);
}

static struct wsx_waiter *wsx_set_test(struct wsx_waiter *waiter, struct wsx_cond *cond,
				       struct wsx_mutex *mutex, bool (*ready)(void *), void *arg)
{
	waiter->cond = cond;
	waiter->mutex = mutex;
	waiter->ready = ready;
	waiter->arg = arg;
	return waiter;
}

/**
 * wsx_cond_wait_or_park - go on, or park a task, until a test holds
 * @cond: is signalled after each change that may make the test hold
 * @mutex: is locked. It is free while the task is parked
 * @ready: the test, which is called with @mutex locked
 * @arg: its argument
 * @waiter: the task, which runs only with @mutex locked and the test true
 *
 * Context: As wsx_spawn().
 * Return: True if the test holds now, or false if @waiter is parked.
 */
bool wsx_cond_wait_or_park(struct wsx_cond *cond, struct wsx_mutex *mutex,
			   bool (*ready)(void *arg), void *arg, struct wsx_waiter *waiter)
{
	wsx_divert(waiter, wsx_cond_signalled);
	if (!wsx_test_or_park(wsx_set_test(waiter, cond, mutex, ready, arg)))
		return false;
	waiter->task.fn = waiter->resume;
	return true;
}
EXPORT_SYMBOL_GPL(wsx_cond_wait_or_park);

/**
 * wsx_cond_wait - sleep until a test holds
 * @cond: as for wsx_cond_wait_or_park()
 * @mutex: is locked before and after, whatever the result
 * @ready: the test
 * @arg: its argument
 *
 * Context: Process context; sleeps.
 * Return: 0, or -EINTR if the caller was killed first.
 */
int wsx_cond_wait(struct wsx_cond *cond, struct wsx_mutex *mutex, bool (*ready)(void *arg),
		  void *arg)
{
	struct wsx_sleeper sleeper;
	int err = 0;

	might_sleep();
	wsx_set_test(wsx_sleeper_init(&sleeper), cond, mutex, ready, arg);
	while (!err && !wsx_test_or_park(&sleeper.waiter)) {
		err = wsx_sleep_killable(&sleeper, &cond->waiters);
		wsx_mutex_lock(mutex);
	}
	return err;
}
EXPORT_SYMBOL_GPL(wsx_cond_wait);

/* The first waiter, if it parked before the count reached @signals. */
static struct wsx_waiter *wsx_first_before(struct wsx_cond *cond, unsigned long signals)
{
	struct wsx_waiter *first = wsx_first_waiter(&cond->waiters);

	return first && (long)(signals - (unsigned long)first->place) > 0 ? first : NULL;
}

static void wsx_cond_wake(struct wsx_cond *cond, bool all)
{
	unsigned long flags, signals;
	struct wsx_waiter *first;
	bool more;

	raw_spin_lock_irqsave(&cond->waiters.lock, flags);
	signals = cond->signals + 1;
	/* Pairs with wsx_test_or_park(). */
	smp_store_release(&cond->signals, signals);
	for (;;) {
		first = wsx_first_before(cond, signals) ? wsx_pop_waiter(&cond->waiters) : NULL;
		more = all && wsx_first_before(cond, signals);
		raw_spin_unlock_irqrestore(&cond->waiters.lock, flags);
		wsx_wake_waiter(first);
		if (!more)
			return;
		raw_spin_lock_irqsave(&cond->waiters.lock, flags);
	}
}

/**
 * wsx_cond_signal - have the oldest waiter repeat its test
 * @cond: the condition; if its waiters' tests differ, use wsx_cond_broadcast()
 *
 * Context: As wsx_spawn(), with or without the mutex.
 */
void wsx_cond_signal(struct wsx_cond *cond)
{
	wsx_cond_wake(cond, false);
}
EXPORT_SYMBOL_GPL(wsx_cond_signal);

/**
 * wsx_cond_broadcast - have every waiter repeat its test
 * @cond: the condition
 *
 * Context: As wsx_spawn(), with or without the mutex.
 */
void wsx_cond_broadcast(struct wsx_cond *cond)
{
	wsx_cond_wake(cond, true);
}
EXPORT_SYMBOL_GPL(wsx_cond_broadcast);
