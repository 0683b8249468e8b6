// SPDX-License-Identifier: GPL-2.0-only
/* Admission: checking entries, whichever way they came in, and handing them to the workers. */

#include <linux/nospec.h>

#include "ring/ring.h"
#include "sched/sched.h"

/* A long submission hands over this many at a time, so that work starts early. */
#define WSX_SPAWN_EVERY		256
/* Or a sixteenth as many that are not small, if another CPU can take them. */
#define WSX_TASK_WEIGHT		16
/* Input up to this length costs less than a task of its own. */
#define WSX_SMALL_INPUT		256

#define WSX_SQE_FLAGS (WSX_SQE_MORE | WSX_SQE_AFTER_LIST | WSX_SQE_PINNED)

static_assert(sizeof(struct wsx_sqe) == 96 && sizeof(struct wsx_cqe) == 16);

static __always_inline bool wsx_operand_blank(const struct wsx_operand *operand)
{
	const u64 *words = (const u64 *)operand;

	static_assert(sizeof(*operand) == 3 * sizeof(*words));
	return !(words[0] | words[1] | words[2]);
}

static __always_inline bool wsx_fits_op(const struct wsx_sqe *sqe, const struct wsx_op *op)
{
	/* Of a stream's pieces, only the last has output. */
	bool has_output = op->out && !(sqe->flags & WSX_SQE_MORE);

	return sqe->arg <= op->max_arg && (op->in || wsx_operand_blank(&sqe->in)) &&
	       (has_output || wsx_operand_blank(&sqe->out));
}

static bool wsx_placement_valid(const struct wsx_sqe *sqe, const struct wsx_op *op)
{
	bool pinned = sqe->flags & WSX_SQE_PINNED;

	if (sqe->flags & ~WSX_SQE_FLAGS || (sqe->cpu && !pinned) || sqe->strand > WSX_MAX_STRANDS)
		return false;
	if (sqe->grain && (!(op->flags & WSX_OP_SPLITS) || sqe->stream || pinned))
		return false;
	if (!sqe->stream)
		return !(sqe->flags & WSX_SQE_MORE);
	return sqe->stream <= WSX_MAX_STREAMS && op->flags & WSX_OP_STREAMS && !sqe->strand;
}

static bool wsx_system_serves(unsigned int cpu)
{
	return cpu < nr_cpu_ids && wsx_cpu_p(wsx_system, array_index_nospec(cpu, nr_cpu_ids));
}

/* Makes sure that the workers which @req needs exist. */
static int wsx_provide_workers(struct wsx_submission *sub, struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	struct wsx_crew *crew = sub->ring->crew;
	bool pinned = sqe->flags & WSX_SQE_PINNED, io;
	int err = 0;

	if (!crew)
		return pinned && !wsx_system_serves(sqe->cpu) ? -ENODEV : 0;
	io = crew->nr_executors > 1 && req->op->flags & WSX_OP_IO;
	if (pinned)
		err = wsx_owned_reserve(&crew->owned[io], sqe->cpu);
	else if (sqe->grain || io)
		err = wsx_owned_grow(&crew->owned[io], sqe->grain ? UINT_MAX : sub->wanted);
	if (err)
		return err;
	req->io = io;
	if ((req->op->in || req->op->out || req->op->owner) && !sub->may_block[io]) {
		sub->may_block[io] = true;
		wsx_owned_allow_spares(&crew->owned[io]);
	}
	return 0;
}

/* Whether it can neither fault, nor block, nor take long. */
static bool wsx_is_small(const struct wsx_sqe *sqe, const struct wsx_op *op)
{
	return op->flags & WSX_OP_BRIEF && !sqe->grain && !(sqe->flags & WSX_SQE_PINNED) &&
	       sqe->in.len <= WSX_SMALL_INPUT && (!op->in || sqe->in.kind == WSX_OPERAND_BUFFER) &&
	       (!sqe->out.kind || sqe->out.kind == WSX_OPERAND_BUFFER);
}

static void wsx_start_holding(struct wsx_request *req)
{
	req->holds = true;
	req->in = (struct wsx_resource){};
	req->out = (struct wsx_resource){};
	req->begun = false;
	req->cut_short = false;
	req->written = 0;
	req->wait = NULL;
	req->target = NULL;
}

static __always_inline int wsx_prepare(struct wsx_submission *sub, struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	struct wsx_ring *ring = sub->ring;
	const struct wsx_op *op;
	unsigned int opcode;

	if (unlikely(sqe->opcode >= WSX_NR_OPCODES))
		return -EINVAL;
	opcode = array_index_nospec(sqe->opcode, WSX_NR_OPCODES);
	if (unlikely(test_bit(opcode, ring->denied)))
		return -EACCES;
	op = ring->ops[opcode] ?: wsx_opcodes_find(ring, opcode);
	if (unlikely(!op || !wsx_fits_op(sqe, op)))
		return -EINVAL;
	req->op = op;

	if (op->in || op->out || op->owner || !(op->flags & WSX_OP_BRIEF)) {
		wsx_start_holding(req);
	} else if (likely(!(sqe->flags | sqe->stream | sqe->cpu | sqe->strand | sqe->grain))) {
		req->small = true;
		return 0;
	}
	if (!wsx_placement_valid(sqe, op))
		return -EINVAL;
	req->small = wsx_is_small(sqe, op);
	return (req->holds ? wsx_operands_get(req) : 0) ?: wsx_provide_workers(sub, req);
}

/*
 * Admits @count entries, all of which the caller must give to wsx_submit(),
 * and then call wsx_submit_end(), before it drops submit_lock.
 */
int wsx_submit_begin(struct wsx_submission *sub, struct wsx_ring *ring, unsigned int count,
		     bool will_wait)
{
	struct wsx_owned *owned = ring->crew ? &ring->crew->owned[0] : NULL;
	/* Never on the system's executor, whose Ps are not a program's to hold. */
	bool brisk = owned && will_wait && count <= WSX_SPAWN_EVERY && !ring->polled &&
		     wsx_pace_is_brisk(&ring->pace);
	bool shared;
	int err;

	lockdep_assert_held(&ring->submit_lock);
	*sub = (struct wsx_submission){
		.ring		= ring,
		.wanted		= count + (brisk || ring->polled),
		.will_wait	= will_wait,
	};
	/* A stale count only starts a worker early. A brisk caller spares itself the cache miss. */
	if (!brisk)
		sub->wanted += ring->admitted - READ_ONCE(ring->landed);
	wsx_list_init(&sub->held_back);
	err = owned ? wsx_owned_grow(owned, sub->wanted) : 0;
	if (err)
		return err;
	ring->admitted += count;

	shared = !owned || READ_ONCE(owned->nr_serving) > 1;
	if (brisk && shared)
		sub->held = wsx_hold(owned->ex);
	sub->task_weight = shared && !sub->held ? WSX_TASK_WEIGHT : 1;
	return 0;
}

/* Adds what was held back to the graph, under one lock, and returns those that are ready. */
static struct wsx_request *wsx_submit_link(struct wsx_submission *sub)
{
	struct wsx_fallout fallout;

	wsx_fallout_init(&fallout);
	spin_lock(&sub->ring->lock);
	wsx_graph_join(sub->held_back.first, &fallout);
	spin_unlock(&sub->ring->lock);
	if (fallout.unused)
		wsx_free_unused(fallout.unused);
	return fallout.ready.first;
}

static void wsx_submit_flush(struct wsx_submission *sub, bool will_sleep)
{
	struct wsx_tasks tasks[2];
	struct wsx_list refused;
	unsigned int io;

	wsx_list_init(&refused);
	wsx_make_tasks(sub->linked ? wsx_submit_link(sub) : sub->held_back.first, tasks, &refused);
	wsx_list_init(&sub->held_back);
	sub->weight = 0;
	sub->linked = false;

	if (sub->own && !*sub->own)
		*sub->own = wsx_take_small(&tasks[0]);
	for (io = 0; io < 2; io++) {
		if (tasks[io].count)
			sub->woke |= wsx_spawn_list(sub->ring->ex[io], tasks[io].first,
						    tasks[io].last, tasks[io].count, will_sleep);
	}
	/* That only completes them. */
	if (refused.first)
		wsx_run_round(&refused.first->task, false);
}

/* If the caller will wait, it is for @tally to count @target. */
void wsx_submit_end(struct wsx_submission *sub, struct wsx_tally *tally, u32 target)
{
	if (sub->weight)
		wsx_submit_flush(sub, sub->will_wait);
	if (sub->held) {
		wsx_pace_spin(&sub->ring->pace, tally, target, sub->woke);
		wsx_release(sub->held);
	}
}

static __always_inline void wsx_submit_one(struct wsx_submission *sub, struct wsx_request *req,
					   struct wsx_batch *batch)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	int err;

	req->ring = sub->ring;
	req->batch = batch;
	req->holds = false;
	req->linked = false;
	req->in_line = false;
	req->small = false;
	req->io = false;
	req->cancelled = false;
	req->user_data = sqe->user_data;
	req->number = sub->ring->submitted++;
	req->entry.state = NULL;
	req->entry.progress = 0;
	err = wsx_prepare(sub, req);
	if (sqe->id | sqe->nr_after | sqe->after | sqe->stream | sqe->strand |
	    (sqe->flags & WSX_SQE_AFTER_LIST) || sqe->opcode == WSX_OP_CANCEL) {
		/* Even a piece that is refused takes over its stream's state. */
		if (sqe->stream && !req->holds)
			wsx_start_holding(req);
		/* Looking them up takes time, even if all have ended. */
		if (!err && sqe->nr_after <= WSX_MAX_AFTER &&
		    sub->edges + sqe->nr_after > WSX_MAX_EDGES)
			err = -EBUSY;
		sub->edges += err ? 0 : min_t(u32, sqe->nr_after, WSX_MAX_AFTER);
		err = wsx_graph_prepare(req, err);
		sub->linked = true;
		sub->weight += req->nr_edges / 16;
	}
	/* A signal kept a worker from starting, and the call is past restarting. */
	req->err = err == -ERESTARTNOINTR ? -EINTR : err;

	wsx_list_add(&sub->held_back, req);
	sub->weight += req->small ? 1 : sub->task_weight;
	if (sub->weight >= WSX_SPAWN_EVERY) {
		wsx_submit_flush(sub, false);
		cond_resched();
	} else if (sub->held && sub->weight >= WSX_SPAWN_EVERY_BRISK) {
		wsx_submit_flush(sub, false);
	}
}

/* In this list only each entry.sqe is filled in. A bad one gets its error as its completion. */
void wsx_submit(struct wsx_submission *sub, struct wsx_request *first, struct wsx_batch *batch)
{
	struct wsx_request *req;

	while ((req = first)) {
		first = req->next;
		wsx_submit_one(sub, req, batch);
	}
}
