// SPDX-License-Identifier: GPL-2.0-only
/* What the locks protect is plain data, so that ThreadSanitizer sees any lack of order. */

#include <linux/string.h>
#include <wsx/strand.h>
#include <wsx/sync.h>

#include "locks.h"
#include "sched/sched.h"

#define ACTORS 64

#define expect(condition) ((void)((condition) || cmpxchg(&failed_line, 0, __LINE__)))
#define for_each_actor(a) for (a = actors; a < actors + ACTORS; a++)

static struct actor {
	struct wsx_waiter waiter;
	unsigned int id, turns;
	bool waited;
} actors[ACTORS];

static struct wsx_executor *ex;
static struct wsx_mutex mutex;
static struct wsx_rwlock rwlock;
static struct wsx_cond cond;
static struct wsx_semaphore sem;
static struct wsx_channel channel;
static struct wsx_strand strand;
static unsigned int turns, total, stock;
static atomic_t inside, arrivals;
static int failed_line;

static struct actor *to_actor(struct wsx_task *task)
{
	return container_of(task, struct actor, waiter.task);
}

static void cast(void (*fn)(struct wsx_task *))
{
	struct actor *a;

	total = 0;
	atomic_set(&arrivals, 0);
	for_each_actor(a) {
		*a = (struct actor){ .id = a - actors, .turns = turns };
		wsx_waiter_init(&a->waiter, ex, fn);
	}
}

static void launch(void (*fn)(struct wsx_task *))
{
	struct actor *a;

	cast(fn);
	for_each_actor(a)
		wsx_spawn(ex, &a->waiter.task);
}

/* Whether this run of the task starts a turn, rather than follows a wait. */
static bool must_ask(struct actor *a)
{
	bool waited = a->waited;

	a->waited = true;
	return !waited;
}

/* Now and then holds on through a yield, so that others park even on one CPU. */
static bool lingers(struct actor *a)
{
	if (a->turns % 8 != 2)
		return false;
	a->turns--;
	wsx_yield(ex, &a->waiter.task);
	return true;
}

static void next_turn(struct actor *a)
{
	a->waited = false;
	if (--a->turns)
		wsx_yield(ex, &a->waiter.task);
}

/* Each linger merges two turns. */
static unsigned int turns_taken(void)
{
	return turns - turns / 8;
}

static void add_alone(void)
{
	expect(atomic_add_return(ACTORS + 1, &inside) == ACTORS + 1);
	atomic_add(-ACTORS - 1, &inside);
	total++;
}

static void lock_and_add(struct wsx_task *task)
{
	struct actor *a = to_actor(task);

	if ((must_ask(a) && !wsx_mutex_lock_or_park(&mutex, &a->waiter)) || lingers(a))
		return;
	total++;
	wsx_mutex_unlock(&mutex);
	next_turn(a);
}

static void mutex_excludes_tasks_and_threads(void)
{
	unsigned int i;

	launch(lock_and_add);
	for (i = 0; i < turns; i++) {
		wsx_mutex_lock(&mutex);
		total++;
		wsx_mutex_unlock(&mutex);
	}
	wsx_executor_drain(ex);
	expect(total == ACTORS * turns_taken() + turns);
}

static void unlock_in_order(struct wsx_task *task)
{
	expect(to_actor(task)->id == total++);
	wsx_mutex_unlock(&mutex);
}

static void mutex_hands_over_in_order_after_1ms(void)
{
	struct actor *a;

	cast(unlock_in_order);
	wsx_mutex_lock(&mutex);
	for_each_actor(a)
		expect(!wsx_mutex_lock_or_park(&mutex, &a->waiter));
	wsx_host_sleep_us(1100);
	wsx_mutex_unlock(&mutex);
	while (!wsx_mutex_trylock(&mutex))
		wsx_host_sleep_us(1);
	expect(total == ACTORS);
	wsx_mutex_unlock(&mutex);
}

/* The waiter goes to this worker's slot, so it has seldom run by the trylock. */
static void try_to_barge(struct wsx_task *task)
{
	expect(!wsx_mutex_lock_or_park(&mutex, &actors[0].waiter));
	wsx_mutex_unlock(&mutex);
	if (wsx_mutex_trylock(&mutex)) {
		stock += !total;
		wsx_mutex_unlock(&mutex);
	}
}

static void mutex_lets_newcomers_barge(void)
{
	unsigned int tries;

	for (tries = 0; tries < 1000 && !stock; tries++) {
		cast(unlock_in_order);
		wsx_mutex_lock(&mutex);
		wsx_task_init(&actors[1].waiter.task, try_to_barge);
		wsx_spawn(ex, &actors[1].waiter.task);
		wsx_executor_drain(ex);
		expect(total == 1);
	}
	expect(stock);
}

/* Ten holds of 100 µs make 1 ms. */
static void hold_and_relock(struct wsx_task *task)
{
	unsigned int holds = 0;

	expect(!wsx_mutex_lock_or_park(&mutex, &actors[0].waiter));
	do {
		wsx_pause(101000);
		wsx_mutex_unlock(&mutex);
		wsx_mutex_lock(&mutex);
	} while (!total && ++holds < 10);
	expect(total);
	wsx_mutex_unlock(&mutex);
}

static void relocking_task_does_not_starve_another(void)
{
	cast(unlock_in_order);
	wsx_mutex_lock(&mutex);
	wsx_task_init(&actors[1].waiter.task, hold_and_relock);
	wsx_spawn(ex, &actors[1].waiter.task);
}

static void read_shared(void)
{
	expect(atomic_inc_return(&inside) <= ACTORS + 1 && total <= (ACTORS + 1) * turns);
	atomic_dec(&inside);
}

static bool is_writer(struct actor *a)
{
	return a->id % 4 == 0;
}

static bool rwlock_or_park(struct actor *a)
{
	return is_writer(a) ? wsx_write_lock_or_park(&rwlock, &a->waiter) :
			      wsx_read_lock_or_park(&rwlock, &a->waiter);
}

static void read_or_write(struct wsx_task *task)
{
	struct actor *a = to_actor(task);

	if ((must_ask(a) && !rwlock_or_park(a)) || lingers(a))
		return;
	if (is_writer(a))
		add_alone();
	else
		read_shared();
	wsx_rwlock_unlock(&rwlock);
	next_turn(a);
}

static void rwlock_excludes_tasks_and_threads(void)
{
	unsigned int i;

	launch(read_or_write);
	for (i = 0; i < turns; i++) {
		wsx_write_lock(&rwlock);
		add_alone();
		wsx_rwlock_unlock(&rwlock);
		wsx_read_lock(&rwlock);
		read_shared();
		wsx_rwlock_unlock(&rwlock);
	}
	wsx_executor_drain(ex);
	expect(total == ACTORS / 4 * turns_taken() + turns);
}

static void arrive(struct wsx_task *task)
{
	to_actor(task)->waited = true;
	atomic_inc(&arrivals);
}

/* Whether just the first @count actors have run. */
static bool arrived(unsigned int count)
{
	wsx_executor_drain(ex);
	return atomic_read(&arrivals) == count && (!count || actors[count - 1].waited);
}

static void readers_share_and_never_pass_a_writer(void)
{
	unsigned int i;
	struct actor *a;

	cast(arrive);
	wsx_read_lock(&rwlock);
	for_each_actor(a)
		expect(!rwlock_or_park(a));
	for (i = 0; i <= ACTORS; i++) {
		/* A writer, and then three readers together. */
		expect(arrived(i % 4 <= 1 ? i : (i | 3) + 1));
		wsx_rwlock_unlock(&rwlock);
	}
	expect(wsx_write_lock_or_park(&rwlock, &actors[0].waiter));
}

static bool in_stock(void *unused)
{
	return stock;
}

static void consume(struct wsx_task *task)
{
	struct actor *a = to_actor(task);

	if (must_ask(a) && !wsx_mutex_lock_or_park(&mutex, &a->waiter))
		return;
	if (!wsx_cond_wait_or_park(&cond, &mutex, in_stock, NULL, &a->waiter))
		return;
	stock--;
	total++;
	wsx_cond_broadcast(&cond);
	wsx_mutex_unlock(&mutex);
	next_turn(a);
}

static bool sold_out(void *unused)
{
	return !stock;
}

static void condition_feeds_tasks_and_threads(void)
{
	unsigned int i;

	launch(consume);
	wsx_mutex_lock(&mutex);
	for (i = 0; i < turns; i++) {
		stock = ACTORS;
		wsx_cond_signal(&cond);
		expect(!wsx_cond_wait(&cond, &mutex, sold_out, NULL) && !stock);
	}
	expect(total == ACTORS * turns);
	wsx_mutex_unlock(&mutex);
}

static void arrive_and_unlock(struct wsx_task *task)
{
	expect(stock && !wsx_mutex_trylock(&mutex));
	arrive(task);
	wsx_mutex_unlock(&mutex);
}

static void condition_wakes_in_order_and_only_when_true(void)
{
	struct actor *a;

	cast(arrive_and_unlock);
	for_each_actor(a) {
		wsx_mutex_lock(&mutex);
		expect(!wsx_cond_wait_or_park(&cond, &mutex, in_stock, NULL, &a->waiter));
	}
	/* The first fails its test, and goes to the back. */
	wsx_cond_signal(&cond);
	expect(arrived(0));
	stock = 1;
	wsx_cond_signal(&cond);
	wsx_executor_drain(ex);
	expect(atomic_read(&arrivals) == 1 && actors[1].waited);
	wsx_cond_broadcast(&cond);
	expect(arrived(ACTORS));
}

/* Plays an interrupt that lands just after the test has failed. */
static bool signal_after_test(void *unused)
{
	if (stock)
		return true;
	stock = 1;
	wsx_cond_signal(&cond);
	return false;
}

static void signal_between_test_and_park_is_not_lost(void)
{
	cast(arrive_and_unlock);
	wsx_mutex_lock(&mutex);
	expect(wsx_cond_wait_or_park(&cond, &mutex, signal_after_test, NULL, &actors[0].waiter));
}

static void down_and_add(struct wsx_task *task)
{
	struct actor *a = to_actor(task);

	if ((must_ask(a) && !wsx_semaphore_down_or_park(&sem, &a->waiter)) || lingers(a))
		return;
	total++;
	wsx_semaphore_up(&sem);
	next_turn(a);
}

static void semaphore_counts_and_serves_in_order(void)
{
	unsigned int i;
	struct actor *a;

	wsx_semaphore_init(&sem, 2);
	cast(arrive);
	expect(wsx_semaphore_trydown(&sem) && !wsx_semaphore_down(&sem));
	for_each_actor(a)
		expect(!wsx_semaphore_down_or_park(&sem, &a->waiter));
	for_each_actor(a) {
		wsx_semaphore_up(&sem);
		expect(!wsx_semaphore_trydown(&sem) && arrived(a->id + 1));
	}

	wsx_semaphore_up(&sem);
	launch(down_and_add);
	for (i = 0; i < turns; i++) {
		expect(!wsx_semaphore_down(&sem));
		total++;
		wsx_semaphore_up(&sem);
	}
	wsx_executor_drain(ex);
	expect(total == ACTORS * turns_taken() + turns);
}

static void send_all(struct wsx_task *task)
{
	struct actor *a = to_actor(task);
	unsigned long item;

	while (a->turns) {
		item = --a->turns * ACTORS + a->id;
		if (wsx_channel_send_or_park(&channel, (void *)item, &a->waiter))
			return;
	}
}

static void receive_all(struct wsx_task *task)
{
	struct wsx_waiter *waiter = &to_actor(task)->waiter;
	int err = waiter->err;

	for (; !err; err = wsx_channel_recv_or_park(&channel, waiter))
		atomic_add((unsigned long)waiter->item, &inside);
	if (err == -EPIPE)
		arrive(task);
}

static void pass_through(void **slots, unsigned int capacity)
{
	unsigned int left[ACTORS] = {};
	unsigned long i, item;
	void *got;

	wsx_channel_init(&channel, slots, capacity);
	launch(send_all);
	for (i = 0; i < ACTORS * turns; i++) {
		expect(!wsx_channel_recv(&channel, &got));
		item = (unsigned long)got;
		expect(item / ACTORS == turns - ++left[item % ACTORS]);
	}
	expect(wsx_channel_try_recv(&channel, &got) == -EAGAIN);
	wsx_executor_drain(ex);

	atomic_set(&inside, 0);
	launch(receive_all);
	for (i = 1; i <= turns; i++)
		expect(!wsx_channel_send(&channel, (void *)i));
	wsx_channel_close(&channel);
	expect(arrived(ACTORS) && atomic_read(&inside) == turns * (turns + 1) / 2);
}

static void channel_is_bounded_ordered_and_closes(void)
{
	static void *slots[7];
	void *got;

	pass_through(NULL, 0);
	pass_through(slots, 1);
	pass_through(slots, 7);

	cast(arrive);
	wsx_channel_init(&channel, slots, 1);
	expect(!wsx_channel_try_send(&channel, &sem));
	expect(wsx_channel_try_send(&channel, NULL) == -EAGAIN);
	expect(wsx_channel_send_or_park(&channel, NULL, &actors[0].waiter) == -EINPROGRESS);
	wsx_channel_close(&channel);
	expect(arrived(1) && actors[0].waiter.err == -EPIPE);
	expect(!wsx_channel_recv(&channel, &got) && got == &sem);
	expect(wsx_channel_recv_or_park(&channel, &actors[1].waiter) == -EPIPE);
	expect(actors[1].waiter.err == -EPIPE && wsx_channel_send(&channel, NULL) == -EPIPE);
	expect(wsx_channel_recv(&channel, &got) == -EPIPE);
}

/* Each goes to the back again, so the actors take strict turns. */
static void rotate_on_strand(struct wsx_task *task)
{
	struct actor *a = to_actor(task);

	expect(a->id == total % ACTORS);
	add_alone();
	if (--a->turns)
		wsx_strand_spawn(&strand, task);
}

static void fill_strand(struct wsx_task *task)
{
	struct actor *a;

	for_each_actor(a)
		wsx_strand_spawn(&strand, &a->waiter.task);
}

static void add_and_leave_strand(struct wsx_task *task);

static void join_strand(struct wsx_task *task)
{
	wsx_task_init(task, add_and_leave_strand);
	wsx_strand_spawn(&strand, task);
}

static void add_and_leave_strand(struct wsx_task *task)
{
	total++;
	wsx_task_init(task, join_strand);
	next_turn(to_actor(task));
}

static void strand_runs_one_at_a_time_in_order(void)
{
	static struct wsx_task first;

	wsx_strand_init(&strand, ex);
	cast(rotate_on_strand);
	wsx_task_init(&first, fill_strand);
	wsx_strand_spawn(&strand, &first);
	wsx_executor_drain(ex);
	expect(total == ACTORS * turns);

	launch(join_strand);
	wsx_executor_drain(ex);
	expect(total == ACTORS * turns);
}

static void note_pinned(struct wsx_task *task)
{
	expect(wsx_host_cpu() == 1 && to_actor(task)->id + 1 == atomic_inc_return(&arrivals));
}

static void pinned_tasks_stay_and_keep_their_order(void)
{
	unsigned int i;
	struct actor *a;

	for (i = 0; i < turns / 8; i++) {
		cast(note_pinned);
		for_each_actor(a)
			expect(wsx_spawn_on(ex, 1, &a->waiter.task));
		wsx_executor_drain(ex);
		expect(atomic_read(&arrivals) == ACTORS);
	}
	expect(!wsx_spawn_on(ex, nr_cpu_ids, &actors[0].waiter.task));
}

#define CHECK(function) { #function, function }

const struct lock_check lock_checks[NR_LOCK_CHECKS] = {
	CHECK(mutex_excludes_tasks_and_threads),
	CHECK(mutex_hands_over_in_order_after_1ms),
	CHECK(mutex_lets_newcomers_barge),
	CHECK(relocking_task_does_not_starve_another),
	CHECK(rwlock_excludes_tasks_and_threads),
	CHECK(readers_share_and_never_pass_a_writer),
	CHECK(condition_feeds_tasks_and_threads),
	CHECK(condition_wakes_in_order_and_only_when_true),
	CHECK(signal_between_test_and_park_is_not_lost),
	CHECK(semaphore_counts_and_serves_in_order),
	CHECK(channel_is_bounded_ordered_and_closes),
	CHECK(strand_runs_one_at_a_time_in_order),
	CHECK(pinned_tasks_stay_and_keep_their_order),
};

int run_lock_check(const struct lock_check *check, struct wsx_executor *on, unsigned int size)
{
	ex = on;
	turns = size & ~7;
	stock = 0;
	failed_line = 0;
	atomic_set(&inside, 0);
	wsx_mutex_init(&mutex);
	wsx_rwlock_init(&rwlock);
	wsx_cond_init(&cond);
	check->run();
	wsx_executor_drain(ex);
	return failed_line;
}
