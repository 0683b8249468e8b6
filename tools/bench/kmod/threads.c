// SPDX-License-Identifier: GPL-2.0-only
/* thread.*: one thread takes and gives back what nobody else wants. */

#include <linux/kfifo.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/semaphore.h>
#include <wsx/sync.h>

#include "bench.h"

#define SLOTS 16

static struct wsx_mutex wsx_lock;
static struct wsx_rwlock wsx_rwlock;
static struct wsx_semaphore wsx_units;
static struct wsx_channel wsx_channel;
static DEFINE_MUTEX(kernel_lock);
static DECLARE_RWSEM(kernel_rwlock);
static DEFINE_SEMAPHORE(kernel_units, 1);
static DEFINE_KFIFO(kernel_fifo, void *, SLOTS);
static DEFINE_SPINLOCK(kernel_fifo_lock);

/* Returns whether it succeeded. */
typedef bool (*use_t)(void *item);

static bool use_wsx_mutex(void *item)
{
	wsx_mutex_lock(&wsx_lock);
	wsx_mutex_unlock(&wsx_lock);
	return true;
}

static bool use_kernel_mutex(void *item)
{
	guard(mutex)(&kernel_lock);
	return true;
}

static bool use_wsx_rwlock(void *item)
{
	wsx_read_lock(&wsx_rwlock);
	wsx_rwlock_unlock(&wsx_rwlock);
	wsx_write_lock(&wsx_rwlock);
	wsx_rwlock_unlock(&wsx_rwlock);
	return true;
}

static bool use_kernel_rwlock(void *item)
{
	down_read(&kernel_rwlock);
	up_read(&kernel_rwlock);
	down_write(&kernel_rwlock);
	up_write(&kernel_rwlock);
	return true;
}

static bool use_wsx_semaphore(void *item)
{
	if (wsx_semaphore_down(&wsx_units))
		return false;
	wsx_semaphore_up(&wsx_units);
	return true;
}

static bool use_kernel_semaphore(void *item)
{
	if (down_killable(&kernel_units))
		return false;
	up(&kernel_units);
	return true;
}

static bool use_wsx_channel(void *item)
{
	void *got;

	return !wsx_channel_send(&wsx_channel, item) && !wsx_channel_recv(&wsx_channel, &got) &&
	       got == item;
}

static bool use_kernel_fifo(void *item)
{
	void *got;

	return kfifo_in_spinlocked(&kernel_fifo, &item, 1, &kernel_fifo_lock) &&
	       kfifo_out_spinlocked(&kernel_fifo, &got, 1, &kernel_fifo_lock) && got == item;
}

static const struct use {
	const char *row;
	use_t fn[2];	/* the kernel's, and wsx's */
} uses[] = {
	{ "thread.mutex", { use_kernel_mutex, use_wsx_mutex } },
	{ "thread.rwlock", { use_kernel_rwlock, use_wsx_rwlock } },
	{ "thread.semaphore", { use_kernel_semaphore, use_wsx_semaphore } },
	{ "thread.channel", { use_kernel_fifo, use_wsx_channel } },
	{}
};

s64 bench_threads(const char *row, enum bench_contestant who, unsigned int count)
{
	const struct use *use = uses;
	void *slots[SLOTS];
	unsigned long i;
	u64 took;

	while (use->row && strcmp(use->row, row))
		use++;
	if (!use->row)
		return -EINVAL;
	wsx_mutex_init(&wsx_lock);
	wsx_rwlock_init(&wsx_rwlock);
	wsx_semaphore_init(&wsx_units, 1);
	wsx_channel_init(&wsx_channel, slots, SLOTS);
	bench_start();
	for (i = 0; i < count && use->fn[who == BENCH_WSX]((void *)i); i++)
		;
	took = bench_stop();
	wsx_channel_close(&wsx_channel);
	return i == count ? took : -EBADE;
}
