// SPDX-License-Identifier: GPL-2.0-only
/*
 * The mutex. Handing it to a waiter leaves it idle until that one runs, so an
 * unlock frees it, and wakes the first waiter to compete with newcomers. That
 * waiter stays first on the list until it wins. Once it has waited too long,
 * the next unlock hands the mutex over instead, whether or not it was woken.
 */

#include "lib/waiter.h"

#define WSX_PATIENCE_NS	1000000
/*
 * Before it parks, a locker backs off a few times, unless the mutex is stuck. It
 * does not watch it meanwhile, so the winner's CPU keeps the cache line; and
 * waiters leave the list faster than newcomers join, so no convoy lasts.
 */
#define WSX_BACKOFFS	2
#define WSX_BACKOFF_NS	4000
#define WSX_STUCK_NS	20000

/* Only LOCKED changes without the waiters' lock. */
enum {
	WSX_MUTEX_LOCKED	= BIT(0),
	WSX_MUTEX_WAITED	= BIT(1),	/* the list is not empty */
	WSX_MUTEX_WOKEN		= BIT(2),	/* its first is on its way to retry */
};

/**
 * wsx_mutex_init - prepare a mutex
 * @mutex: it has no owner, so one task may lock it and another unlock it
 *
 * Context: Any context.
 */
void wsx_mutex_init(struct wsx_mutex *mutex)
{
	atomic_set(&mutex->state, 0);
	mutex->unlocked_at = 0;
	wsx_waiters_init(&mutex->waiters);
}
EXPORT_SYMBOL_GPL(wsx_mutex_init);

static __always_inline bool wsx_try_lock(struct wsx_mutex *mutex)
{
	int state = atomic_read(&mutex->state);

	while (!(state & WSX_MUTEX_LOCKED)) {
		if (atomic_try_cmpxchg(&mutex->state, &state, state | WSX_MUTEX_LOCKED))
			return true;
	}
	return false;
}

/**
 * wsx_mutex_trylock - lock a mutex if it is free
 * @mutex: the mutex
 *
 * Context: Any context.
 * Return: Whether the caller has it.
 */
bool wsx_mutex_trylock(struct wsx_mutex *mutex)
{
	return wsx_try_lock(mutex);
}
EXPORT_SYMBOL_GPL(wsx_mutex_trylock);

/* Locks the mutex; or else makes sure that its unlock looks at the list, and clears @clear. */
static bool wsx_lock_or_mark(struct wsx_mutex *mutex, int clear)
{
	int state = atomic_read(&mutex->state), new;

	do {
		new = state & WSX_MUTEX_LOCKED ? (state | WSX_MUTEX_WAITED) & ~clear :
						 state | WSX_MUTEX_LOCKED;
	} while (!atomic_try_cmpxchg(&mutex->state, &state, new));
	return !(state & WSX_MUTEX_LOCKED);
}

/* Makes the first waiter the holder. The caller has the mutex and the waiters' lock. */
static void wsx_grant_first(struct wsx_mutex *mutex)
{
	struct wsx_waiter *next;

	wsx_pop_waiter(&mutex->waiters)->granted = true;
	next = wsx_first_waiter(&mutex->waiters);
	if (next)
		WRITE_ONCE(mutex->overdue_at, next->place);
	atomic_set(&mutex->state, WSX_MUTEX_LOCKED | (next ? WSX_MUTEX_WAITED : 0));
}

bool wsx_mutex_acquire(struct wsx_mutex *mutex, struct wsx_waiter *waiter)
{
	unsigned int tries = WSX_BACKOFFS;
	u64 now = wsx_host_now();
	unsigned long flags;
	bool locked;

	if (atomic_read(&mutex->state) & WSX_MUTEX_WAITED &&
	    (s64)(now - READ_ONCE(mutex->unlocked_at)) > WSX_STUCK_NS)
		tries = 0;
	while (tries--) {
		wsx_pause(WSX_BACKOFF_NS);
		if (wsx_try_lock(mutex))
			return true;
	}

	wsx_race_point();
	waiter->mutex = mutex;
	waiter->granted = false;
	waiter->place = now + WSX_PATIENCE_NS;
	raw_spin_lock_irqsave(&mutex->waiters.lock, flags);
	locked = wsx_lock_or_mark(mutex, 0);
	if (!locked) {
		if (list_empty(&mutex->waiters.list))
			WRITE_ONCE(mutex->overdue_at, waiter->place);
		list_add_tail(&waiter->node, &mutex->waiters.list);
	}
	raw_spin_unlock_irqrestore(&mutex->waiters.lock, flags);
	return locked;
}

bool wsx_mutex_retry(struct wsx_waiter *waiter)
{
	struct wsx_mutex *mutex = waiter->mutex;
	unsigned long flags;
	bool granted;

	raw_spin_lock_irqsave(&mutex->waiters.lock, flags);
	if (!waiter->granted && wsx_lock_or_mark(mutex, WSX_MUTEX_WOKEN))
		wsx_grant_first(mutex);
	granted = waiter->granted;
	raw_spin_unlock_irqrestore(&mutex->waiters.lock, flags);
	return granted;
}

static void wsx_mutex_woken(struct wsx_task *task)
{
	struct wsx_waiter *waiter = container_of(task, struct wsx_waiter, task);

	if (wsx_mutex_retry(waiter))
		wsx_resume(waiter);
}

/**
 * wsx_mutex_lock_or_park - lock a mutex, or park a task until it has it
 * @mutex: the mutex
 * @waiter: the task
 *
 * Newcomers may take the mutex ahead of waiters, until one has waited for 1 ms.
 * Those that have get it in order.
 *
 * Context: As wsx_spawn().
 * Return: True if the caller has the mutex, or false if @waiter is parked.
 */
bool wsx_mutex_lock_or_park(struct wsx_mutex *mutex, struct wsx_waiter *waiter)
{
	if (likely(wsx_try_lock(mutex)))
		return true;
	wsx_divert(waiter, wsx_mutex_woken);
	if (!wsx_mutex_acquire(mutex, waiter))
		return false;
	waiter->task.fn = waiter->resume;
	return true;
}
EXPORT_SYMBOL_GPL(wsx_mutex_lock_or_park);

static noinline void wsx_mutex_sleep(struct wsx_mutex *mutex)
{
	struct wsx_sleeper sleeper;

	if (wsx_mutex_acquire(mutex, wsx_sleeper_init(&sleeper)))
		return;
	do {
		wait_for_completion(&sleeper.woken);
	} while (!wsx_mutex_retry(&sleeper.waiter));
}

/**
 * wsx_mutex_lock - sleep until the caller has a mutex
 * @mutex: the mutex
 *
 * Context: Process context; sleeps.
 */
void wsx_mutex_lock(struct wsx_mutex *mutex)
{
	might_sleep();
	if (unlikely(!wsx_try_lock(mutex)))
		wsx_mutex_sleep(mutex);
}
EXPORT_SYMBOL_GPL(wsx_mutex_lock);

static noinline void wsx_unlock_waited(struct wsx_mutex *mutex, int state)
{
	u64 now = wsx_host_now();
	struct wsx_waiter *first;
	unsigned long flags;

	if (WARN_ON_ONCE(!(state & WSX_MUTEX_LOCKED)))
		return;
	wsx_race_point();
	WRITE_ONCE(mutex->unlocked_at, now);
	while (state & WSX_MUTEX_WOKEN && now < READ_ONCE(mutex->overdue_at)) {
		if (atomic_try_cmpxchg(&mutex->state, &state, state & ~WSX_MUTEX_LOCKED))
			return;
	}

	raw_spin_lock_irqsave(&mutex->waiters.lock, flags);
	first = wsx_first_waiter(&mutex->waiters);
	state = atomic_read(&mutex->state);
	if (now >= first->place)
		wsx_grant_first(mutex);
	else
		atomic_set_release(&mutex->state, WSX_MUTEX_WAITED | WSX_MUTEX_WOKEN);
	raw_spin_unlock_irqrestore(&mutex->waiters.lock, flags);
	if (!(state & WSX_MUTEX_WOKEN))
		wsx_wake_waiter(first);
}

/**
 * wsx_mutex_unlock - unlock a mutex
 * @mutex: a locked mutex
 *
 * Context: As wsx_spawn().
 */
void wsx_mutex_unlock(struct wsx_mutex *mutex)
{
	int state = WSX_MUTEX_LOCKED;

	if (unlikely(!atomic_try_cmpxchg(&mutex->state, &state, 0)))
		wsx_unlock_waited(mutex, state);
}
EXPORT_SYMBOL_GPL(wsx_mutex_unlock);
