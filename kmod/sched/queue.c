// SPDX-License-Identifier: GPL-2.0-only
/* The two ways in which half of a local queue leaves it at once. */

#include "host/host.h"
#include "sched/queue.h"

/* Moves the older half of @victim, rounded up, to the caller's empty queue @own. */
struct wsx_haul wsx_queue_steal(struct wsx_queue *victim, struct wsx_queue *own)
{
	unsigned long head, tail, i;
	struct wsx_haul haul;

	for (;;) {
		/* Pairs with other takers' swaps, so that @tail is not older than @head. */
		head = smp_load_acquire(&victim->head);
		wsx_race_point();
		/* Pairs with wsx_queue_publish(). */
		tail = smp_load_acquire(&victim->tail);
		haul.count = (tail - head + 1) / 2;
		if (!haul.count)
			return (struct wsx_haul){};
		/* Both moved on between the two loads. */
		if (haul.count > WSX_QUEUE_HALF)
			continue;

		haul.first = READ_ONCE(*wsx_queue_slot(victim, head));
		for (i = 1; i < haul.count; i++)
			wsx_queue_stage(own, i - 1, READ_ONCE(*wsx_queue_slot(victim, head + i)));
		wsx_race_point();
		if (try_cmpxchg(&victim->head, &head, head + haul.count))
			break;
	}
	wsx_queue_publish(own, haul.count - 1);
	return haul;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_queue_steal);

/*
 * Owner only: takes the older half of a full queue and links it from @first to
 * @last. Fails if a thief has made room.
 */
bool wsx_queue_shed(struct wsx_queue *q, struct wsx_task **first, struct wsx_task **last)
{
	unsigned long head = q->tail - WSX_QUEUE_SIZE, i;
	struct wsx_task *task;

	wsx_race_point();
	if (!try_cmpxchg(&q->head, &head, head + WSX_QUEUE_HALF))
		return false;

	task = *wsx_queue_slot(q, head);
	*first = task;
	for (i = 1; i < WSX_QUEUE_HALF; i++) {
		task->next = *wsx_queue_slot(q, head + i);
		task = task->next;
	}
	*last = task;
	return true;
}
