/* SPDX-License-Identifier: GPL-2.0-only */
/* A request is an accepted entry. This is all that an operation sees of a ring. */
#ifndef _WSX_RING_REQUEST_H
#define _WSX_RING_REQUEST_H

#include <linux/cache.h>
#include <linux/limits.h>
#include <uapi/wsx.h>
#include <wsx/executor.h>

struct wsx_request;

/* From &wsx_op.run: call again, after other tasks and the host have had a turn. */
#define WSX_AGAIN	S64_MIN

/**
 * struct wsx_op - an operation
 * @has_input: it reads the entry's @in
 * @streams: its input may come in pieces
 * @out_len: the room that it needs in the entry's @out, or 0 if it has no output
 * @max_arg: the largest @arg that it takes
 * @begin: optional; makes the request's state, in the submitter's context, once
 *	for a whole stream. Returns memory for kfree_sensitive(), or an ERR_PTR()
 * @run: does a bounded part of the work, on a worker. Returns the result or
 *	WSX_AGAIN
 */
struct wsx_op {
	bool has_input;
	bool streams;
	unsigned int out_len;
	u64 max_arg;
	void *(*begin)(void);
	s64 (*run)(struct wsx_request *req);
};

/* What an operand names, held from submission to completion. */
union wsx_resource {
	struct file *file;
	const struct wsx_pinned *pinned;
};

/**
 * struct wsx_request - an accepted entry
 * @task: runs it; also links it while it is free
 * @ring: its ring
 * @batch: its WSX_IOC_RUN call, or NULL if it came from the mapped ring
 * @op: its operation
 * @user_data: the entry's
 * @res: an error found at submission; later, the result
 * @holds: whether it has operands, state or a stream. If not, the ring touches
 *	nothing from @sqe on, and one cache line is all that travels to the worker
 * @sqe: the one copy of the entry
 * @in: what @sqe.in names
 * @out: what @sqe.out names
 * @state: from &wsx_op.begin
 * @progress: how far the operation has come, in its own unit
 * @stream: its stream, or NULL
 * @successor: the stream's next piece, which waits for this one
 */
struct wsx_request {
	struct wsx_task task;
	struct wsx_ring *ring;
	struct wsx_batch *batch;
	const struct wsx_op *op;
	u64 user_data;
	s64 res;
	bool holds;

	struct wsx_sqe sqe;
	union wsx_resource in;
	union wsx_resource out;
	void *state;
	u64 progress;
	struct wsx_stream *stream;
	struct wsx_request *successor;
} ____cacheline_aligned_in_smp;

/* The table is in ops/. Returns NULL for an unknown opcode. */
const struct wsx_op *wsx_op_find(unsigned int opcode);

/* Takes @len bytes of input, and returns 0 or a negative errno. */
typedef int wsx_consume_fn(struct wsx_request *req, const void *data, size_t len);

s64 wsx_read_input(struct wsx_request *req, wsx_consume_fn *consume);
int wsx_write_output(struct wsx_request *req, const void *data, size_t len);

#endif /* _WSX_RING_REQUEST_H */
