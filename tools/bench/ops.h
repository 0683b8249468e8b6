/* SPDX-License-Identifier: GPL-2.0-only */
/* The op.* rows. A call does the same to each of a batch of slots, and waits for all. */
#ifndef WSX_BENCH_OPS_H
#define WSX_BENCH_OPS_H

#include "rings.h"

#define MAX_SLOTS	64
#define MAX_ENTRIES	(4 * MAX_SLOTS)
/* As an expected result. */
#define ANY_LENGTH	INT64_MAX

struct op {
	const char *name;
	unsigned int opcode;
	bool registers, on_system;
	/* Each contestant's work for one slot. The second returns whether it succeeded. */
	void (*by_wsx)(unsigned int slot);
	bool (*directly)(unsigned int slot);
	void (*by_io_uring)(unsigned int slot);
	/* Whether the slot's output is right, if it has any. */
	bool (*is_right)(unsigned int slot);
};

/* ops.c */
const struct op *find_op(const char *row);
/* Returns the name of a library that @op lacks, or NULL. */
const char *set_up_op(const struct op *op, unsigned int slots, size_t size);
void tear_down_op(void);
int register_op_buffers(struct wsx_ring *ring);

/* calls.c: the next entry of this call, to be filled in by a prep function. */
struct wsx_sqe *add_wsx(int64_t expected);
struct io_uring_sqe *add_io_uring(int64_t expected);
/* By the entries' order. */
extern int64_t results[MAX_ENTRIES];

#endif
