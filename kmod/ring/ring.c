// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring's life.
 *
 *   allocated --setup--> ready --close--> closing --last completion--> teardown
 *
 * It closes when its owner asks, dies or execs, or its file is released. From
 * then on nothing is accepted, and workers cancel what they pick up. Teardown
 * runs on a workqueue, because a worker cannot wait for its own exit.
 */

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "host/host.h"
#include "ring/ring.h"

static void wsx_ring_free(struct kref *refs)
{
	struct wsx_ring *ring = container_of(refs, struct wsx_ring, refs);

	if (ring->ready) {
		wsx_batches_free(ring);
		wsx_mapped_free(&ring->mapped);
		wsx_owner_put(&ring->owner);
	}
	kvfree(ring);
}

static void wsx_ring_teardown(struct work_struct *work)
{
	struct wsx_ring *ring = container_of(work, struct wsx_ring, teardown);
	unsigned int i;

	/* The last completion may still hold this. */
	spin_lock(&ring->lock);
	spin_unlock(&ring->lock);

	if (!wsx_ring_is_system(ring))
		wsx_owned_destroy(&ring->owned);
	wsx_buffers_free(ring);
	for (i = 0; i < WSX_MAX_STREAMS; i++)
		kfree_sensitive(ring->streams[i].state);
	complete_all(&ring->closed);
	kref_put(&ring->refs, wsx_ring_free);
	module_put(THIS_MODULE);
}

/* The ring is closing, and nothing is in flight. */
void wsx_ring_emptied(struct wsx_ring *ring)
{
	lockdep_assert_held(&ring->lock);
	if (wsx_ring_is_system(ring))
		queue_work(wsx_host_queue, &ring->teardown);
	else
		wsx_owned_stop(&ring->owned);
}

/* The caller holds submit_lock, so no submission is halfway. */
static void wsx_ring_close(struct wsx_ring *ring)
{
	lockdep_assert_held(&ring->submit_lock);
	if (ring->closing)
		return;
	spin_lock(&ring->lock);
	WRITE_ONCE(ring->closing, true);
	if (!ring->in_flight)
		wsx_ring_emptied(ring);
	spin_unlock(&ring->lock);
	wake_up_all(&ring->mapped.posted.wait);
	wake_up_poll(&ring->poll_wait, EPOLLHUP);
}

void wsx_ring_abandon(struct wsx_ring *ring)
{
	guard(mutex)(&ring->submit_lock);
	if (ring->ready)
		wsx_ring_close(ring);
}

static void wsx_ring_owner_died(struct wsx_owned *owned)
{
	wsx_ring_abandon(container_of(owned, struct wsx_ring, owned));
}

static void wsx_ring_workers_stopped(struct wsx_owned *owned)
{
	queue_work(wsx_host_queue, &container_of(owned, struct wsx_ring, owned)->teardown);
}

static const struct wsx_owned_ops wsx_ring_owned_ops = {
	.killed		= wsx_ring_owner_died,
	.stopped	= wsx_ring_workers_stopped,
};

struct wsx_ring *wsx_ring_alloc(void)
{
	struct wsx_ring *ring = kvzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);

	if (!ring)
		return NULL;
	kref_init(&ring->refs);
	mutex_init(&ring->submit_lock);
	spin_lock_init(&ring->lock);
	init_waitqueue_head(&ring->poll_wait);
	wsx_tally_init(&ring->mapped.posted);
	INIT_LIST_HEAD(&ring->interrupted);
	INIT_WORK(&ring->teardown, wsx_ring_teardown);
	init_completion(&ring->closed);
	return ring;
}

static int wsx_ring_choose_executor(struct wsx_ring *ring, u32 flags)
{
	int err;

	if (flags == WSX_SETUP_SYSTEM) {
		if (!capable(CAP_SYS_ADMIN))
			return -EPERM;
		ring->ex = wsx_system;
		return 0;
	}
	if (flags & ~WSX_SETUP_STEAL_FIRST)
		return -EINVAL;
	err = wsx_owned_init(&ring->owned, flags ? WSX_EXECUTOR_STEAL_FIRST : 0,
			     &wsx_ring_owned_ops);
	ring->ex = ring->owned.ex;
	return err;
}

/* Makes the caller the ring's owner, and fills in @params. */
int wsx_ring_setup(struct wsx_ring *ring, struct wsx_params *params)
{
	int err;

	if (params->features || params->sq_offset || params->cq_offset || params->map_size ||
	    params->reserved)
		return -EINVAL;
	if (!current->mm)
		return -EPERM;
	if (mutex_lock_interruptible(&ring->submit_lock))
		return -ERESTARTNOINTR;
	err = ring->ready ? -EEXIST : wsx_mapped_alloc(&ring->mapped, params);
	if (err)
		goto unlock;
	err = wsx_ring_choose_executor(ring, params->flags);
	if (err) {
		wsx_mapped_free(&ring->mapped);
		goto unlock;
	}

	wsx_owner_get(&ring->owner);
	kref_get(&ring->refs);
	__module_get(THIS_MODULE);
	/* Pairs with wsx_ring_ready(). */
	smp_store_release(&ring->ready, true);
unlock:
	mutex_unlock(&ring->submit_lock);
	return err;
}

/* Takes submit_lock for the owner, unless the ring is closing. */
int wsx_ring_lock(struct wsx_ring *ring)
{
	if (mutex_lock_interruptible(&ring->submit_lock))
		return -ERESTARTNOINTR;
	if (likely(!ring->closing))
		return 0;
	mutex_unlock(&ring->submit_lock);
	return -ESHUTDOWN;
}

int wsx_ring_stats(struct wsx_ring *ring, struct wsx_stats *stats)
{
	char __user *to = u64_to_user_ptr(stats->counters);
	size_t known = min_t(size_t, stats->size, sizeof(struct wsx_counters));
	struct wsx_counters counters;
	unsigned int i;
	int err;

	if (stats->bytes || stats->size > PAGE_SIZE || (stats->count && !stats->size))
		return -EINVAL;
	err = wsx_ring_lock(ring);
	if (err)
		return err;
	for (i = 0; !err && !wsx_executor_counters(ring->ex, i, &counters); i++) {
		if (i < stats->count && (copy_to_user(to, &counters, known) ||
					 clear_user(to + known, stats->size - known)))
			err = -EFAULT;
		to += stats->size;
	}
	mutex_unlock(&ring->submit_lock);
	stats->count = i;
	stats->bytes = atomic64_read(&ring->bytes_read);
	return err;
}

/* Closes the ring, and waits until it has let go of the owner's memory and threads. */
int wsx_ring_shutdown(struct wsx_ring *ring)
{
	int err = wsx_ring_lock(ring);

	if (!err) {
		wsx_ring_close(ring);
		mutex_unlock(&ring->submit_lock);
	} else if (err != -ESHUTDOWN) {
		return err;
	}
	return wait_for_completion_interruptible(&ring->closed) ? -ERESTARTNOINTR : 0;
}

void wsx_ring_release(struct wsx_ring *ring)
{
	wsx_ring_abandon(ring);
	kref_put(&ring->refs, wsx_ring_free);
}
