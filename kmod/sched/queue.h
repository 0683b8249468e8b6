/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A P's local queue: a bounded FIFO that its owner fills and anyone empties.
 *
 * Only the owner writes @tail and the slots. Whoever advances @head, by
 * compare-and-swap, owns the tasks that it passed. A thief reads the slots
 * first; if the owner reused one meanwhile, @head has moved and the swap fails.
 */
#ifndef _WSX_SCHED_QUEUE_H
#define _WSX_SCHED_QUEUE_H

#include <linux/atomic.h>
#include <wsx/executor.h>

#include "host/race.h"

#define WSX_QUEUE_SIZE	512
#define WSX_QUEUE_HALF	(WSX_QUEUE_SIZE / 2)

struct wsx_queue {
	unsigned long head;
	unsigned long tail;
	struct wsx_task *slots[WSX_QUEUE_SIZE];
};

/* What a refill brought: @first is to be run, and the other @count - 1 are queued. */
struct wsx_haul {
	struct wsx_task *first;
	unsigned long count;
};

static __always_inline struct wsx_task **wsx_queue_slot(struct wsx_queue *q, unsigned long index)
{
	return &q->slots[index % WSX_QUEUE_SIZE];
}

static __always_inline bool wsx_queue_empty(const struct wsx_queue *q)
{
	return READ_ONCE(q->head) == READ_ONCE(q->tail);
}

/* Owner only: writes a task @offset places past the tail, where nobody sees it yet. */
static __always_inline void wsx_queue_stage(struct wsx_queue *q, unsigned long offset,
					    struct wsx_task *task)
{
	WRITE_ONCE(*wsx_queue_slot(q, q->tail + offset), task);
}

/* Owner only: makes @count staged tasks part of the queue. */
static __always_inline void wsx_queue_publish(struct wsx_queue *q, unsigned long count)
{
	/* Pairs with the acquire of @tail in wsx_queue_steal(). */
	smp_store_release(&q->tail, q->tail + count);
}

/* Owner only; never too low. */
static __always_inline unsigned long wsx_queue_len(struct wsx_queue *q)
{
	/* Pairs with the swap in wsx_queue_steal(): the thief has read its slots. */
	return q->tail - smp_load_acquire(&q->head);
}

/* Owner only. Fails if the queue is full. */
static __always_inline bool wsx_queue_push(struct wsx_queue *q, struct wsx_task *task)
{
	if (unlikely(wsx_queue_len(q) == WSX_QUEUE_SIZE))
		return false;
	wsx_queue_stage(q, 0, task);
	wsx_queue_publish(q, 1);
	return true;
}

/* Owner only. */
static __always_inline struct wsx_task *wsx_queue_pop(struct wsx_queue *q)
{
	unsigned long head = READ_ONCE(q->head);

	while (head != q->tail) {
		wsx_race_point();
		if (likely(try_cmpxchg(&q->head, &head, head + 1)))
			return *wsx_queue_slot(q, head);
	}
	return NULL;
}

struct wsx_haul wsx_queue_steal(struct wsx_queue *victim, struct wsx_queue *own);
bool wsx_queue_shed(struct wsx_queue *q, struct wsx_task **first, struct wsx_task **last);

#endif /* _WSX_SCHED_QUEUE_H */
