// SPDX-License-Identifier: GPL-2.0-only
/*
 * The order in which a P finds work. The executor has two Ps and no threads:
 * the test fills the queues by hand, and then plays the first P's worker.
 */

#include <linux/irq_work.h>
#include <wsx/sync.h>

#include "sched/search.h"
#include "tests/common.h"

#define ITEMS 2000

static struct wsx_executor *ex;
static struct wsx_shared *global;
static struct wsx_p *me, *other;
static struct item *items;
static unsigned int ran[ITEMS], nr_ran;

static void free_executor(void *unused)
{
	wsx_executor_silence(ex);
	wsx_executor_free(ex);
}

static void record(struct wsx_task *task)
{
	ran[nr_ran++] = to_item(task) - items;
}

static struct wsx_p *add_p(struct kunit *test, unsigned int cpu)
{
	struct wsx_p *p = wsx_p_alloc(ex, cpu);

	KUNIT_ASSERT_NOT_NULL(test, p);
	/* So that it never sleeps. */
	p->stopped = true;
	wsx_p_attach(p);
	return p;
}

static int order_init(struct kunit *test)
{
	if (nr_cpu_ids < 2)
		kunit_skip(test, "needs 2 CPUs");
	pin_to(0);
	items = make_items(test, ITEMS, record);
	nr_ran = 0;
	ex = wsx_executor_alloc(0);
	if (!ex || kunit_add_action_or_reset(test, free_executor, ex))
		return -ENOMEM;
	global = &ex->shared[WSX_GLOBAL];
	me = add_p(test, 0);
	other = add_p(test, 1);
	me->worker->host.thread = current;
	return 0;
}

static void to_fifo(struct wsx_fifo *fifo, unsigned int from, unsigned int to)
{
	unsigned int i;

	for (i = 0; i < WSX_NR_SHARED; i++) {
		if (fifo == &ex->shared[i].fifo)
			atomic_long_add(to - from, &ex->shared[i].len);
	}
	for (; from < to; from++)
		wsx_fifo_push(fifo, &items[from].task, &items[from].task);
}

static unsigned int search(void)
{
	struct wsx_task *task = wsx_search(me);

	return task ? to_item(task) - items : ITEMS;
}

static void run_all(void)
{
	while (me->next || wsx_has_pinned(me) || wsx_has_work(ex, false))
		wsx_p_run(me->worker);
}

enum { PINNED, OWN_INBOX, GLOBAL, THEIR_QUEUE, THEIR_INBOX, THEIR_NEXT, POLLED, WOKEN, SOURCES };

static void expect_order(struct kunit *test, const unsigned int order[SOURCES])
{
	unsigned int i;

	to_fifo(&other->pinned.fifo, SOURCES, SOURCES + 1);
	to_fifo(&ex->shared[WSX_WOKEN].fifo, WOKEN, WOKEN + 1);
	to_fifo(&ex->shared[WSX_POLLED].fifo, POLLED, POLLED + 1);
	other->next = &items[THEIR_NEXT].task;
	other->worker->turn = 1;
	to_fifo(&other->inbox.fifo, THEIR_INBOX, THEIR_INBOX + 1);
	wsx_queue_push(&other->queue, &items[THEIR_QUEUE].task);
	to_fifo(&global->fifo, GLOBAL, GLOBAL + 1);
	to_fifo(&me->inbox.fifo, OWN_INBOX, OWN_INBOX + 1);
	to_fifo(&me->pinned.fifo, PINNED, PINNED + 1);
	for (i = 0; i < SOURCES; i++) {
		/* Unless it was summoned, a P whose CPU is wanted leaves slots alone. */
		atomic_inc(&ex->nr_searching);
		me->state = WSX_P_SUMMONED;
		KUNIT_EXPECT_EQ(test, search(), order[i]);
	}
	KUNIT_EXPECT_EQ(test, search(), ITEMS);

	KUNIT_EXPECT_EQ(test, me->count.inbox, 1);
	KUNIT_EXPECT_EQ(test, me->count.global, 1);
	KUNIT_EXPECT_EQ(test, me->count.stolen_queue, 1);
	KUNIT_EXPECT_EQ(test, me->count.stolen_inbox, 1);
	KUNIT_EXPECT_EQ(test, me->count.stolen_next, 1);
	KUNIT_EXPECT_EQ(test, me->count.steals, 3);
	KUNIT_EXPECT_EQ(test, me->count.global_takes, 1);
	KUNIT_EXPECT_EQ(test, me->count.polled, 1);
	KUNIT_EXPECT_EQ(test, me->count.woken, 1);
	KUNIT_EXPECT_EQ(test, me->count.pinned, 1);
}

static void sources_come_in_the_stated_order(struct kunit *test)
{
	const unsigned int order[] = {
		PINNED, OWN_INBOX, GLOBAL, THEIR_QUEUE, THEIR_INBOX, THEIR_NEXT, POLLED, WOKEN
	};

	expect_order(test, order);
}

static void steal_first_swaps_the_first_two(struct kunit *test)
{
	const unsigned int order[] = {
		PINNED, OWN_INBOX, THEIR_QUEUE, THEIR_INBOX, THEIR_NEXT, GLOBAL, POLLED, WOKEN
	};

	ex->flags = WSX_EXECUTOR_STEAL_FIRST;
	expect_order(test, order);
}

static void global_batch_is_a_fair_share(struct kunit *test)
{
	to_fifo(&global->fifo, 0, 100);
	KUNIT_EXPECT_EQ(test, search(), 0);
	KUNIT_EXPECT_EQ(test, me->count.global, 100 / 2 + 1);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&global->len), 49);
}

static void global_batch_is_at_most_half_a_queue_plus_one(struct kunit *test)
{
	to_fifo(&global->fifo, 0, ITEMS);
	KUNIT_EXPECT_EQ(test, search(), 0);
	KUNIT_EXPECT_EQ(test, me->count.global, WSX_QUEUE_SIZE / 2 + 1);
}

static void full_queue_sheds_its_older_half(struct kunit *test)
{
	unsigned int i;

	/* Item 0 takes the next-task slot. */
	for (i = 0; i <= WSX_QUEUE_SIZE; i++)
		wsx_spawn(ex, &items[i].task);
	KUNIT_EXPECT_TRUE(test, wsx_fifo_empty(&global->fifo));
	wsx_spawn(ex, &items[i].task);

	KUNIT_EXPECT_EQ(test, me->count.shed, WSX_QUEUE_HALF);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&global->len), WSX_QUEUE_HALF);
	KUNIT_EXPECT_PTR_EQ(test, global->fifo.head, &items[1].task);
	KUNIT_EXPECT_PTR_EQ(test, wsx_queue_pop(&me->queue), &items[WSX_QUEUE_HALF + 1].task);
	run_all();
	KUNIT_EXPECT_EQ(test, nr_ran, WSX_QUEUE_SIZE + 1);
}

static void worker_runs_its_spawns_in_order(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < 200; i++)
		wsx_spawn(ex, &items[i].task);
	run_all();
	KUNIT_ASSERT_EQ(test, nr_ran, 200);
	for (i = 0; i < 200; i++)
		KUNIT_ASSERT_EQ(test, ran[i], i);
}

static void spawn_from_irq(struct irq_work *work)
{
	wsx_spawn(ex, &items[0].task);
}

static void interrupt_on_a_worker_uses_the_inbox(struct kunit *test)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(spawn_from_irq);

	irq_work_queue(&work);
	irq_work_sync(&work);
	KUNIT_EXPECT_PTR_EQ(test, me->inbox.fifo.head, &items[0].task);
	KUNIT_EXPECT_EQ(test, me->count.spawned, 0);
}

static unsigned int position(unsigned int item)
{
	unsigned int i;

	for (i = 0; i < nr_ran && ran[i] != item; i++)
		;
	return i;
}

static void record_and_repeat(struct wsx_task *task)
{
	record(task);
	if (nr_ran < ITEMS / 2)
		wsx_spawn(ex, task);
}

static void tick_serves_every_source(struct kunit *test)
{
	unsigned int i;

	items[0].task.fn = record_and_repeat;
	wsx_spawn(ex, &items[0].task);
	for (i = 0; i < WSX_NR_SHARED; i++)
		to_fifo(&ex->shared[i].fifo, 1 + i, 2 + i);
	to_fifo(&me->pinned.fifo, 4, 5);
	to_fifo(&me->inbox.fifo, 5, 6);
	run_all();
	for (i = 0; i < 5; i++)
		KUNIT_EXPECT_LE(test, position(1 + i), WSX_TICK_TASKS + i);
}

static void slow_repeat(struct wsx_task *task)
{
	usleep_range(100, 110);
	record(task);
	if (nr_ran == 200)
		to_fifo(&global->fifo, 1, 2);
	if (nr_ran < 300)
		wsx_spawn(ex, task);
}

static void tick_comes_sooner_among_long_tasks(struct kunit *test)
{
	items[0].task.fn = slow_repeat;
	wsx_spawn(ex, &items[0].task);
	run_all();
	KUNIT_EXPECT_LE(test, position(1), 200 + 4);
}

/* Items 0 and 1 keep the slot and the queue full, 2 the inbox, and 3 the global queue. */
static void slow_refill(struct wsx_task *task)
{
	unsigned int item = to_item(task) - items;

	usleep_range(300, 310);
	record(task);
	if (nr_ran > 200)
		return;
	if (item < 2)
		wsx_spawn(ex, task);
	else
		to_fifo(item == 2 ? &me->inbox.fifo : &global->fifo, item, item + 1);
}

static void no_source_starves_when_every_task_is_a_tick(struct kunit *test)
{
	unsigned int i, turns[4] = {};

	for (i = 0; i < 4; i++) {
		items[i].task.fn = slow_refill;
		slow_refill(&items[i].task);
	}
	run_all();
	for (i = 100; i < 200; i++)
		turns[ran[i]]++;
	for (i = 0; i < 4; i++)
		KUNIT_EXPECT_GE(test, turns[i], 10);
}

static void next_slot_runs_only_a_few_times_in_a_row(struct kunit *test)
{
	items[0].task.fn = record_and_repeat;
	wsx_spawn(ex, &items[0].task);
	wsx_spawn(ex, &items[1].task);
	run_all();
	KUNIT_EXPECT_LE(test, position(1), WSX_NEXT_STREAK);
}

static void yield_goes_behind_the_queue_and_the_inbox(struct kunit *test)
{
	unsigned int round, i;
	struct wsx_task *last;

	for (round = 0; round < 2; round++) {
		for (i = 0; i < 5; i++)
			wsx_spawn(ex, &items[i].task);
		to_fifo(&me->inbox.fifo, 5, 5 + round);
		wsx_yield(ex, wsx_take_next(me));
		KUNIT_EXPECT_NULL(test, me->next);
		last = round ? items[5].task.next : *wsx_queue_slot(&me->queue, me->queue.tail - 1);
		KUNIT_EXPECT_PTR_EQ(test, last, &items[0].task);
		run_all();
	}
}

static void failed_steals_are_counted_by_cause(struct kunit *test)
{
	KUNIT_EXPECT_NULL(test, wsx_search_abroad(me));
	KUNIT_EXPECT_TRUE(test, me->count.steals_empty == 1 && !me->count.steals_lost);
	/* As if a push were halfway. */
	to_fifo(&other->inbox.fifo, 0, 2);
	items[0].task.next = NULL;
	wsx_stock(other);
	KUNIT_EXPECT_NULL(test, wsx_search_abroad(me));
	KUNIT_EXPECT_TRUE(test, me->count.steals_empty == 1 && me->count.steals_lost == 1);
	KUNIT_EXPECT_EQ(test, total_counters(ex).steal_tries, 2);
}

static void search_drops_an_empty_p_but_not_a_stuck_slot(struct kunit *test)
{
	other->next = &items[0].task;
	KUNIT_EXPECT_NULL(test, wsx_search_abroad(me));
	KUNIT_EXPECT_TRUE(test, test_bit(other->index, ex->stocked));
	other->count.tasks++;
	KUNIT_EXPECT_NULL(test, wsx_search_abroad(me));
	KUNIT_EXPECT_EQ(test, test_bit(other->index, ex->stocked), !WSX_TESTS_STOCK);

	other->next = NULL;
	pin_to(1);
	wsx_spawn(ex, &items[1].task);
	pin_to(0);
	KUNIT_EXPECT_TRUE(test, wsx_has_work(ex, false));
	KUNIT_EXPECT_EQ(test, search(), 1);
}

static void searchers_are_at_most_half_of_the_busy(struct kunit *test)
{
	wsx_queue_push(&other->queue, &items[0].task);
	atomic_set(&ex->nr_searching, 1);
	KUNIT_EXPECT_EQ(test, search(), ITEMS);
	atomic_set(&ex->nr_searching, 0);
	KUNIT_EXPECT_EQ(test, search(), 0);
}

static void worker_runs_next_the_waiter_that_it_wakes(struct kunit *test)
{
	struct wsx_semaphore sem;
	struct wsx_waiter waiter;

	wsx_semaphore_init(&sem, 0);
	wsx_waiter_init(&waiter, ex, NULL);
	KUNIT_ASSERT_FALSE(test, wsx_semaphore_down_or_park(&sem, &waiter));
	wsx_spawn(ex, &items[0].task);
	wsx_semaphore_up(&sem);
	KUNIT_EXPECT_PTR_EQ(test, wsx_take_next(me), &waiter.task);
	KUNIT_EXPECT_PTR_EQ(test, wsx_queue_pop(&me->queue), &items[0].task);
}

/* In the @nth period from now, tasks wait @us on the first P, and 1 µs on the other. */
static void sample(unsigned int nth, unsigned int us)
{
	static u64 base;

	if (!nth)
		base = wsx_host_now();
	wsx_record_latency(me, base + (u64)nth * WSX_PERIOD_NS, us);
	wsx_record_latency(other, base + (u64)nth * WSX_PERIOD_NS, 1);
}

static void weights_follow_the_mean_of_ten_seconds(struct kunit *test)
{
	sample(0, 504);
	sample(0, 104);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT);
	sample(1, 2092);
	KUNIT_EXPECT_EQ(test, me->history.mean_us, 304);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT / 4);
	KUNIT_EXPECT_EQ(test, other->weight, WSX_FULL_WEIGHT);
	sample(19, 900);
	KUNIT_EXPECT_EQ(test, me->history.mean_us, 900);
	sample(20, 0);
	KUNIT_EXPECT_EQ(test, me->history.mean_us, 1496);
	sample(40, 0);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT);
	KUNIT_EXPECT_EQ(test, me->count.weighings, 5);
}

static void prompt_wake_ups_restore_a_weight_early(struct kunit *test)
{
	unsigned int i;

	sample(0, 100000);
	for (i = 0; i < 64; i++)
		sample(1, 10);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT);
	sample(2, 10);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT);
}

static void p_without_samples_makes_no_other_slow(struct kunit *test)
{
	wsx_record_latency(me, wsx_host_now(), 5000);
	wsx_record_latency(me, wsx_host_now() + WSX_PERIOD_NS, 5000);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT);
	KUNIT_EXPECT_EQ(test, other->weight, WSX_FULL_WEIGHT);
}

static void weights_can_be_off(struct kunit *test)
{
	ex->flags = WSX_EXECUTOR_NO_WEIGHTS;
	sample(0, 100000);
	sample(1, 0);
	KUNIT_EXPECT_EQ(test, me->weight, WSX_FULL_WEIGHT);
}

static void slow_p_takes_less_and_is_woken_last(struct kunit *test)
{
	sample(0, 304);
	sample(1, 304);
	to_fifo(&global->fifo, 0, 100);
	KUNIT_EXPECT_EQ(test, search(), 0);
	KUNIT_EXPECT_EQ(test, me->count.global, 100 / 5 + 1);

	me->worker->host.thread = NULL;
	me->state = WSX_P_IDLE;
	other->state = WSX_P_IDLE;
	ex->parked[0] = 3;
	atomic_set(&ex->nr_idle, 2);
	preempt_disable();
	wsx_spawn(ex, &items[100].task);
	KUNIT_EXPECT_EQ(test, other->state, WSX_P_SUMMONED);

	/* With no other to wake, it is called, and nobody relies on its search. */
	me->state = WSX_P_IDLE;
	other->state = WSX_P_ACTIVE;
	atomic_set(&ex->nr_idle, 1);
	atomic_set(&ex->nr_searching, 0);
	wsx_spawn(ex, &items[101].task);
	KUNIT_EXPECT_EQ(test, me->state, WSX_P_CALLED);
	KUNIT_EXPECT_EQ(test, atomic_read(&ex->nr_searching), 0);
	preempt_enable();
}

static void make_idle(struct wsx_p *p, unsigned int weight)
{
	p->weight = weight;
	p->state = WSX_P_IDLE;
	/* So that its tick finds nothing to do. */
	WRITE_ONCE(p->tick_alarm.is_set, 1);
	set_bit(p->index, ex->parked);
	atomic_inc(&ex->nr_idle);
}

static void of_two_slow_ps_the_heavier_is_woken(struct kunit *test)
{
	me->worker->host.thread = NULL;
	make_idle(me, 100);
	make_idle(other, 200);
	wsx_spawn(ex, &items[0].task);
	KUNIT_EXPECT_EQ(test, me->state, WSX_P_IDLE);
	KUNIT_EXPECT_EQ(test, other->state, WSX_P_CALLED);
}

static void held_p_is_woken_for_a_pinned_task_once_it_is_released(struct kunit *test)
{
	make_idle(me, WSX_FULL_WEIGHT);
	KUNIT_ASSERT_PTR_EQ(test, wsx_hold(ex), me);
	KUNIT_EXPECT_TRUE(test, wsx_spawn_on(ex, 0, &items[0].task));
	KUNIT_EXPECT_EQ(test, me->state, WSX_P_HELD);
	wsx_release(me);
	KUNIT_EXPECT_EQ(test, me->state, WSX_P_CALLED);
	KUNIT_EXPECT_EQ(test, atomic_read(&ex->nr_idle), 0);
}

static void watchdog_waits_until_a_queue_is_held_up(struct kunit *test)
{
	struct wsx_alarm *alarm = &me->stall_alarm;

	me->worker->turn = 1;
	alarm->fn(alarm);
	KUNIT_EXPECT_TRUE(test, hrtimer_cancel(&alarm->timer));
	KUNIT_EXPECT_EQ(test, me->count.stalls, 0);
	to_fifo(&ex->shared[WSX_WOKEN].fifo, 0, 1);
	alarm->fn(alarm);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&alarm->timer));
	KUNIT_EXPECT_EQ(test, me->count.stalls, 1);
}

static void counters_do_not_wait_for_a_worker_that_is_changing_phase(struct kunit *test)
{
	struct wsx_counters counters;

	me->spent_ns[WSX_RESTING] = 7;
	me->phase_since = 0;
	KUNIT_ASSERT_EQ(test, wsx_executor_counters(ex, 0, &counters), 0);
	KUNIT_EXPECT_EQ(test, counters.idle_ns, 7);
}

static void worker_that_has_lost_its_p_spawns_like_any_thread(struct kunit *test)
{
	me->worker->claim = me->worker;
	wsx_spawn(ex, &items[0].task);
	wsx_yield(ex, &items[1].task);
	KUNIT_EXPECT_NULL(test, me->next);
	KUNIT_EXPECT_EQ(test, local_read(&me->inbox.pushed), 2);
}

static struct kunit_case order_cases[] = {
	KUNIT_CASE(sources_come_in_the_stated_order),
	KUNIT_CASE(steal_first_swaps_the_first_two),
	KUNIT_CASE(global_batch_is_a_fair_share),
	KUNIT_CASE(global_batch_is_at_most_half_a_queue_plus_one),
	KUNIT_CASE(full_queue_sheds_its_older_half),
	KUNIT_CASE(worker_runs_its_spawns_in_order),
	KUNIT_CASE(interrupt_on_a_worker_uses_the_inbox),
	KUNIT_CASE(tick_serves_every_source),
	KUNIT_CASE(tick_comes_sooner_among_long_tasks),
	KUNIT_CASE(no_source_starves_when_every_task_is_a_tick),
	KUNIT_CASE(next_slot_runs_only_a_few_times_in_a_row),
	KUNIT_CASE(yield_goes_behind_the_queue_and_the_inbox),
	KUNIT_CASE(failed_steals_are_counted_by_cause),
	KUNIT_CASE(search_drops_an_empty_p_but_not_a_stuck_slot),
	KUNIT_CASE(searchers_are_at_most_half_of_the_busy),
	KUNIT_CASE(worker_runs_next_the_waiter_that_it_wakes),
	KUNIT_CASE(weights_follow_the_mean_of_ten_seconds),
	KUNIT_CASE(prompt_wake_ups_restore_a_weight_early),
	KUNIT_CASE(p_without_samples_makes_no_other_slow),
	KUNIT_CASE(weights_can_be_off),
	KUNIT_CASE(slow_p_takes_less_and_is_woken_last),
	KUNIT_CASE(of_two_slow_ps_the_heavier_is_woken),
	KUNIT_CASE(held_p_is_woken_for_a_pinned_task_once_it_is_released),
	KUNIT_CASE(counters_do_not_wait_for_a_worker_that_is_changing_phase),
	KUNIT_CASE(worker_that_has_lost_its_p_spawns_like_any_thread),
	KUNIT_CASE(watchdog_waits_until_a_queue_is_held_up),
	{}
};

static struct kunit_suite order_suite = {
	.name = "wsx_order",
	.init = order_init,
	.test_cases = order_cases,
};

kunit_test_suite(order_suite);
