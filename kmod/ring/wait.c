// SPDX-License-Identifier: GPL-2.0-only
/* Requests that wait on the poller, and cancelling those that have become ready. */

#include <wsx/poll.h>

#include "ring/ring.h"

struct wsx_wait {
	struct wsx_poll poll;
	struct wsx_request *req;
	struct list_head node;
};

static void wsx_wait_over(struct wsx_task *task)
{
	wsx_respawn(container_of(task, struct wsx_wait, poll.task)->req);
}

static int wsx_wait_add(struct wsx_request *req)
{
	struct wsx_ring *ring = req->ring;
	struct wsx_wait *wait = wsx_alloc(ring->user, sizeof(*wait));

	if (!wait)
		return -ENOMEM;
	wsx_poll_init(&wait->poll, ring->ex[req->io], wsx_wait_over);
	wait->req = req;
	spin_lock(&ring->lock);
	req->wait = wait;
	list_add(&wait->node, &ring->waits);
	if (wsx_is_cancelled(req))
		wsx_poll_cancel(&wait->poll);
	spin_unlock(&ring->lock);
	return 0;
}

/*
 * Has @req's operation run again once @file, which may be NULL, is ready or the
 * time is up. The operation must return the result of this call at once.
 */
s64 wsx_wait_for(struct wsx_request *req, struct file *file, __poll_t events, u64 timeout_ns)
{
	int err = req->wait ? 0 : wsx_wait_add(req);

	err = err ?: wsx_poll_or_park(&req->wait->poll, file, events, timeout_ns);
	if (err == -EINPROGRESS)
		return WSX_PARKED;
	return err == -ENOMEM ? err : WSX_AGAIN;
}

void wsx_wait_free(struct wsx_request *req)
{
	struct wsx_wait *wait = req->wait;

	spin_lock(&req->ring->lock);
	req->wait = NULL;
	list_del(&wait->node);
	spin_unlock(&req->ring->lock);
	wsx_free(wait);
}

/* @req is queued, running or parked. It ends before its next step. */
void wsx_wait_cancel(struct wsx_request *req)
{
	lockdep_assert_held(&req->ring->lock);
	WRITE_ONCE(req->cancelled, true);
	if (req->holds && req->wait)
		wsx_poll_cancel(&req->wait->poll);
}

/* Those that wait for dependencies need no telling, since these are cancelled too. */
void wsx_cancel_below(struct wsx_ring *ring, u64 number)
{
	struct wsx_wait *wait;

	lockdep_assert_held(&ring->lock);
	WRITE_ONCE(ring->cancelled_below, max(ring->cancelled_below, number));
	list_for_each_entry(wait, &ring->waits, node) {
		if (wait->req->number < number)
			wsx_poll_cancel(&wait->poll);
	}
}
