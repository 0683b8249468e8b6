// SPDX-License-Identifier: GPL-2.0-only
/* sync.mutex and sync.channel. */

#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>
#include <wsx/sync.h>

#include "bench.h"

#define LOCKERS	1000
#define PAIRS	1000

static DECLARE_COMPLETION(finished);
static atomic_t unfinished;

static void finish(void)
{
	if (atomic_dec_and_test(&unfinished))
		complete(&finished);
}

static s64 wait_since(u64 start)
{
	u64 took;

	wait_for_completion(&finished);
	took = ktime_get_ns() - start;
	bench_peers_flush();
	return took;
}

/* Each turn locks, adds to the total, unlocks, and queues the next behind the others. */
struct locker {
	struct wsx_waiter waiter;
	struct work_struct work;
	struct workqueue_struct *queue;
	unsigned int turns;
	bool parked;
};

static struct wsx_mutex wsx_lock;
static DEFINE_MUTEX(kernel_lock);
static unsigned int total;

static void locker_task(struct wsx_task *task)
{
	struct locker *locker = container_of(task, struct locker, waiter.task);

	if (!locker->parked) {
		locker->parked = true;
		if (!wsx_mutex_lock_or_park(&wsx_lock, &locker->waiter))
			return;
	}
	locker->parked = false;
	total++;
	wsx_mutex_unlock(&wsx_lock);
	if (--locker->turns)
		wsx_yield(wsx_system, task);
	else
		finish();
}

static void locker_work(struct work_struct *work)
{
	struct locker *locker = container_of(work, struct locker, work);

	mutex_lock(&kernel_lock);
	total++;
	mutex_unlock(&kernel_lock);
	if (--locker->turns)
		queue_work(locker->queue, work);
	else
		finish();
}

s64 bench_mutex(enum bench_contestant who, unsigned int count)
{
	struct locker *lockers, *locker;
	unsigned int cpu = 0;
	s64 took;

	if (count % LOCKERS)
		return -EINVAL;
	lockers = vcalloc(LOCKERS, sizeof(*lockers));
	if (!lockers)
		return -ENOMEM;
	wsx_mutex_init(&wsx_lock);
	total = 0;
	atomic_set(&unfinished, LOCKERS);

	took = ktime_get_ns();
	for (locker = lockers; locker < lockers + LOCKERS; locker++) {
		locker->turns = count / LOCKERS;
		if (who == BENCH_WSX) {
			wsx_waiter_init(&locker->waiter, wsx_system, locker_task);
			wsx_spawn(wsx_system, &locker->waiter.task);
			continue;
		}
		locker->queue = who == BENCH_PERCPU ? bench_percpu : bench_unbound;
		INIT_WORK(&locker->work, locker_work);
		cpu = cpumask_next(cpu, cpu_online_mask);
		cpu = cpu < nr_cpu_ids ? cpu : cpumask_first(cpu_online_mask);
		queue_work_on(cpu, locker->queue, &locker->work);
	}
	took = wait_since(took);
	vfree(lockers);
	return total == count ? took : -EBADE;
}

/* Receives a number, and sends the next to its partner. */
struct player {
	struct wsx_waiter waiter;
	struct wsx_channel channel;
	void *slot;
	struct player *partner;
	unsigned long turns, last;
} ____cacheline_aligned_in_smp;

static void play(struct wsx_task *task)
{
	struct player *player = container_of(task, struct player, waiter.task);

	do {
		player->last = (unsigned long)player->waiter.item;
		WARN_ON(wsx_channel_try_send(&player->partner->channel, player->waiter.item + 1));
		if (!--player->turns) {
			finish();
			return;
		}
	} while (!wsx_channel_recv_or_park(&player->channel, &player->waiter));
}

/* @count is the number of messages. */
s64 bench_channel(unsigned int count)
{
	unsigned long i, sum = 0, turns = count / (2 * PAIRS);
	struct player *players;
	s64 took;

	if (count % (2 * PAIRS))
		return -EINVAL;
	players = vcalloc(2 * PAIRS, sizeof(*players));
	if (!players)
		return -ENOMEM;
	atomic_set(&unfinished, 2 * PAIRS);

	took = ktime_get_ns();
	for (i = 0; i < 2 * PAIRS; i++) {
		players[i].partner = &players[i ^ 1];
		players[i].turns = turns;
		wsx_waiter_init(&players[i].waiter, wsx_system, play);
		wsx_channel_init(&players[i].channel, &players[i].slot, 1);
		WARN_ON(!wsx_channel_recv_or_park(&players[i].channel, &players[i].waiter));
		if (i % 2)
			WARN_ON(wsx_channel_try_send(&players[i].channel, NULL));
	}
	took = wait_since(took);
	for (i = 0; i < 2 * PAIRS; i += 2)
		sum += players[i].last + 1;
	vfree(players);
	return sum == count ? took : -EBADE;
}
