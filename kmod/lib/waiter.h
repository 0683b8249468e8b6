/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the objects of <wsx/sync.h> share: a list of waiters, oldest first, whose
 * lock also protects the object. A waiter is taken off it under the lock, and
 * woken after the unlock.
 */
#ifndef _WSX_LIB_WAITER_H
#define _WSX_LIB_WAITER_H

#include <linux/completion.h>
#include <wsx/sync.h>

#include "sched/sched.h"

/* A thread's waiter, which has no executor. */
struct wsx_sleeper {
	struct wsx_waiter waiter;
	struct completion woken;
};

void wsx_waiters_init(struct wsx_waiters *waiters);
int wsx_sleep_killable(struct wsx_sleeper *sleeper, struct wsx_waiters *waiters);

static inline struct wsx_waiter *wsx_sleeper_init(struct wsx_sleeper *sleeper)
{
	sleeper->waiter.ex = NULL;
	init_completion(&sleeper->woken);
	return &sleeper->waiter;
}

static __always_inline struct wsx_waiter *wsx_first_waiter(struct wsx_waiters *waiters)
{
	return list_first_entry_or_null(&waiters->list, struct wsx_waiter, node);
}

static __always_inline struct wsx_waiter *wsx_pop_waiter(struct wsx_waiters *waiters)
{
	struct wsx_waiter *waiter = wsx_first_waiter(waiters);

	if (waiter)
		list_del_init(&waiter->node);
	return waiter;
}

/* @waiter may be NULL. */
static __always_inline void wsx_wake_waiter(struct wsx_waiter *waiter)
{
	if (!waiter)
		return;
	wsx_race_point();
	if (likely(waiter->ex))
		wsx_spawn_woken(waiter->ex, &waiter->task);
	else
		complete(&container_of(waiter, struct wsx_sleeper, waiter)->woken);
}

/* Has @check run in place of the task's function, until wsx_resume(). */
static inline void wsx_divert(struct wsx_waiter *waiter, void (*check)(struct wsx_task *))
{
	waiter->resume = waiter->task.fn;
	waiter->task.fn = check;
}

static inline void wsx_resume(struct wsx_waiter *waiter)
{
	waiter->task.fn = waiter->resume;
	wsx_name_task(waiter->ex, waiter->resume);
	waiter->task.fn(&waiter->task);
}

/* mutex.c. Each returns whether @waiter has the mutex; if not, it will be woken to retry. */
bool wsx_mutex_acquire(struct wsx_mutex *mutex, struct wsx_waiter *waiter);
bool wsx_mutex_retry(struct wsx_waiter *waiter);

#endif /* _WSX_LIB_WAITER_H */
