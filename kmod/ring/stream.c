// SPDX-License-Identifier: GPL-2.0-only
/*
 * Streams: entries that share one state, and so run one at a time, in the order
 * of their submission. A piece that was refused still takes its turn, so that
 * those after it fail and no result covers only part of the input.
 */

#include "ring/ring.h"

/* At submission. Returns whether the piece may start now. */
bool wsx_join_stream(struct wsx_request *req)
{
	struct wsx_stream *stream = req->stream;
	struct wsx_request *last;

	stream->open = req->sqe.flags & WSX_SQE_MORE;
	spin_lock(&req->ring->lock);
	last = stream->last;
	if (last)
		last->successor = req;
	stream->last = req;
	spin_unlock(&req->ring->lock);
	return !last;
}

/* Before each run. Returns false if an earlier piece failed. */
bool wsx_enter_stream(struct wsx_request *req)
{
	struct wsx_stream *stream = req->stream;

	if (stream->state) {
		req->state = stream->state;
		stream->state = NULL;
	}
	return !stream->failed;
}

/*
 * After the last run, and under the same lock as its completion, so that the
 * results stay in order. Returns the piece to spawn next, if there is one yet.
 */
struct wsx_request *wsx_leave_stream(struct wsx_request *req)
{
	struct wsx_stream *stream = req->stream;
	bool more = req->sqe.flags & WSX_SQE_MORE;

	lockdep_assert_held(&req->ring->lock);
	stream->failed = more && req->res < 0;
	stream->state = more ? req->state : NULL;
	if (!req->successor)
		stream->last = NULL;
	return req->successor;
}
