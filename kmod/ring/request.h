/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A request is an accepted entry. This is all that wsx's own operations see of a ring.
 *
 *   accepted --> waiting for dependencies --> queued <--> running --> completed
 *                                               ^           |
 *                                               +-- parked -+
 *
 * Fields tagged L need the ring's lock, as does all else while the request is
 * waiting. Otherwise it belongs to its submitter, and then to its task.
 */
#ifndef _WSX_RING_REQUEST_H
#define _WSX_RING_REQUEST_H

#include <linux/cache.h>
#include <linux/list.h>
#include <linux/sizes.h>
#include <linux/uio.h>
#include <wsx/executor.h>
#include <wsx/op.h>

/* From &wsx_op.run: the request is parked, and no longer the caller's. */
#define WSX_PARKED	(WSX_AGAIN + 1)
/* In &wsx_op.flags: it neither reads nor writes its file, so that may be open for either. */
#define WSX_OP_NO_ACCESS BIT(15)
/* What a task moves or hashes before it lets others run: at most a few milliseconds. */
#define WSX_CHUNK	SZ_256K

/* A kernel buffer; from wsx_alloc(), and shared by wsx_hold_memory(). */
struct wsx_data {
	size_t len;
	u8 bytes[] __aligned(sizeof(u64));
};

/* What an operand names, held from submission to completion. */
struct wsx_resource {
	union {
		struct file *file;
		const struct wsx_pinned *pinned;
		struct wsx_data *data;
	};
	unsigned int class;	/* one bit of &wsx_op.in, or 0 if there is none */
};

/* One dependency, on its list of dependants until it has ended. All L. */
struct wsx_edge {
	struct hlist_node node;
	union {
		struct wsx_id *id;	/* until wsx_graph_join() */
		struct wsx_request *to;
	};
};

/* Unless it holds or is linked, its first cache line is all that travels to the worker. */
struct wsx_request {
	union {
		struct wsx_task task;	/* also links it while it is free */
		struct {
			struct wsx_task *link;
			s64 res;	/* once it has run for the last time */
		};
	};
	struct wsx_request *next;	/* on a list, or in its task's bundle */
	struct wsx_ring *ring;
	struct wsx_batch *batch;	/* its WSX_IOC_RUN call, or NULL */
	const struct wsx_op *op;
	u64 user_data;
	s16 err;			/* found before it ran */
	bool holds;			/* the fields so marked are in use */
	bool linked;			/* likewise */
	bool in_line;			/* likewise */
	bool small;			/* it may share a task */
	bool io;			/* which of the ring's executors runs it */
	bool cancelled;			/* L to write */

	u64 number;			/* in the order of submission */
	/* linked, and L */
	struct wsx_id *id;
	struct hlist_head dependants;
	struct wsx_edge *edges;
	struct wsx_edge own_edge;
	unsigned int awaited;		/* dependencies, and the one before it in line */
	unsigned int nr_edges : 31;
	unsigned int watches : 1;	/* its last edge leads to @target, and is not awaited */

	/* in_line, and L */
	struct wsx_request **line;	/* where its stream or strand keeps its last request */
	struct wsx_request *successor;	/* the next one there */

	struct wsx_entry entry;

	/* holds */
	struct wsx_resource in;
	struct wsx_resource out;
	bool begun;
	bool cut_short;			/* its result is a count, and yet a failure */
	u64 written;			/* bytes of output to memory */
	u64 end;			/* the offset after its output to storage */
	struct wsx_wait *wait;		/* L: since it first parked */
	struct wsx_request *target;	/* L: of WSX_OP_CANCEL, until that has ended */
} ____cacheline_aligned_in_smp;

static __always_inline struct wsx_request *wsx_request_of(struct wsx_entry *entry)
{
	return container_of(entry, struct wsx_request, entry);
}

/* registry.c */
void wsx_registry_init(const struct wsx_op *ops, unsigned int count);
const struct wsx_op *wsx_op_get(unsigned int opcode);

/* data.c */
int wsx_memory_iter(struct wsx_request *req, int direction, u64 offset, size_t len,
		    struct iov_iter *iter, struct kvec *vec);
void wsx_count_input(struct wsx_request *req, size_t len);

/* reader.c */
bool wsx_file_ends_at(struct file *file, loff_t pos);

/* wait.c */
s64 wsx_wait_for(struct wsx_request *req, struct file *file, __poll_t events, u64 timeout_ns);

/* graph.c */
s64 wsx_cancel_run(struct wsx_entry *entry);

#endif /* _WSX_RING_REQUEST_H */
