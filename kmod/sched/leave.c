// SPDX-License-Identifier: GPL-2.0-only
/* What becomes of a P's tasks when it goes out of service, or its threads die. */

#include "sched/search.h"

/* After wsx_may_retire(): leaves @p's tasks to the others, and sleeps outside the idle set. */
void wsx_p_retire(struct wsx_p *p)
{
	struct wsx_task *task;

	wsx_p_pause(p);
	preempt_disable();
	wsx_become_active(p);
	while ((task = wsx_queue_pop(&p->queue) ?: wsx_take_inbox(p, WSX_QUEUE_HALF))) {
		wsx_push_shared(&p->ex->shared[WSX_GLOBAL], task, task, 1);
		wsx_count(p, shed, 1);
	}
	wsx_pass_on(p);
	wsx_nap(p, &p->retiring, true);
	/* Pairs with wsx_drained(). */
	smp_mb();
	preempt_enable();
}

/* Numbers all of @ex's FIFOs from 0, and returns NULL past the last. */
static struct wsx_fifo *wsx_nth_fifo(struct wsx_executor *ex, unsigned int n)
{
	if (n < WSX_NR_SHARED)
		return &ex->shared[n].fifo;
	n -= WSX_NR_SHARED;
	if (n / 2 >= wsx_nr_ps(ex))
		return NULL;
	return n % 2 ? &ex->ps[n / 2]->inbox.fifo : &ex->ps[n / 2]->pinned.fifo;
}

/* A task from any FIFO, for a thread that needs no P. */
static struct wsx_task *wsx_take_loose(struct wsx_executor *ex)
{
	struct wsx_task *task = NULL;
	struct wsx_fifo *fifo;
	unsigned int i = 0;

	while (!task && (fifo = wsx_nth_fifo(ex, i))) {
		i += wsx_fifo_empty(fifo);
		preempt_disable();
		task = wsx_fifo_take(fifo, NULL, 1).first;
		preempt_enable();
		cond_resched();
	}
	return task;
}

/*
 * For each thread of an executor whose threads are all dying, once the host no
 * longer calls it a worker: runs its P's tasks, and whatever these spawn.
 */
void wsx_flush(struct wsx_worker *w)
{
	struct wsx_p *p = w->p;
	bool owner = !wsx_is_spare(w);
	struct wsx_task *task;

	if (owner)
		wsx_p_pause(p);
	while ((task = (owner ? wsx_queue_pop(&p->queue) : NULL) ?: wsx_take_loose(p->ex)))
		task->fn(task);
}
