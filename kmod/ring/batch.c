// SPDX-License-Identifier: GPL-2.0-only
/*
 * WSX_IOC_RUN: an array of entries in, an array of results out.
 *
 * The call cannot return while its tasks use the caller's buffers, yet must let
 * the caller stop, freeze and handle signals. So a signal files the batch under
 * a ticket, and the kernel restarts the call, which picks the batch up again.
 */

#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

/* A batch this small is kept for the next call. */
#define WSX_SPARE_BATCH	256

struct wsx_batch {
	struct list_head node;		/* on the ring's interrupted list */
	u32 ticket;
	u32 count;
	u32 room;
	struct wsx_cqe __user *cqes;
	struct wsx_tally done;
	struct wsx_request requests[] __counted_by(room);
};

void wsx_batch_post(struct wsx_batch *batch, u32 count)
{
	wsx_tally_add(&batch->done, count);
}

/* Taking the lock also waits for the last completion to let go of @batch, which may be NULL. */
static void wsx_batch_put(struct wsx_ring *ring, struct wsx_batch *batch)
{
	spin_lock(&ring->lock);
	ring->nr_batches--;
	if (batch && batch->room <= WSX_SPARE_BATCH)
		swap(batch, ring->spare_batch);
	spin_unlock(&ring->lock);
	wsx_free(batch);
}

static struct wsx_batch *wsx_batch_get(struct wsx_ring *ring, u32 count)
{
	struct wsx_batch *batch = NULL;
	bool allowed;

	spin_lock(&ring->lock);
	allowed = ring->nr_batches++ < WSX_MAX_RUNS;
	if (allowed && ring->spare_batch && ring->spare_batch->room >= count)
		swap(batch, ring->spare_batch);
	spin_unlock(&ring->lock);
	if (batch)
		return batch;

	if (allowed)
		batch = wsx_alloc(ring->user, struct_size(batch, requests, count));
	if (!batch) {
		wsx_batch_put(ring, NULL);
		return ERR_PTR(allowed ? -ENOMEM : -EBUSY);
	}
	batch->room = count;
	wsx_tally_init(&batch->done);
	return batch;
}

/* One access window for all entries, which is much cheaper than a copy_from_user() each. */
static int wsx_batch_fetch(struct wsx_batch *batch, const u64 __user *from)
{
	unsigned int i, word;
	u64 *to;

	if (!user_read_access_begin(from, batch->count * sizeof(struct wsx_sqe)))
		return -EFAULT;
	for (i = 0; i < batch->count; i++) {
		batch->requests[i].next = i + 1 < batch->count ? &batch->requests[i + 1] : NULL;
		to = (u64 *)&batch->requests[i].entry.sqe;
		for (word = 0; word < sizeof(struct wsx_sqe) / sizeof(*to); word++, from++)
			unsafe_get_user(to[word], from, fault);
	}
	user_read_access_end();
	return 0;
fault:
	user_read_access_end();
	return -EFAULT;
}

static int wsx_batch_submit(struct wsx_ring *ring, struct wsx_batch *batch)
{
	struct wsx_submission sub;
	int err;

	err = wsx_ring_lock(ring);
	if (err)
		return err;
	err = wsx_submit_begin(&sub, ring, batch->count, true);
	if (!err) {
		wsx_submit(&sub, batch->requests, batch);
		wsx_submit_end(&sub, &batch->done, batch->count);
	}
	mutex_unlock(&ring->submit_lock);
	return err;
}

/* Either every entry is accepted, or none. */
static struct wsx_batch *wsx_batch_start(struct wsx_ring *ring, const struct wsx_run *run)
{
	struct wsx_batch *batch = wsx_batch_get(ring, run->count);
	int err;

	if (IS_ERR(batch))
		return batch;
	batch->count = run->count;
	batch->cqes = u64_to_user_ptr(run->cqes);
	batch->done.count = 0;

	err = wsx_batch_fetch(batch, u64_to_user_ptr(run->sqes));
	if (!err && fault_in_writeable((char __user *)batch->cqes,
				       run->count * sizeof(*batch->cqes)))
		err = -EFAULT;
	if (!err)
		err = wsx_batch_submit(ring, batch);
	if (!err)
		return batch;
	wsx_batch_put(ring, batch);
	return ERR_PTR(err);
}

static u32 wsx_batch_interrupt(struct wsx_ring *ring, struct wsx_batch *batch)
{
	u32 ticket;

	spin_lock(&ring->lock);
	ticket = ++ring->last_ticket ?: ++ring->last_ticket;
	batch->ticket = ticket;
	list_add(&batch->node, &ring->interrupted);
	spin_unlock(&ring->lock);
	return ticket;
}

static struct wsx_batch *wsx_batch_resume(struct wsx_ring *ring, u32 ticket)
{
	struct wsx_batch *batch, *found = ERR_PTR(-EINVAL);

	spin_lock(&ring->lock);
	list_for_each_entry(batch, &ring->interrupted, node) {
		if (batch->ticket == ticket) {
			list_del(&batch->node);
			found = batch;
			break;
		}
	}
	spin_unlock(&ring->lock);
	return found;
}

static int wsx_batch_report(const struct wsx_batch *batch)
{
	struct wsx_cqe __user *cqe = batch->cqes;
	unsigned int i;

	if (!user_write_access_begin(cqe, batch->count * sizeof(*cqe)))
		return -EFAULT;
	for (i = 0; i < batch->count; i++, cqe++) {
		unsafe_put_user(batch->requests[i].user_data, &cqe->user_data, fault);
		unsafe_put_user(batch->requests[i].res, &cqe->res, fault);
	}
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

/* The caller copies @run back whatever the result. */
int wsx_batch_run(struct wsx_ring *ring, struct wsx_run *run)
{
	struct wsx_batch *batch;
	int err;

	if (run->count > WSX_MAX_RUN)
		return -E2BIG;
	if (!run->count && !run->restart)
		return 0;
	batch = run->restart ? wsx_batch_resume(ring, run->restart) : wsx_batch_start(ring, run);
	if (IS_ERR(batch))
		return PTR_ERR(batch);

	if (wsx_tally_wait(ring, &batch->done, batch->count, KTIME_MAX)) {
		run->restart = wsx_batch_interrupt(ring, batch);
		return -ERESTARTNOINTR;
	}
	run->restart = 0;
	err = wsx_batch_report(batch);
	wsx_batch_put(ring, batch);
	return err;
}

/* Frees the batches whose callers never came back. Nothing is in flight. */
void wsx_batches_free(struct wsx_ring *ring)
{
	struct wsx_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &ring->interrupted, node)
		wsx_free(batch);
	wsx_free(ring->spare_batch);
}
