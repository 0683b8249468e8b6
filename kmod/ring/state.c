// SPDX-License-Identifier: GPL-2.0-only
/*
 * An operation's state. Getting a compressor's from the page allocator, which may
 * clear it, can cost more than the compression. So a ring keeps a few for reuse.
 */

#include <linux/export.h>

#include "ring/ring.h"

#define WSX_LEAST_KEPT	SZ_16K
#define WSX_MOST_KEPT	SZ_4M

static bool wsx_is_worth_keeping(size_t size)
{
	return size >= WSX_LEAST_KEPT && size <= WSX_MOST_KEPT;
}

static void *wsx_swap_kept(struct wsx_ring *ring, void *state)
{
	return xchg(&ring->kept_states[raw_smp_processor_id() % WSX_KEPT_STATES], state);
}

/* Nothing is in flight. */
void wsx_states_free(struct wsx_ring *ring)
{
	unsigned int i;

	for (i = 0; i < WSX_KEPT_STATES; i++)
		wsx_free(ring->kept_states[i]);
}

/* @req has a state, and is done with it. */
void wsx_put_state(struct wsx_request *req)
{
	void *state = req->entry.state;

	if (wsx_is_worth_keeping(wsx_memory_len(state)) && !wsx_user_is_short(req->ring->user))
		state = wsx_swap_kept(req->ring, state);
	wsx_free(state);
}

/**
 * wsx_alloc_state - give an entry memory that lasts until it, or its stream's message, ends
 * @entry: an entry whose &wsx_entry.state is NULL
 * @size: how much. It is not zeroed, and is charged to the owner
 *
 * Context: From &wsx_op.run; may sleep.
 * Return: 0 or -ENOMEM.
 */
int wsx_alloc_state(struct wsx_entry *entry, size_t size)
{
	struct wsx_request *req = wsx_request_of(entry);
	void *kept = wsx_is_worth_keeping(size) ? wsx_swap_kept(req->ring, NULL) : NULL;

	if (kept && wsx_memory_len(kept) >= size) {
		entry->state = kept;
		return 0;
	}
	wsx_free(kept);
	entry->state = wsx_alloc_for(req, size);
	return entry->state ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_GPL(wsx_alloc_state);
