// SPDX-License-Identifier: GPL-2.0-only
/* sync.mutex, sync.rwlock, sync.semaphore and *.cond: tasks, against items on the kernel's. */

#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/semaphore.h>
#include <linux/vmalloc.h>
#include <linux/wait.h>
#include <wsx/sync.h>

#include "bench.h"

#define LOCKERS		1000
#define READS_A_WRITE	10

enum kind { MUTEX, RWLOCK, SEMAPHORE };

static const char * const kind_names[] = { "sync.mutex", "sync.rwlock", "sync.semaphore" };

/* Each turn locks, adds to the total, unlocks, and queues the next behind the others. */
struct locker {
	struct wsx_waiter waiter;
	struct work_struct work;
	unsigned int turns;
	bool parked;
};

static enum kind kind;
static struct workqueue_struct *queue;
static struct locker *lockers;
static unsigned int total;

static struct wsx_mutex wsx_lock;
static struct wsx_rwlock wsx_rwlock;
static struct wsx_semaphore wsx_units;
static struct wsx_cond wsx_turn;
static DEFINE_MUTEX(kernel_lock);
static DECLARE_RWSEM(kernel_rwlock);
static DEFINE_SEMAPHORE(kernel_units, 1);
static DECLARE_WAIT_QUEUE_HEAD(kernel_turn);

static __always_inline bool writes(struct locker *locker)
{
	return kind != RWLOCK || !(locker->turns % READS_A_WRITE);
}

static __always_inline bool lock_or_park(struct locker *locker)
{
	if (kind == MUTEX)
		return wsx_mutex_lock_or_park(&wsx_lock, &locker->waiter);
	if (kind == SEMAPHORE)
		return wsx_semaphore_down_or_park(&wsx_units, &locker->waiter);
	return writes(locker) ? wsx_write_lock_or_park(&wsx_rwlock, &locker->waiter) :
				wsx_read_lock_or_park(&wsx_rwlock, &locker->waiter);
}

static void locker_task(struct wsx_task *task)
{
	struct locker *locker = container_of(task, struct locker, waiter.task);

	if (!locker->parked) {
		locker->parked = true;
		if (!lock_or_park(locker))
			return;
	}
	locker->parked = false;
	if (writes(locker))
		total++;
	if (kind == MUTEX)
		wsx_mutex_unlock(&wsx_lock);
	else if (kind == SEMAPHORE)
		wsx_semaphore_up(&wsx_units);
	else
		wsx_rwlock_unlock(&wsx_rwlock);
	if (--locker->turns)
		wsx_yield(wsx_system, task);
	else
		bench_finish();
}

static void locker_work(struct work_struct *work)
{
	struct locker *locker = container_of(work, struct locker, work);

	if (kind == MUTEX) {
		mutex_lock(&kernel_lock);
		total++;
		mutex_unlock(&kernel_lock);
	} else if (kind == SEMAPHORE) {
		down(&kernel_units);
		total++;
		up(&kernel_units);
	} else if (writes(locker)) {
		down_write(&kernel_rwlock);
		total++;
		up_write(&kernel_rwlock);
	} else {
		down_read(&kernel_rwlock);
		up_read(&kernel_rwlock);
	}
	if (--locker->turns)
		queue_work(queue, work);
	else
		bench_finish();
}

/* Returns the time, or an error unless the total has reached @expected. */
static s64 contend(unsigned int count, unsigned int turns, unsigned int expected, bool spread,
		   void (*task_fn)(struct wsx_task *), work_func_t work_fn)
{
	unsigned int cpu = cpumask_first(cpu_online_mask);
	struct locker *locker;
	u64 took;

	lockers = vcalloc(count, sizeof(*lockers));
	if (!lockers)
		return -ENOMEM;
	wsx_mutex_init(&wsx_lock);
	wsx_rwlock_init(&wsx_rwlock);
	wsx_semaphore_init(&wsx_units, 1);
	wsx_cond_init(&wsx_turn);
	total = 0;
	bench_expect(count);

	bench_start();
	for (locker = lockers; locker < lockers + count; locker++) {
		locker->turns = turns;
		if (!queue) {
			wsx_waiter_init(&locker->waiter, wsx_system, task_fn);
			wsx_spawn(wsx_system, &locker->waiter.task);
			continue;
		}
		INIT_WORK(&locker->work, work_fn);
		if (spread)
			cpu = cpumask_nth((locker - lockers) % num_online_cpus(), cpu_online_mask);
		queue_work_on(cpu, queue, &locker->work);
	}
	bench_await();
	took = bench_stop();
	bench_peers_flush();
	vfree(lockers);
	return total == expected ? took : -EBADE;
}

s64 bench_locks(const char *row, enum bench_contestant who, unsigned int count)
{
	int index = match_string(kind_names, ARRAY_SIZE(kind_names), row);

	if (index < 0 || count % (LOCKERS * READS_A_WRITE))
		return -EINVAL;
	kind = index;
	queue = bench_workqueue(who);
	return contend(LOCKERS, count / LOCKERS, kind == RWLOCK ? count / READS_A_WRITE : count,
		       true, locker_task, locker_work);
}

/* Two lockers take turns. */
static bool is_turn(void *locker)
{
	return READ_ONCE(total) % 2 == (struct locker *)locker - lockers;
}

static void pass_turn(void)
{
	WRITE_ONCE(total, total + 1);
	wsx_mutex_unlock(&wsx_lock);
	wsx_cond_signal(&wsx_turn);
}

/* It is resumed with the mutex, and perhaps also with its turn. */
static void turn_task(struct wsx_task *task)
{
	struct locker *locker = container_of(task, struct locker, waiter.task);
	bool locked = locker->parked;

	for (locker->parked = true; locker->turns; locker->turns--, locked = false) {
		if ((!locked && !wsx_mutex_lock_or_park(&wsx_lock, &locker->waiter)) ||
		    !wsx_cond_wait_or_park(&wsx_turn, &wsx_lock, is_turn, locker, &locker->waiter))
			return;
		pass_turn();
	}
	bench_finish();
}

static void turn_thread(struct work_struct *work)
{
	struct locker *locker = container_of(work, struct locker, work);

	while (locker->turns--) {
		wsx_mutex_lock(&wsx_lock);
		WARN_ON(wsx_cond_wait(&wsx_turn, &wsx_lock, is_turn, locker));
		pass_turn();
	}
	bench_finish();
}

static void turn_work(struct work_struct *work)
{
	struct locker *locker = container_of(work, struct locker, work);

	while (locker->turns--) {
		wait_event(kernel_turn, is_turn(locker));
		scoped_guard(mutex, &kernel_lock)
			WRITE_ONCE(total, total + 1);
		wake_up(&kernel_turn);
	}
	bench_finish();
}

s64 bench_cond(const char *row, enum bench_contestant who, unsigned int count)
{
	bool threads = who == BENCH_WSX && !strcmp(row, "thread.cond");

	if (count % 2)
		return -EINVAL;
	queue = threads ? bench_percpu : bench_workqueue(who);
	return contend(2, count / 2, count, false, turn_task, threads ? turn_thread : turn_work);
}
