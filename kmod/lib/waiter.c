// SPDX-License-Identifier: GPL-2.0-only
/* Waiters: tasks that park, and threads that sleep, on the objects of <wsx/sync.h>. */

#include "lib/waiter.h"

/**
 * wsx_waiter_init - prepare a task that can park
 * @waiter: must not be parked or queued
 * @ex: where it runs after a wait
 * @fn: its task's function, which wsx_task_init() can change between waits
 *
 * Context: Any context.
 */
void wsx_waiter_init(struct wsx_waiter *waiter, struct wsx_executor *ex,
		     void (*fn)(struct wsx_task *))
{
	*waiter = (struct wsx_waiter){ .task.fn = fn, .ex = ex };
}
EXPORT_SYMBOL_GPL(wsx_waiter_init);

void wsx_waiters_init(struct wsx_waiters *waiters)
{
	raw_spin_lock_init(&waiters->lock);
	INIT_LIST_HEAD(&waiters->list);
}

/* Returns -EINTR only if @sleeper was still among @waiters, and so was given nothing. */
int wsx_sleep_killable(struct wsx_sleeper *sleeper, struct wsx_waiters *waiters)
{
	unsigned long flags;
	bool waiting;

	/* Such a wait may be open-ended, and must not hold up a suspend. */
	if (!wait_for_completion_state(&sleeper->woken, TASK_KILLABLE | TASK_FREEZABLE))
		return 0;
	raw_spin_lock_irqsave(&waiters->lock, flags);
	waiting = !list_empty(&sleeper->waiter.node);
	list_del_init(&sleeper->waiter.node);
	raw_spin_unlock_irqrestore(&waiters->lock, flags);
	if (waiting)
		return -EINTR;
	wait_for_completion(&sleeper->woken);
	return 0;
}
