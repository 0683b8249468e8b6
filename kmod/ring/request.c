// SPDX-License-Identifier: GPL-2.0-only
/* An entry's path from admission to its one completion, whichever way it came in. */

#include <linux/nospec.h>
#include <linux/slab.h>

#include "ring/ring.h"
#include "sched/sched.h"

/* A long submission hands over this many at a time, so that work starts early. */
#define WSX_SPAWN_EVERY	256
#define WSX_SPAWN_EVERY_BRISK	8

static_assert(sizeof(struct wsx_sqe) == 96 && sizeof(struct wsx_cqe) == 16);

static __always_inline void wsx_post(struct wsx_ring *ring, struct wsx_request *req)
{
	lockdep_assert_held(&ring->lock);
	if (req->batch)
		wsx_batch_post(req);
	else
		wsx_mapped_post(req);
	if (!--ring->in_flight && unlikely(ring->closing))
		wsx_ring_emptied(ring);
}

/* Lets go of all that the request holds, and only then posts its result. */
static __always_inline void wsx_complete(struct wsx_request *req)
{
	struct wsx_request *successor = NULL;
	struct wsx_ring *ring = req->ring;

	if (req->holds) {
		wsx_operands_put(req);
		if (!req->stream || !(req->sqe.flags & WSX_SQE_MORE))
			kfree_sensitive(req->state);
	}
	spin_lock(&ring->lock);
	if (req->holds && req->stream)
		successor = wsx_leave_stream(req);
	wsx_post(ring, req);
	spin_unlock(&ring->lock);

	/* It is in flight, and so keeps the ring alive. */
	if (successor)
		wsx_spawn(ring->ex, &successor->task);
}

static void wsx_run_request(struct wsx_task *task)
{
	struct wsx_request *req = container_of(task, struct wsx_request, task);
	s64 res = req->res;

	if (req->holds && req->stream && !wsx_enter_stream(req))
		res = res ?: -ECANCELED;
	if (!res)
		res = READ_ONCE(req->ring->closing) ? -ECANCELED : req->op->run(req);
	if (res == WSX_AGAIN) {
		wsx_spawn(req->ring->ex, task);
		return;
	}
	req->res = res;
	wsx_complete(req);
}

static bool wsx_operand_blank(const struct wsx_operand *operand)
{
	return !(operand->start | operand->len | operand->index | operand->kind |
		 operand->reserved);
}

static int wsx_prepare(struct wsx_request *req)
{
	const struct wsx_op *op = wsx_op_find(req->sqe.opcode);
	const struct wsx_sqe *sqe = &req->sqe;
	void *state;
	int err;

	if (!op || sqe->flags & ~WSX_SQE_MORE || sqe->arg > op->max_arg ||
	    sqe->reserved[0] || sqe->reserved[1] || sqe->reserved[2])
		return -EINVAL;
	if (sqe->stream ? !req->stream || !op->streams : sqe->flags & WSX_SQE_MORE)
		return -EINVAL;
	if ((!op->has_input && !wsx_operand_blank(&sqe->in)) ||
	    (!wsx_has_output(op, sqe) && !wsx_operand_blank(&sqe->out)))
		return -EINVAL;
	req->op = op;
	if (!op->has_input && !op->out_len && !op->begin)
		return 0;

	req->holds = true;
	err = wsx_operands_get(req);
	if (err || !op->begin || (req->stream && req->stream->open))
		return err;
	state = op->begin();
	if (IS_ERR(state))
		return PTR_ERR(state);
	req->state = state;
	return 0;
}

/*
 * Admits @count entries, for each of which the caller must call wsx_submit(),
 * and then wsx_submit_end(), before it drops submit_lock.
 */
int wsx_submit_begin(struct wsx_submission *sub, struct wsx_ring *ring, unsigned int count,
		     bool will_wait)
{
	bool brisk = false;

	lockdep_assert_held(&ring->submit_lock);
	if (!wsx_ring_is_system(ring)) {
		int err;

		/* Never on the system's executor, whose Ps are not a program's to hold. */
		brisk = will_wait && count <= WSX_SPAWN_EVERY && wsx_pace_is_brisk(&ring->pace);
		/* A stale count only starts a worker early. */
		err = wsx_owned_grow(&ring->owned, data_race(ring->in_flight) + count + brisk);
		if (err)
			return err;
	}
	spin_lock(&ring->lock);
	ring->in_flight += count;
	spin_unlock(&ring->lock);

	*sub = (struct wsx_submission){ .ring = ring, .will_wait = will_wait };
	if (brisk && wsx_nr_ps(ring->ex) > 1)
		sub->held = wsx_hold(ring->ex);
	return 0;
}

static void wsx_submit_flush(struct wsx_submission *sub, bool will_sleep)
{
	if (sub->count)
		sub->woke |= wsx_spawn_list(sub->ring->ex, sub->first, sub->last, sub->count,
					    will_sleep);
	sub->count = 0;
}

/* If the caller will wait, it is for @tally to count @target. */
void wsx_submit_end(struct wsx_submission *sub, struct wsx_tally *tally, u32 target)
{
	if (sub->may_block && !wsx_ring_is_system(sub->ring))
		wsx_owned_allow_spares(&sub->ring->owned);
	wsx_submit_flush(sub, sub->will_wait);
	if (sub->held) {
		wsx_pace_spin(&sub->ring->pace, tally, target, sub->woke);
		wsx_release(sub->held);
	}
}

/* Only @req->sqe is filled in. A bad entry gets its error as its completion. */
void wsx_submit(struct wsx_submission *sub, struct wsx_request *req, struct wsx_batch *batch)
{
	u32 stream = req->sqe.stream - 1;

	req->task.fn = wsx_run_request;
	req->ring = sub->ring;
	req->batch = batch;
	req->user_data = req->sqe.user_data;
	req->in.file = NULL;
	req->out.file = NULL;
	req->state = NULL;
	req->progress = 0;
	req->successor = NULL;
	req->stream = NULL;
	req->holds = stream < WSX_MAX_STREAMS;
	if (req->holds)
		req->stream = &sub->ring->streams[array_index_nospec(stream, WSX_MAX_STREAMS)];
	req->res = wsx_prepare(req);
	sub->may_block |= req->holds;

	if (req->stream) {
		if (!wsx_join_stream(req))
			return;
	} else if (req->res) {
		wsx_complete(req);
		return;
	}

	if (sub->count++)
		sub->last->next = &req->task;
	else
		sub->first = &req->task;
	sub->last = &req->task;
	if (sub->count == WSX_SPAWN_EVERY) {
		wsx_submit_flush(sub, false);
		cond_resched();
	} else if (sub->held && sub->count == WSX_SPAWN_EVERY_BRISK) {
		wsx_submit_flush(sub, false);
	}
}
