// SPDX-License-Identifier: GPL-2.0-only
/* The local queue and the FIFO, on one thread. */

#include "compat.h"
#include "tests/common.h"

static struct wsx_queue *make_queue(struct kunit *test)
{
	struct wsx_queue *q = kunit_kzalloc(test, sizeof(*q), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, q);
	return q;
}

/* @q holds just the items from @from to before @to, in order. */
static bool pops_exactly(struct wsx_queue *q, struct item *items, unsigned int from,
			 unsigned int to)
{
	for (; from < to; from++) {
		if (wsx_queue_pop(q) != &items[from].task)
			return false;
	}
	return !wsx_queue_pop(q);
}

static void steal_takes_the_older_half_at_every_size(struct kunit *test)
{
	static const unsigned long starts[] = {
		0, WSX_QUEUE_SIZE - 7, U32_MAX - 100, ULONG_MAX - 300, ULONG_MAX
	};
	struct item *items = make_items(test, WSX_QUEUE_SIZE, count_run);
	struct wsx_queue *victim = make_queue(test), *own = make_queue(test);
	unsigned int start, size, half, i;
	struct wsx_haul haul;

	for (start = 0; start < ARRAY_SIZE(starts); start++) {
		for (size = 0; size <= WSX_QUEUE_SIZE; size++) {
			victim->head = starts[start];
			victim->tail = starts[start];
			own->head = starts[start] - 5;
			own->tail = starts[start] - 5;
			for (i = 0; i < size; i++)
				wsx_queue_push(victim, &items[i].task);

			haul = wsx_queue_steal(victim, own);
			half = size - size / 2;
			KUNIT_ASSERT_EQ(test, haul.count, half);
			KUNIT_ASSERT_LE(test, haul.count, 256);
			KUNIT_ASSERT_PTR_EQ(test, haul.first, size ? &items[0].task : NULL);
			KUNIT_ASSERT_TRUE(test, pops_exactly(own, items, 1, half));
			KUNIT_ASSERT_TRUE(test, pops_exactly(victim, items, half, size));
		}
		cond_resched();
	}
}

static struct wsx_queue *lagging;

static enum hrtimer_restart catch_up(struct hrtimer *timer)
{
	WRITE_ONCE(lagging->head, lagging->tail - 2);
	return HRTIMER_NORESTART;
}

/* As a thief sees a queue that moved on between its loads of the head and of the tail. */
static void steal_tries_again_if_the_head_is_stale(struct kunit *test)
{
	static struct hrtimer timer;

	lagging = make_queue(test);
	lagging->tail = 3 * WSX_QUEUE_SIZE;
	hrtimer_setup(&timer, catch_up, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&timer, 50 * NSEC_PER_MSEC, HRTIMER_MODE_REL_HARD);
	KUNIT_EXPECT_EQ(test, wsx_queue_steal(lagging, make_queue(test)).count, 1);
	hrtimer_cancel(&timer);
}

static void full_queue_refuses_a_push_across_the_wrap(struct kunit *test)
{
	struct item *items = make_items(test, WSX_QUEUE_SIZE + 1, count_run);
	struct wsx_queue *q = make_queue(test);
	unsigned int i;

	q->head = ULONG_MAX - 3;
	q->tail = q->head;
	for (i = 0; i <= WSX_QUEUE_SIZE; i++)
		KUNIT_ASSERT_EQ(test, wsx_queue_push(q, &items[i].task), i < WSX_QUEUE_SIZE);
	KUNIT_EXPECT_TRUE(test, pops_exactly(q, items, 0, WSX_QUEUE_SIZE));
}

static void fifo_gives_batches_in_order(struct kunit *test)
{
	struct item *items = make_items(test, 10, count_run);
	struct wsx_queue *own = make_queue(test);
	struct wsx_fifo fifo;
	struct wsx_haul haul;
	unsigned int i;

	wsx_fifo_init(&fifo);
	for (i = 0; i < 10; i++)
		KUNIT_EXPECT_EQ(test, wsx_fifo_push(&fifo, &items[i].task, &items[i].task), !i);
	for (i = 0; i < 10; i += 4) {
		haul = wsx_fifo_take(&fifo, own, 4);
		KUNIT_EXPECT_EQ(test, haul.count, min(4, 10 - i));
		KUNIT_EXPECT_PTR_EQ(test, haul.first, &items[i].task);
		KUNIT_EXPECT_TRUE(test, pops_exactly(own, items, i + 1, i + haul.count));
	}
	KUNIT_EXPECT_TRUE(test, wsx_fifo_empty(&fifo));
}

static void fifo_taker_stops_at_an_unfinished_push(struct kunit *test)
{
	struct item *items = make_items(test, 3, count_run);
	struct wsx_queue *own = make_queue(test);
	struct wsx_task **link;
	struct wsx_fifo fifo;

	wsx_fifo_init(&fifo);
	wsx_fifo_push(&fifo, &items[0].task, &items[0].task);
	wsx_fifo_push(&fifo, &items[1].task, &items[1].task);
	link = xchg(&fifo.tail, &items[2].task.next);
	KUNIT_EXPECT_EQ(test, wsx_fifo_take(&fifo, own, 9).count, 1);
	KUNIT_EXPECT_EQ(test, wsx_fifo_take(&fifo, own, 9).count, 0);
	KUNIT_EXPECT_FALSE(test, wsx_fifo_empty(&fifo));

	*link = &items[2].task;
	KUNIT_EXPECT_PTR_EQ(test, wsx_fifo_take(&fifo, own, 9).first, &items[1].task);
	KUNIT_EXPECT_TRUE(test, pops_exactly(own, items, 2, 3));
}

static struct kunit_case queue_cases[] = {
	KUNIT_CASE(steal_takes_the_older_half_at_every_size),
	KUNIT_CASE(steal_tries_again_if_the_head_is_stale),
	KUNIT_CASE(full_queue_refuses_a_push_across_the_wrap),
	KUNIT_CASE(fifo_gives_batches_in_order),
	KUNIT_CASE(fifo_taker_stops_at_an_unfinished_push),
	{}
};

static struct kunit_suite queue_suite = { .name = "wsx_queue", .test_cases = queue_cases };
kunit_test_suite(queue_suite);
