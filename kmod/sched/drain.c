// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for an executor from outside. These poll, so that tasks pay nothing for them. */

#include <linux/minmax.h>

#include "sched/sched.h"

static void wsx_back_off(unsigned int *us)
{
	*us = clamp(2 * *us, 10U, 1000U);
	wsx_host_sleep_us(*us);
}

static bool wsx_in_turn(struct wsx_worker *w, unsigned long turn)
{
	/* Pairs with wsx_run_task(). */
	return smp_load_acquire(&w->turn) == turn && turn & 1;
}

/**
 * wsx_synchronize - wait for the task functions that are running now
 * @ex: the executor
 *
 * A task that has signalled its end is still executing its module's text, so a
 * module calls this before it unloads. Queued tasks are not waited for.
 *
 * Context: Process context; sleeps. A task that calls it waits for all but
 * itself, so two tasks of @ex must not call it at once.
 */
void wsx_synchronize(struct wsx_executor *ex)
{
	unsigned int i, us = 0, nr_ps = wsx_nr_ps(ex);
	struct wsx_worker *w;
	unsigned long turn;

	might_sleep();
	/* Pairs with wsx_run_task(). */
	smp_mb();
	for (i = 0; i < nr_ps; i++) {
		wsx_for_each_worker(w, ex->ps[i]) {
			turn = READ_ONCE(w->turn);
			while (wsx_in_turn(w, turn) && !wsx_host_is_worker(&w->host))
				wsx_back_off(&us);
		}
	}
}
EXPORT_SYMBOL_GPL(wsx_synchronize);

/* Whether every P is parked and no task runs. @naps stays the same only while no P wakes. */
static bool wsx_all_napping(struct wsx_executor *ex, unsigned long *naps)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	struct wsx_worker *w;
	unsigned long nap;

	*naps = 0;
	for (i = 0; i < nr_ps; i++) {
		/* Pairs with wsx_nap(). */
		nap = smp_load_acquire(&ex->ps[i]->naps);
		if (!(nap & 1) || wsx_has_pinned(ex->ps[i]))
			return false;
		*naps += nap;
		wsx_for_each_worker(w, ex->ps[i]) {
			if (wsx_in_turn(w, READ_ONCE(w->turn) | 1))
				return false;
		}
	}
	return true;
}

static bool wsx_drained(struct wsx_executor *ex)
{
	unsigned long before, after;

	if (!wsx_all_napping(ex, &before) || wsx_has_work(ex, false))
		return false;
	wsx_race_point();
	/* Pairs with the swap of any take: whoever emptied a queue meanwhile has ended its nap. */
	smp_rmb();
	return wsx_all_napping(ex, &after) && before == after;
}

/**
 * wsx_executor_drain - wait until an executor has nothing queued or running
 * @ex: the executor
 *
 * That includes the tasks that tasks spawn, so it returns only once the
 * executor's users let it rest.
 *
 * Context: Process context; sleeps. Not from a task of @ex.
 */
void wsx_executor_drain(struct wsx_executor *ex)
{
	unsigned int us = 0;

	might_sleep();
	while (!wsx_drained(ex))
		wsx_back_off(&us);
}
EXPORT_SYMBOL_GPL(wsx_executor_drain);
