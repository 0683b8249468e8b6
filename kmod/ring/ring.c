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

#include "ring/ring.h"
#include "sched/sched.h"

static void wsx_ring_free(struct kref *refs)
{
	struct wsx_ring *ring = container_of(refs, struct wsx_ring, refs);

	if (ring->ready) {
		wsx_batches_free(ring);
		wsx_mapped_free(&ring->mapped);
		wsx_crew_put(ring->crew);
		wsx_user_put(ring->user);
		wsx_owner_put(&ring->owner);
	}
	kvfree(ring);
}

static void wsx_ring_teardown(struct work_struct *work)
{
	struct wsx_ring *ring = container_of(work, struct wsx_ring, teardown);
	unsigned int i;

	/* Its lock also waits for the last completion to let go of the ring. */
	wsx_mapped_set_eventfd(ring, -1);
	wsx_crew_dismiss(ring);
	wsx_buffers_free(ring);
	wsx_files_free(ring);
	wsx_graph_free(ring);
	wsx_opcodes_free(ring);
	wsx_states_free(ring);
	for (i = 0; i < WSX_MAX_STREAMS; i++)
		wsx_free(ring->streams[i].state);
	complete_all(&ring->closed);
	kref_put(&ring->refs, wsx_ring_free);
	module_put(THIS_MODULE);
}

/* The caller holds submit_lock, so no submission is halfway. */
static void wsx_ring_close(struct wsx_ring *ring)
{
	lockdep_assert_held(&ring->submit_lock);
	if (ring->closing)
		return;
	spin_lock(&ring->lock);
	WRITE_ONCE(ring->closing, true);
	wsx_cancel_below(ring, U64_MAX);
	wsx_ring_landed(ring, 0);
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

struct wsx_ring *wsx_ring_alloc(void)
{
	struct wsx_ring *ring = kvzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);

	if (!ring)
		return NULL;
	kref_init(&ring->refs);
	mutex_init(&ring->submit_lock);
	xa_init_flags(&ring->ids, XA_FLAGS_ACCOUNT);
	spin_lock_init(&ring->lock);
	init_waitqueue_head(&ring->poll_wait);
	wsx_tally_init(&ring->mapped.posted);
	INIT_LIST_HEAD(&ring->interrupted);
	INIT_LIST_HEAD(&ring->waits);
	INIT_WORK(&ring->teardown, wsx_ring_teardown);
	init_completion(&ring->closed);
	return ring;
}

static int wsx_ring_choose_workers(struct wsx_ring *ring, u32 flags, struct wsx_ring *other)
{
	if (flags == WSX_SETUP_SYSTEM) {
		if (!capable(CAP_SYS_ADMIN))
			return -EPERM;
		ring->ex[0] = wsx_system;
		ring->ex[1] = wsx_system;
		return 0;
	}
	flags &= ~WSX_SETUP_POLLED;
	if (!(flags & ~(WSX_SETUP_STEAL_FIRST | WSX_SETUP_SPLIT_IO)))
		return wsx_crew_create(ring, flags);
	if (flags != WSX_SETUP_ATTACH || !wsx_ring_ready(other) || wsx_ring_is_system(other))
		return -EINVAL;
	return wsx_owner_is_caller(&other->owner) ? wsx_crew_join(ring, other->crew) : -EPERM;
}

static int wsx_ring_equip(struct wsx_ring *ring, struct wsx_params *params, struct wsx_ring *other)
{
	int err;

	ring->user = wsx_user_get();
	if (IS_ERR(ring->user))
		return PTR_ERR(ring->user);
	err = wsx_mapped_alloc(ring, params) ?: wsx_ring_choose_workers(ring, params->flags, other);
	if (err) {
		wsx_mapped_free(&ring->mapped);
		wsx_user_put(ring->user);
	}
	return err;
}

/* Makes the caller the ring's owner, and fills in @params. @other is the ring to attach to. */
int wsx_ring_setup(struct wsx_ring *ring, struct wsx_params *params, struct wsx_ring *other)
{
	int err;

	if (params->features || params->sq_offset || params->cq_offset || params->map_size ||
	    (params->flags & WSX_SETUP_POLLED && !params->sq_entries))
		return -EINVAL;
	if (!current->mm)
		return -EPERM;
	if (mutex_lock_interruptible(&ring->submit_lock))
		return -ERESTARTNOINTR;
	err = ring->ready ? -EEXIST : wsx_ring_equip(ring, params, other);
	if (!err) {
		params->features = WSX_FEATURE_GRAPHS;
		ring->polled = params->flags & WSX_SETUP_POLLED;
		wsx_owner_get(&ring->owner);
		kref_get(&ring->refs);
		__module_get(THIS_MODULE);
		/* Pairs with wsx_ring_ready(). */
		smp_store_release(&ring->ready, true);
	}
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

/* Under submit_lock: -EBUSY while any request is in flight. */
int wsx_ring_check_idle(struct wsx_ring *ring)
{
	bool busy;

	spin_lock(&ring->lock);
	busy = ring->admitted - ring->landed > !!ring->poller.caller;
	spin_unlock(&ring->lock);
	return busy ? -EBUSY : 0;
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

/* Closes the ring, and drops a reference. */
void wsx_ring_release(struct wsx_ring *ring)
{
	wsx_ring_abandon(ring);
	kref_put(&ring->refs, wsx_ring_free);
}
