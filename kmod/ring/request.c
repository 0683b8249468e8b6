// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ready request's path to its one completion.
 *
 * A task runs a bundle: one request, or a run of small ones. A bundle's results
 * are posted under one lock, and with one wake-up. For a few rounds, the same task
 * goes on with small requests that this has made ready.
 */

#include "ring/ring.h"
#include "sched/sched.h"

#define WSX_MAX_BUNDLE	64
/* This much input fills a bundle as one more request does, so that other workers get some. */
#define WSX_BUNDLE_BYTES 32
#define WSX_MAX_ROUNDS	8

static __always_inline void wsx_tasks_add(struct wsx_tasks *tasks, struct wsx_task *task)
{
	if (tasks->count++)
		tasks->last->next = task;
	else
		tasks->first = task;
	tasks->last = task;
}

static __always_inline int wsx_bulk(const struct wsx_request *req)
{
	return req->holds ? 1 + req->entry.sqe.in.len / WSX_BUNDLE_BYTES : 1;
}

static bool wsx_spawn_pinned(struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;

	return sqe->flags & WSX_SQE_PINNED && !req->err &&
	       wsx_spawn_on(req->ring->ex[req->io], sqe->cpu, &req->task);
}

/*
 * Turns a list of requests into tasks for each of the ring's executors, but
 * spawns the pinned ones. Those with an error go to @refused, unless it is NULL.
 */
void wsx_make_tasks(struct wsx_request *ready, struct wsx_tasks tasks[2], struct wsx_list *refused)
{
	struct wsx_request *req, *bundle_end = NULL;
	int room = 0;

	tasks[0].count = 0;
	tasks[1].count = 0;
	while ((req = ready)) {
		ready = req->next;
		req->next = NULL;
		if (unlikely(req->err) && refused) {
			wsx_list_add(refused, req);
		} else if (req->small && room > 0) {
			bundle_end->next = req;
			bundle_end = req;
			room -= wsx_bulk(req);
		} else {
			req->task.fn = wsx_run_bundle;
			if (req->small) {
				bundle_end = req;
				room = WSX_MAX_BUNDLE - wsx_bulk(req);
			} else if (wsx_spawn_pinned(req)) {
				continue;
			}
			wsx_tasks_add(&tasks[req->io], &req->task);
		}
	}
}

/*
 * After the unlock. With @keep, it may return a small bundle for the caller to
 * run. The ring lives only until the last of the ready requests is spawned.
 */
struct wsx_task *wsx_settle(struct wsx_fallout *fallout, bool keep)
{
	struct wsx_executor *ex[2];
	struct wsx_tasks tasks[2];
	struct wsx_task *task, *kept;
	unsigned int io;

	if (fallout->unused)
		wsx_free_unused(fallout->unused);
	if (!fallout->ready.first)
		return NULL;
	memcpy(ex, fallout->ready.first->ring->ex, sizeof(ex));
	wsx_make_tasks(fallout->ready.first, tasks, NULL);
	kept = keep ? wsx_take_small(&tasks[0]) : NULL;
	for (io = 0; io < 2; io++) {
		while (tasks[io].count--) {
			task = tasks[io].first;
			tasks[io].first = task->next;
			wsx_spawn(ex[io], task);
		}
	}
	return kept;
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
	if (!req->holds)
		return;
	if (req->wait)
		wsx_wait_free(req);
	wsx_operands_put(req);
	if (wsx_stream_of(req))
		wsx_leave_stream(req, wsx_stream_of(req));
	if (req->entry.state)
		wsx_put_state(req);
}

/* Posts the results of a list of requests, and starts whatever waited for them. */
static __always_inline struct wsx_task *wsx_complete(struct wsx_request *req, bool linked,
						     bool keep)
{
	unsigned int count = 0, mapped = 0, batched = 0;
	struct wsx_ring *ring = req->ring;
	struct wsx_fallout fallout;
	struct wsx_request *next;

	wsx_fallout_init(&fallout);
	spin_lock(&ring->lock);
	if (linked)
		wsx_graph_leave(req, &fallout);
	for (; req; req = next, count++) {
		next = req->next;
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
	return linked ? wsx_settle(&fallout, keep) : NULL;
}

/* Completes a request that is in no bundle. */
void wsx_finish(struct wsx_request *req, s64 res)
{
	req->res = res;
	req->next = NULL;
	wsx_let_go(req);
	wsx_complete(req, req->linked, false);
}

/* Bytes that have gone down a pipe cannot be taken back, so the program is told of them. */
static s64 wsx_cancelled_result(struct wsx_request *req)
{
	if (!req->holds || !(req->out.class & (WSX_PIPE | WSX_SOCKET)) || !req->entry.progress)
		return -ECANCELED;
	req->cut_short = true;
	return req->entry.progress;
}

/* Returns 0 if the operation should now run. */
static s64 wsx_begin(struct wsx_request *req)
{
	struct wsx_stream *stream = wsx_stream_of(req);
	int err = stream ? wsx_enter_stream(req, stream) : 0;

	req->begun = true;
	if (req->err || err || wsx_is_cancelled(req))
		return req->err ?: err;
	return wsx_operands_begin(req) ?: req->entry.sqe.grain ? wsx_split(req) : 0;
}

static __always_inline s64 wsx_advance(struct wsx_request *req)
{
	s64 res = req->err;

	/* With nothing to hold or to wait for, it is too brief to cancel. */
	if (likely(!(req->holds | req->linked)))
		return res ?: wsx_step(req);
	if (req->holds && !req->begun)
		res = wsx_begin(req);
	if (unlikely(res))
		return res;
	if (!req->small)
		wsx_name_task(req->ring->ex[req->io], req->op->run);
	return unlikely(wsx_is_cancelled(req)) ? wsx_cancelled_result(req) : wsx_step(req);
}

/* Runs a bundle, and returns as wsx_settle(). */
struct wsx_task *wsx_run_round(struct wsx_task *bundle, bool keep)
{
	struct wsx_request *req, *next = container_of(bundle, struct wsx_request, task);
	struct wsx_list done;
	bool linked = false;
	s64 res;

	wsx_list_init(&done);
	while ((req = next)) {
		next = req->next;
		res = wsx_advance(req);
		if (likely(res > WSX_PARKED)) {
			req->res = res;
			linked |= req->linked;
			wsx_let_go(req);
			wsx_list_add(&done, req);
		} else if (res == WSX_AGAIN) {
			wsx_respawn(req);
		}
	}
	return done.first ? wsx_complete(done.first, linked, keep) : NULL;
}

void wsx_run_bundle(struct wsx_task *task)
{
	unsigned int rounds = WSX_MAX_ROUNDS;

	do {
		task = wsx_run_round(task, --rounds);
	} while (task);
}
