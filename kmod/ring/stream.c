// SPDX-License-Identifier: GPL-2.0-only
/*
 * Streams: entries that share one state, and so run one at a time, in the order
 * of their submission. A piece that was refused still takes its turn, so that
 * those after it fail and no result covers only part of the input.
 */

#include "ring/ring.h"

/* When the piece's turn has come. */
int wsx_enter_stream(struct wsx_request *req, struct wsx_stream *stream)
{
	req->entry.state = stream->state;
	stream->state = NULL;
	if (stream->failed)
		return -ECANCELED;
	return !req->err && req->entry.state && req->op != stream->op ? -EINVAL : 0;
}

/* After its last run. Keeps its state if the message goes on. */
void wsx_leave_stream(struct wsx_request *req, struct wsx_stream *stream)
{
	bool more = req->entry.sqe.flags & WSX_SQE_MORE;

	stream->failed = more && req->res < 0;
	if (more && !stream->failed) {
		stream->op = req->op;
		swap(stream->state, req->entry.state);
	}
}
