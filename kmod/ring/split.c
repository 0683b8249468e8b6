// SPDX-License-Identifier: GPL-2.0-only
/*
 * The range form. A request with a grain gets a part for each P: a copy that
 * takes one piece after another, with its operands narrowed to that piece.
 * The result counts the bytes up to the first piece that fell short.
 */

#include <linux/fs.h>

#include "ring/ring.h"
#include "sched/sched.h"

struct wsx_part {
	struct wsx_request req;
	struct wsx_split *split;
	u64 piece;
};

struct wsx_split {
	struct wsx_request *whole;
	u64 len;
	spinlock_t lock;	/* for the rest */
	u64 next;
	u64 stop;		/* the first piece that fell short, or their number */
	s64 res;		/* the whole's, if no earlier piece falls short */
	unsigned int nr_parts;
	struct wsx_part parts[];
};

static void wsx_narrow(struct wsx_part *part)
{
	const struct wsx_sqe *whole = &part->split->whole->entry.sqe;
	struct wsx_request *req = &part->req;
	struct wsx_sqe *sqe = &req->entry.sqe;
	u64 offset = part->piece * whole->grain;
	unsigned int out_len = req->op->out_len;

	sqe->in.start = whole->in.start + offset;
	sqe->in.len = min_t(u64, whole->grain, part->split->len - offset);
	sqe->out.start = whole->out.start + (out_len ? part->piece * out_len : offset);
	sqe->out.len = out_len ?: sqe->in.len;
	req->entry.state = NULL;
	req->entry.progress = 0;
	req->written = 0;
}

static void wsx_split_finish(struct wsx_split *split)
{
	struct wsx_request *whole = split->whole;
	unsigned int out_len = whole->op->out_len;
	s64 res = split->res;

	if (res >= 0) {
		whole->written = out_len ? DIV_ROUND_UP_ULL(res, whole->entry.sqe.grain) * out_len :
					   res;
		whole->end += res;
	}
	wsx_free(split);
	wsx_finish(whole, res);
}

/* Records @res for the part's piece. Returns whether the part has another. */
static bool wsx_next_piece(struct wsx_part *part, s64 res)
{
	struct wsx_split *split = part->split;
	bool more, last;

	wsx_free(part->req.entry.state);
	spin_lock(&split->lock);
	if (res != part->req.entry.sqe.in.len && part->piece < split->stop) {
		split->stop = part->piece;
		split->res = res < 0 ? res : part->piece * split->whole->entry.sqe.grain + res;
	}
	part->piece = split->next++;
	more = part->piece < split->stop;
	last = !more && !--split->nr_parts;
	spin_unlock(&split->lock);

	if (more)
		wsx_narrow(part);
	else if (last)
		wsx_split_finish(split);
	return more;
}

static void wsx_run_part(struct wsx_task *task)
{
	struct wsx_part *part = container_of(task, struct wsx_part, req.task);
	struct wsx_request *req = &part->req;
	s64 res;

	wsx_name_task(req->ring->ex[req->io], req->op->run);
	res = wsx_is_cancelled(part->split->whole) ? -ECANCELED : wsx_step(req);
	if (res == WSX_AGAIN || wsx_next_piece(part, res))
		wsx_spawn(req->ring->ex[req->io], task);
}

static u64 wsx_split_len(struct wsx_request *whole)
{
	const struct wsx_sqe *sqe = &whole->entry.sqe;
	u64 len = sqe->in.len, size;

	if (whole->in.class == WSX_STORAGE) {
		size = i_size_read(whole->in.file->f_mapping->host);
		len = min(len, size - min(size, sqe->in.start));
	}
	return whole->op->out_len || !whole->op->out ? len : min(len, sqe->out.len);
}

/* Starts @whole, whose operands are final. Returns WSX_PARKED or an error. */
s64 wsx_split(struct wsx_request *whole)
{
	struct wsx_executor *ex = whole->ring->ex[whole->io];
	const struct wsx_sqe *sqe = &whole->entry.sqe;
	u64 len = wsx_split_len(whole), pieces = DIV_ROUND_UP_ULL(len, sqe->grain);
	unsigned int i, nr_parts = min_t(u64, pieces, wsx_nr_working(ex));
	struct wsx_split *split;

	if (whole->op->out_len && pieces > div_u64(sqe->out.len, whole->op->out_len))
		return -ENOBUFS;
	if (!pieces) {
		wsx_finish(whole, 0);
		return WSX_PARKED;
	}
	split = wsx_alloc(whole->ring->user, struct_size(split, parts, nr_parts));
	if (!split)
		return -ENOMEM;
	*split = (struct wsx_split){
		.whole = whole, .len = len, .next = nr_parts, .stop = pieces, .res = len,
		.nr_parts = nr_parts,
	};
	spin_lock_init(&split->lock);

	for (i = 0; i < nr_parts; i++) {
		split->parts[i] = (struct wsx_part){
			.req = {
				.task.fn = wsx_run_part, .ring = whole->ring, .op = whole->op,
				.io = whole->io, .entry.sqe = *sqe, .in = whole->in,
				.out = whole->out,
			},
			.split = split,
			.piece = i,
		};
		wsx_narrow(&split->parts[i]);
		wsx_spawn(ex, &split->parts[i].req.task);
	}
	return WSX_PARKED;
}
