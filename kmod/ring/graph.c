// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dependencies.
 *
 * An id names the last entry that was submitted with it, and keeps that one's
 * outcome. An entry's dependencies are looked up before it takes its own id, so
 * they are always earlier, and no cycle can be expressed.
 *
 * A request also waits for the one before it on its stream or strand, its line.
 * That wait carries no failure, and no cancellation ends it.
 */

#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

/* With its header, a block fills a page. */
#define WSX_IDS_PER_BLOCK 120

struct wsx_outcome {
	s64 res;		/* or what its dependants fail with */
	u64 end;
	struct wsx_data *data;
};

struct wsx_id {
	struct wsx_request *req;	/* while that is in flight */
	struct wsx_outcome outcome;	/* afterwards */
};

static struct wsx_id *wsx_add_block(struct wsx_ring *ring, unsigned long index)
{
	struct wsx_id *block = wsx_alloc(ring->user, WSX_IDS_PER_BLOCK * sizeof(*block));
	unsigned int i;

	if (!block)
		return NULL;
	for (i = 0; i < WSX_IDS_PER_BLOCK; i++)
		block[i] = (struct wsx_id){ .outcome.res = -ENOENT };
	if (!xa_insert(&ring->ids, index, block, GFP_KERNEL_ACCOUNT))
		return block;
	wsx_free(block);
	return NULL;
}

static noinline int wsx_find_block(struct wsx_ring *ring, u32 index, bool add)
{
	struct wsx_id *block = xa_load(&ring->ids, index);

	if (!block && add)
		block = wsx_add_block(ring, index);
	if (!block)
		return add ? -ENOMEM : -ENOENT;
	ring->last_block = block;
	ring->last_block_index = index;
	return 0;
}

static __always_inline int wsx_find_id(struct wsx_ring *ring, u64 number, bool add,
				       struct wsx_id **id)
{
	u32 index = number - 1;
	int err = 0;

	if (unlikely(number - 1 >= WSX_MAX_ID))
		return -EINVAL;
	if (unlikely(!ring->last_block || ring->last_block_index != index / WSX_IDS_PER_BLOCK))
		err = wsx_find_block(ring, index / WSX_IDS_PER_BLOCK, add);
	if (likely(!err))
		*id = &ring->last_block[index % WSX_IDS_PER_BLOCK];
	return err;
}

/* Nothing is in flight. */
void wsx_graph_free(struct wsx_ring *ring)
{
	struct wsx_id *block;
	unsigned long index;
	unsigned int i;

	xa_for_each(&ring->ids, index, block) {
		for (i = 0; i < WSX_IDS_PER_BLOCK; i++)
			wsx_free(block[i].outcome.data);
		wsx_free(block);
		cond_resched();
	}
	xa_destroy(&ring->ids);
}

/* A cancellation has one more edge, on which it does not wait, to learn of its target's end. */
static __always_inline int wsx_prepare_edges(struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	bool cancels = sqe->opcode == WSX_OP_CANCEL && sqe->arg != WSX_CANCEL_ALL;
	const u32 __user *list = u64_to_user_ptr(sqe->after);
	unsigned int i, count = sqe->nr_after + cancels;
	int err = 0;
	u64 number;

	if (sqe->nr_after > WSX_MAX_AFTER ||
	    (!sqe->nr_after && (sqe->after || sqe->flags & WSX_SQE_AFTER_LIST)))
		return -EINVAL;
	if (count > 1) {
		req->edges = wsx_alloc_for(req, count * sizeof(*req->edges));
		if (!req->edges)
			return -ENOMEM;
	}
	for (i = 0; i < count && !err; i++) {
		number = i < sqe->nr_after ? sqe->after + i : sqe->arg;
		if (i < sqe->nr_after && sqe->flags & WSX_SQE_AFTER_LIST)
			err = get_user(number, list + i);
		err = err ?: wsx_find_id(req->ring, number, false, &req->edges[i].id);
		INIT_HLIST_NODE(&req->edges[i].node);
	}
	if (!err) {
		req->nr_edges = count;
		req->watches = cancels;
	}
	return err;
}

/*
 * At submission. Returns @err, the entry's error so far, or a new one. Even a
 * refused entry takes its id and its place in line, or others would miss its failure.
 */
int wsx_graph_prepare(struct wsx_request *req, int err)
{
	struct wsx_stream *stream = wsx_stream_of(req);
	const struct wsx_sqe *sqe = &req->entry.sqe;
	u32 strand = sqe->strand - 1;
	int id_err = 0;

	req->linked = true;
	req->id = NULL;
	INIT_HLIST_HEAD(&req->dependants);
	req->in_line = stream || strand < WSX_MAX_STRANDS;
	if (req->in_line) {
		req->line = stream ? &stream->last :
			    &req->ring->strands[array_index_nospec(strand, WSX_MAX_STRANDS)];
		req->successor = NULL;
	}
	req->awaited = 0;
	req->nr_edges = 0;
	req->watches = false;
	req->edges = &req->own_edge;
	if (sqe->id)
		id_err = wsx_find_id(req->ring, sqe->id, true, &req->id);
	return err ?: id_err ?: wsx_prepare_edges(req);
}

static void wsx_fill_operand(struct wsx_operand *operand, unsigned int number,
			     const struct wsx_outcome *outcome)
{
	if (operand->len_from == number)
		operand->len = min_t(u64, operand->len, outcome->res);
	if (operand->start_from == number &&
	    check_add_overflow(operand->start, outcome->end, &operand->start))
		operand->start = U64_MAX;
}

/* Gives @req what it takes from the dependency on @edge, which has succeeded. */
static __always_inline void wsx_inherit(struct wsx_request *req, const struct wsx_edge *edge,
					const struct wsx_outcome *outcome)
{
	unsigned int number = edge - req->edges + 1;
	struct wsx_sqe *sqe = &req->entry.sqe;

	if (!req->holds)
		return;
	wsx_fill_operand(&sqe->in, number, outcome);
	wsx_fill_operand(&sqe->out, number, outcome);
	if (sqe->in.kind == WSX_OPERAND_KERNEL && sqe->in.index == number)
		req->in.data = wsx_hold_memory(outcome->data);
}

static __always_inline bool wsx_is_awaited(const struct wsx_request *req,
					   const struct wsx_edge *edge)
{
	return !req->watches || edge < req->edges + req->nr_edges - 1;
}

/* @req, which has not started, will fail with @err, and so waits for its dependencies no more. */
static void wsx_doom(struct wsx_request *req, int err)
{
	struct wsx_edge *edge;

	req->err = req->err ?: err;
	for (edge = req->edges; edge < req->edges + req->nr_edges; edge++) {
		if (!hlist_unhashed(&edge->node))
			req->awaited -= wsx_is_awaited(req, edge);
		hlist_del_init(&edge->node);
	}
	/* Without its edge, a cancellation would not learn of its target's end. */
	if (req->watches)
		req->target = NULL;
}

static __always_inline void wsx_join_edge(struct wsx_request *req, struct wsx_edge *edge)
{
	const struct wsx_id *id = edge->id;
	bool awaited = wsx_is_awaited(req, edge);

	edge->to = req;
	if (id->req) {
		hlist_add_head(&edge->node, &id->req->dependants);
		req->awaited += awaited;
		if (!awaited)
			req->target = id->req;
	} else if (id->outcome.res == -ENOENT || (awaited && id->outcome.res < 0)) {
		wsx_doom(req, id->outcome.res);
	} else if (awaited) {
		wsx_inherit(req, edge, &id->outcome);
	}
}

static __always_inline void wsx_check_ready(struct wsx_request *req, struct wsx_fallout *fallout)
{
	if (!req->awaited)
		wsx_list_add(&fallout->ready, req);
}

static __always_inline void wsx_join_one(struct wsx_request *req, struct wsx_fallout *fallout)
{
	struct wsx_ring *ring = req->ring;
	unsigned int i;

	lockdep_assert_held(&ring->lock);
	/* The limit bounds the time that one completion holds the lock. */
	if (ring->nr_edges + req->nr_edges > WSX_MAX_EDGES) {
		req->nr_edges = 0;
		req->err = -EBUSY;
	}
	ring->nr_edges += req->nr_edges;
	for (i = 0; i < req->nr_edges && !req->err; i++)
		wsx_join_edge(req, &req->edges[i]);
	if (req->in_line) {
		if (*req->line) {
			(*req->line)->successor = req;
			req->awaited++;
		}
		*req->line = req;
	}
	if (req->id) {
		if (req->id->outcome.data)
			wsx_free_later(req->id->outcome.data, fallout);
		req->id->outcome.data = NULL;
		req->id->req = req;
	}
	wsx_check_ready(req, fallout);
}

/* For a list of requests in the order of submission, the linked ones after wsx_graph_prepare(). */
void wsx_graph_join(struct wsx_request *first, struct wsx_fallout *fallout)
{
	struct wsx_request *req;

	while ((req = first)) {
		first = req->next;
		if (req->linked)
			wsx_join_one(req, fallout);
		else
			wsx_list_add(&fallout->ready, req);
	}
}

static __always_inline void wsx_tell_dependants(struct wsx_request *req,
						const struct wsx_outcome *outcome,
						struct wsx_fallout *fallout)
{
	struct wsx_request *to;
	struct wsx_edge *edge;

	while (!hlist_empty(&req->dependants)) {
		edge = hlist_entry(req->dependants.first, struct wsx_edge, node);
		to = edge->to;
		hlist_del_init(&edge->node);
		if (!wsx_is_awaited(to, edge)) {
			to->target = NULL;
			continue;
		}
		to->awaited--;
		if (outcome->res < 0)
			wsx_doom(to, outcome->res);
		else
			wsx_inherit(to, edge, outcome);
		wsx_check_ready(to, fallout);
	}
}

static __always_inline void wsx_leave_one(struct wsx_request *req, struct wsx_fallout *fallout)
{
	struct wsx_outcome outcome = { .res = req->res, .end = req->res };
	struct wsx_data *data = NULL;

	lockdep_assert_held(&req->ring->lock);
	if (req->holds && req->entry.sqe.out.kind == WSX_OPERAND_KERNEL)
		data = req->out.data;
	if (req->res < 0 || (req->holds && req->cut_short))
		outcome.res = -ECANCELED;
	else if (req->holds && req->out.class == WSX_STORAGE)
		outcome.end = req->end;
	else
		outcome.data = data;

	wsx_tell_dependants(req, &outcome, fallout);
	if (req->id && req->id->req == req) {
		*req->id = (struct wsx_id){ .outcome = outcome };
		if (outcome.data)
			data = NULL;
	}
	if (data)
		wsx_free_later(data, fallout);

	if (req->in_line && req->successor) {
		req->successor->awaited--;
		wsx_check_ready(req->successor, fallout);
	} else if (req->in_line) {
		*req->line = NULL;
	}
	if (req->watches && req->target)
		hlist_del(&req->edges[req->nr_edges - 1].node);
	req->ring->nr_edges -= req->nr_edges;
	if (req->edges != &req->own_edge)
		wsx_free_later(req->edges, fallout);
}

/* For a list of requests whose results are about to be posted. */
void wsx_graph_leave(struct wsx_request *first, struct wsx_fallout *fallout)
{
	for (; first; first = first->next) {
		if (first->linked)
			wsx_leave_one(first, fallout);
	}
}

/* The target may still succeed, if its operation is in its last step. */
s64 wsx_cancel_run(struct wsx_entry *entry)
{
	struct wsx_request *req = wsx_request_of(entry), *target;
	bool all = entry->sqe.arg == WSX_CANCEL_ALL;
	struct wsx_fallout fallout;

	wsx_fallout_init(&fallout);
	spin_lock(&req->ring->lock);
	target = req->target;
	if (all) {
		wsx_cancel_below(req->ring, req->number);
	} else if (target && target->awaited) {
		wsx_doom(target, -ECANCELED);
		wsx_check_ready(target, &fallout);
	} else if (target) {
		wsx_wait_cancel(target);
	}
	spin_unlock(&req->ring->lock);
	wsx_settle(&fallout, false);
	return all || target ? 0 : -EALREADY;
}
