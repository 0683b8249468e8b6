// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ready request's path to its one completion.
 *
 * A task runs a bundle: one request, or a run of small ones. A bundle's results
 * are posted under one lock, and with one wake-up.
 */

#include <linux/sched/signal.h>

#include "ring/ring.h"

#define WSX_MAX_BUNDLE 64

static __always_inline void wsx_tasks_add(struct wsx_tasks *tasks, struct wsx_task *task)
{
	if (tasks->count++)
		tasks->last->next = task;
	else
		tasks->first = task;
	tasks->last = task;
}

static bool wsx_spawn_pinned(struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;

	return sqe->flags & WSX_SQE_PINNED && !req->res &&
	       wsx_spawn_on(req->ring->ex[req->io], sqe->cpu, &req->task);
}

/*
 * Turns a list of requests into tasks for each of the ring's executors, but
 * spawns the pinned ones. Those with an error go to @refused, unless it is NULL.
 */
void wsx_make_tasks(struct wsx_request *ready, struct wsx_tasks tasks[2], struct wsx_list *refused)
{
	struct wsx_request *req, *bundle_end = NULL;
	unsigned int room = 0;

	tasks[0].count = 0;
	tasks[1].count = 0;
	while ((req = ready)) {
		ready = req->next;
		req->next = NULL;
		if (unlikely(req->res) && refused) {
			wsx_list_add(refused, req);
		} else if (req->small && room) {
			bundle_end->next = req;
			bundle_end = req;
			room--;
		} else {
			req->task.fn = wsx_run_bundle;
			if (req->small) {
				bundle_end = req;
				room = WSX_MAX_BUNDLE - 1;
			} else if (wsx_spawn_pinned(req)) {
				continue;
			}
			wsx_tasks_add(&tasks[req->io], &req->task);
		}
	}
}

/* After the unlock. The ring lives only until the last of the ready requests is spawned. */
void wsx_settle(struct wsx_fallout *fallout)
{
	struct wsx_executor *ex[2];
	struct wsx_tasks tasks[2];
	struct wsx_task *task;
	unsigned int io;

	if (fallout->unused)
		wsx_free_unused(fallout->unused);
	if (!fallout->ready.first)
		return;
	memcpy(ex, fallout->ready.first->ring->ex, sizeof(ex));
	wsx_make_tasks(fallout->ready.first, tasks, NULL);
	for (io = 0; io < 2; io++) {
		while (tasks[io].count--) {
			task = tasks[io].first;
			tasks[io].first = task->next;
			wsx_spawn(ex[io], task);
		}
	}
}

/* For a request that has more to do. It is in flight, and so keeps the ring alive. */
void wsx_respawn(struct wsx_request *req)
{
	req->next = NULL;
	req->task.fn = wsx_run_bundle;
	if (!wsx_spawn_pinned(req))
		wsx_spawn(req->ring->ex[req->io], &req->task);
}

/* Lets go of all that the program can see the request hold. */
static __always_inline void wsx_let_go(struct wsx_request *req)
{
	struct wsx_stream *stream = req->linked ? wsx_stream_of(req) : NULL;

	if (req->holds) {
		if (req->wait)
			wsx_wait_free(req);
		wsx_operands_put(req);
	}
	if (stream)
		wsx_leave_stream(req, stream);
	if (req->entry.state)
		wsx_free(req->entry.state);
}

/* Posts the results of a list of requests, and starts whatever waited for them. */
static __always_inline void wsx_complete(struct wsx_request *req)
{
	unsigned int count = 0, mapped = 0, batched = 0;
	struct wsx_ring *ring = req->ring;
	struct wsx_fallout fallout;
	struct wsx_request *next;

	wsx_fallout_init(&fallout);
	spin_lock(&ring->lock);
	for (; req; req = next, count++) {
		next = req->next;
		if (req->linked)
			wsx_graph_leave(req, &fallout);
		if (!req->batch) {
			wsx_mapped_post(&ring->mapped, req, mapped++);
		} else if (next && next->batch == req->batch) {
			batched++;
		} else {
			wsx_batch_post(req->batch, batched + 1);
			batched = 0;
		}
	}
	if (mapped)
		wsx_mapped_publish(ring, mapped);
	wsx_ring_landed(ring, count);
	spin_unlock(&ring->lock);
	wsx_settle(&fallout);
}

/* Completes a request that is in no bundle. */
void wsx_finish(struct wsx_request *req, s64 res)
{
	req->res = res;
	req->next = NULL;
	wsx_let_go(req);
	wsx_complete(req);
}

/* One call of the operation. */
s64 wsx_step(struct wsx_request *req)
{
	s64 res = req->op->run(&req->entry);

	/* The worker is being stopped, frozen or killed: none is this entry's error. */
	if (unlikely(res == -ERESTARTSYS || res == -EINTR) && signal_pending(current))
		return WSX_AGAIN;
	return res;
}

/* Bytes that have gone down a pipe cannot be taken back, so the program is told of them. */
static s64 wsx_cancelled_result(struct wsx_request *req)
{
	req->cut_short = req->holds && req->out.class & (WSX_PIPE | WSX_SOCKET) &&
			 req->entry.progress;
	return req->cut_short ? req->entry.progress : -ECANCELED;
}

/* Returns 0 if the operation should now run. */
static s64 wsx_begin(struct wsx_request *req)
{
	struct wsx_stream *stream = req->linked ? wsx_stream_of(req) : NULL;
	int err = stream ? wsx_enter_stream(req, stream) : 0;

	req->begun = true;
	if (req->res || err || !req->holds || wsx_is_cancelled(req))
		return req->res ?: err;
	return wsx_operands_begin(req) ?: req->entry.sqe.grain ? wsx_split(req) : 0;
}

static __always_inline s64 wsx_advance(struct wsx_request *req)
{
	s64 res = req->res;

	if ((req->holds || (req->linked && req->entry.sqe.stream)) && !req->begun)
		res = wsx_begin(req);
	if (unlikely(res))
		return res;
	return unlikely(wsx_is_cancelled(req)) ? wsx_cancelled_result(req) : wsx_step(req);
}

void wsx_run_bundle(struct wsx_task *task)
{
	struct wsx_request *req, *next = container_of(task, struct wsx_request, task);
	struct wsx_list done;
	s64 res;

	wsx_list_init(&done);
	while ((req = next)) {
		next = req->next;
		res = wsx_advance(req);
		if (likely(res > WSX_PARKED)) {
			req->res = res;
			wsx_let_go(req);
			wsx_list_add(&done, req);
		} else if (res == WSX_AGAIN) {
			wsx_respawn(req);
		}
	}
	if (done.first)
		wsx_complete(done.first);
}
