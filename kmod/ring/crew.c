// SPDX-License-Identifier: GPL-2.0-only
/*
 * A crew is the workers of one or more rings of a process: an executor, and
 * perhaps a second for I/O. It stops when the last of its rings has closed and
 * emptied, and that ring's teardown waits for it. If it dies, it closes them all.
 */

#include <linux/slab.h>

#include "ring/ring.h"
#include "sched/sched.h"

static struct wsx_ring *wsx_crew_pop(struct wsx_crew *crew)
{
	struct wsx_ring *ring;

	spin_lock(&crew->lock);
	crew->dead = true;
	ring = list_first_entry_or_null(&crew->rings, struct wsx_ring, crew_node);
	if (ring) {
		list_del_init(&ring->crew_node);
		kref_get(&ring->refs);
	}
	spin_unlock(&crew->lock);
	return ring;
}

static void wsx_crew_killed(struct wsx_owned *owned)
{
	struct wsx_ring *ring;

	while ((ring = wsx_crew_pop(owned->user)))
		wsx_ring_release(ring);
}

static void wsx_crew_stopped(struct wsx_owned *owned)
{
	struct wsx_crew *crew = owned->user;

	if (atomic_dec_and_test(&crew->running))
		queue_work(wsx_host_queue, &crew->last->teardown);
}

static const struct wsx_owned_ops wsx_crew_ops = {
	.killed		= wsx_crew_killed,
	.stopped	= wsx_crew_stopped,
};

/* The caller holds the crew's lock, or is alone in knowing of it. */
static void wsx_crew_add(struct wsx_crew *crew, struct wsx_ring *ring)
{
	crew->nr_busy++;
	list_add(&ring->crew_node, &crew->rings);
	ring->crew = crew;
	ring->ex[0] = crew->owned[0].ex;
	ring->ex[1] = crew->owned[crew->nr_executors - 1].ex;
}

static void wsx_crew_destroy(struct wsx_crew *crew)
{
	unsigned int i;

	for (i = 0; i < crew->nr_executors; i++)
		wsx_owned_destroy(&crew->owned[i]);
}

/* @flags are WSX_SETUP_* bits. No thread starts yet. */
int wsx_crew_create(struct wsx_ring *ring, u32 flags)
{
	unsigned int order = flags & WSX_SETUP_STEAL_FIRST ? WSX_EXECUTOR_STEAL_FIRST : 0;
	struct wsx_crew *crew = kzalloc(sizeof(*crew), GFP_KERNEL_ACCOUNT);

	if (!crew)
		return -ENOMEM;
	for (; crew->nr_executors < (flags & WSX_SETUP_SPLIT_IO ? 2 : 1); crew->nr_executors++) {
		if (wsx_owned_init(&crew->owned[crew->nr_executors], order, &wsx_crew_ops, crew)) {
			wsx_crew_destroy(crew);
			kfree(crew);
			return -ENOMEM;
		}
	}
	kref_init(&crew->refs);
	spin_lock_init(&crew->lock);
	INIT_LIST_HEAD(&crew->rings);
	atomic_set(&crew->running, crew->nr_executors);
	wsx_crew_add(crew, ring);
	return 0;
}

int wsx_crew_join(struct wsx_ring *ring, struct wsx_crew *crew)
{
	bool open;

	spin_lock(&crew->lock);
	open = crew->nr_busy && !crew->dead;
	if (open) {
		kref_get(&crew->refs);
		wsx_crew_add(crew, ring);
	}
	spin_unlock(&crew->lock);
	return open ? 0 : -ESHUTDOWN;
}

int wsx_crew_limit(struct wsx_crew *crew, const struct wsx_setting *setting)
{
	unsigned int i;

	if (!crew || setting->value < 0 || setting->reserved)
		return -EINVAL;
	for (i = 0; i < crew->nr_executors; i++)
		wsx_owned_limit(&crew->owned[i], setting->value);
	return 0;
}

/* @ring is closing, and nothing is in flight: starts its teardown, now or once the crew stops. */
void wsx_crew_leave(struct wsx_ring *ring)
{
	struct wsx_crew *crew = ring->crew;
	bool last = false;
	unsigned int i;

	lockdep_assert_held(&ring->lock);
	if (crew) {
		spin_lock(&crew->lock);
		list_del_init(&ring->crew_node);
		last = !--crew->nr_busy;
		spin_unlock(&crew->lock);
	}
	if (!last) {
		queue_work(wsx_host_queue, &ring->teardown);
		return;
	}
	WRITE_ONCE(crew->last, ring);
	for (i = 0; i < crew->nr_executors; i++)
		wsx_owned_stop(&crew->owned[i]);
}

/* From @ring's teardown: frees the threads and executors, if no other ring is left. */
void wsx_crew_dismiss(struct wsx_ring *ring)
{
	if (ring->crew && READ_ONCE(ring->crew->last) == ring)
		wsx_crew_destroy(ring->crew);
}

static void wsx_crew_free(struct kref *refs)
{
	kfree(container_of(refs, struct wsx_crew, refs));
}

/* @crew may be NULL. */
void wsx_crew_put(struct wsx_crew *crew)
{
	if (crew)
		kref_put(&crew->refs, wsx_crew_free);
}
