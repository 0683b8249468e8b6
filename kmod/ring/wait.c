// SPDX-License-Identifier: GPL-2.0-only
/* Requests that wait on the poller, and cancelling those that have become ready. */

#include <wsx/poll.h>

#include "ring/ring.h"

/* A socket with an error queued polls as ready, and yet has nothing. Then it gets a rest. */
#define WSX_MOST_IN_VAIN	3
#define WSX_REST_NS		(10 * NSEC_PER_MSEC)

struct wsx_wait {
	struct wsx_poll poll;
	struct wsx_request *req;
	struct list_head node;
	u64 progress;		/* the request's, when the file last seemed ready at once */
	unsigned int in_vain;	/* how often in a row it has */
};

static void wsx_wait_over(struct wsx_task *task)
{
	wsx_respawn(container_of(task, struct wsx_wait, poll.task)->req);
}

static int wsx_wait_add(struct wsx_request *req)
{
	struct wsx_ring *ring = req->ring;
	struct wsx_wait *wait = wsx_alloc_for(req, sizeof(*wait));
	bool full;

	if (!wait)
		return -ENOMEM;
	wsx_poll_init(&wait->poll, ring->ex[req->io], wsx_wait_over);
	wait->req = req;
	wait->progress = 0;
	wait->in_vain = 0;
	spin_lock(&ring->lock);
	/* The limit bounds the time that wsx_cancel_below() holds the lock. */
	full = ++ring->nr_waits > WSX_MAX_WAITS;
	req->wait = wait;
	list_add(&wait->node, &ring->waits);
	if (wsx_is_cancelled(req))
		wsx_poll_cancel(&wait->poll);
	spin_unlock(&ring->lock);
	return full ? -EBUSY : 0;
}

/*
 * Has @req's operation run again once @file, which may be NULL, is ready or the
 * time is up. The operation must return the result of this call at once.
 */
s64 wsx_wait_for(struct wsx_request *req, struct file *file, __poll_t events, u64 timeout_ns)
{
	int err = req->wait ? 0 : wsx_wait_add(req);
	struct wsx_wait *wait = req->wait;
	unsigned int in_vain;

	if (err)
		return err;
	in_vain = wait->progress == req->entry.progress ? wait->in_vain : 0;
	wait->in_vain = 0;
	if (in_vain < WSX_MOST_IN_VAIN)
		err = wsx_poll_or_park(&wait->poll, file, events, timeout_ns);
	else
		err = wsx_poll_or_park(&wait->poll, NULL, 0, WSX_REST_NS);
	if (err == -EINPROGRESS)
		return WSX_PARKED;
	wait->progress = req->entry.progress;
	wait->in_vain = in_vain + 1;
	return err == -ENOMEM ? err : WSX_AGAIN;
}

void wsx_wait_free(struct wsx_request *req)
{
	struct wsx_wait *wait = req->wait;

	spin_lock(&req->ring->lock);
	req->wait = NULL;
	req->ring->nr_waits--;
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
