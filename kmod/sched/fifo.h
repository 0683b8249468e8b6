/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An unbounded FIFO, linked through its tasks: the inboxes and the global queue.
 *
 * A push swaps @tail, then fills in the link that it got back, so it never
 * waits or retries. Between the two steps the FIFO is not empty, but takers
 * stop short of the gap. @head is the takers' lock: one swaps it for NULL, walks
 * its batch and puts back what follows. Others do not wait, but look elsewhere.
 *
 * An llist would hand back its newest task first, and reversing a million of
 * them is no short critical section.
 */
#ifndef _WSX_SCHED_FIFO_H
#define _WSX_SCHED_FIFO_H

#include <linux/cache.h>

#include "sched/queue.h"

struct wsx_fifo {
	struct wsx_task **tail ____cacheline_aligned_in_smp;
	struct wsx_task *head ____cacheline_aligned_in_smp;
};

static inline void wsx_fifo_init(struct wsx_fifo *fifo)
{
	fifo->head = NULL;
	fifo->tail = &fifo->head;
}

static __always_inline bool wsx_fifo_empty(const struct wsx_fifo *fifo)
{
	return READ_ONCE(fifo->tail) == &fifo->head;
}

/*
 * Appends the tasks linked from @first to @last, and returns whether the FIFO
 * was empty. Implies a full barrier after it ceased to be so. Preemption must
 * be off, to keep the gap short.
 */
static __always_inline bool wsx_fifo_push(struct wsx_fifo *fifo, struct wsx_task *first,
					  struct wsx_task *last)
{
	struct wsx_task **link;

	last->next = NULL;
	link = xchg(&fifo->tail, &last->next);
	wsx_race_point();
	/* Pairs with the swap and the acquire in wsx_fifo_take(). */
	smp_store_release(link, first);
	return link == &fifo->head;
}

/*
 * Takes up to @max of the oldest tasks; the caller's queue @own has room for
 * all but one. Preemption must be off.
 */
static __always_inline struct wsx_haul wsx_fifo_take(struct wsx_fifo *fifo, struct wsx_queue *own,
						     unsigned long max)
{
	struct wsx_task *task, *next, **link;
	struct wsx_haul haul = {};

	if (!READ_ONCE(fifo->head))
		return haul;
	for (task = xchg(&fifo->head, NULL); task && haul.count < max; task = next) {
		/* Pairs with wsx_fifo_push(). */
		next = smp_load_acquire(&task->next);
		link = &task->next;
		wsx_race_point();
		/* Once @tail points at @head again, @head is the next pusher's to fill. */
		if (!next && !try_cmpxchg(&fifo->tail, &link, &fifo->head))
			break;
		if (haul.count++)
			wsx_queue_stage(own, haul.count - 2, task);
		else
			haul.first = task;
	}
	if (task)
		smp_store_release(&fifo->head, task); /* for the next taker's swap */
	if (haul.count > 1)
		wsx_queue_publish(own, haul.count - 1);
	return haul;
}

#endif /* _WSX_SCHED_FIFO_H */
