/* SPDX-License-Identifier: GPL-2.0-only */
/* For a module that adds operations to /dev/wsx. */
#ifndef _WSX_OP_H
#define _WSX_OP_H

#include <linux/bits.h>
#include <linux/limits.h>
#include <uapi/wsx.h>
#include <wsx/stamp.h>

struct crypto_shash;
struct module;

/* From &wsx_op.run: call again, after other tasks, signals and cancellation have had a turn. */
#define WSX_AGAIN	S64_MIN

/* What an operand may be. The last two are for wsx's own operations. */
#define WSX_MEMORY	BIT(0)	/* the owner's, or a registered or kernel buffer */
#define WSX_STORAGE	BIT(1)	/* a regular file or a block device */
#define WSX_PIPE	BIT(2)	/* or an eventfd */
#define WSX_SOCKET	BIT(3)

/* Its input may come in pieces, which share the state. Only the last has an output. */
#define WSX_OP_STREAMS	BIT(0)
/* It takes a grain. It returns the bytes that it read, and writes out_len for each piece. */
#define WSX_OP_SPLITS	BIT(1)
/* Its time goes by the length of its input, so small entries may share a task. */
#define WSX_OP_BRIEF	BIT(2)
/* It waits more than it computes; see WSX_SETUP_SPLIT_IO. */
#define WSX_OP_IO	BIT(3)

/**
 * struct wsx_entry - what an operation sees of an accepted entry
 * @sqe: the checked copy, with whatever it takes from its dependencies filled in
 * @state: NULL until wsx_alloc_state()
 * @progress: starts at 0. wsx_read_input() counts in it; otherwise it is the operation's
 */
struct wsx_entry {
	struct wsx_sqe sqe;
	void *state;
	u64 progress;
};

/**
 * struct wsx_op - an operation
 * @owner: THIS_MODULE, which a ring that has used the operation holds until it closes
 * @opcode: from WSX_OP_PRIVATE, and below WSX_NR_OPCODES
 * @flags: WSX_OP_* bits
 * @in: 0 for no input, or WSX_MEMORY, WSX_STORAGE or both
 * @out: 0 for no output, or WSX_MEMORY
 * @out_len: the least room that it needs there
 * @max_arg: the largest &wsx_sqe.arg that it takes
 * @run: does a bounded part of the work, and returns the result, a negative errno
 *	or WSX_AGAIN. It may sleep. Its thread is one of the ring's owner, or else
 *	a kthread, and has no descriptors. After a cancellation it is not called again
 */
struct wsx_op {
	struct module *owner;
	u16 opcode;
	u16 flags;
	u8 in;
	u8 out;
	unsigned int out_len;
	u64 max_arg;
	s64 (*run)(struct wsx_entry *entry);
};

int wsx_ops_register(const struct wsx_op *ops, unsigned int count);
void wsx_ops_unregister(const struct wsx_op *ops, unsigned int count);

/* Takes @len bytes of input, which may change meanwhile. Returns 0 or a negative errno. */
typedef int wsx_consume_fn(struct wsx_entry *entry, const void *data, size_t len);

int wsx_alloc_state(struct wsx_entry *entry, size_t size);
s64 wsx_read_input(struct wsx_entry *entry, wsx_consume_fn *consume);
int wsx_write_output(struct wsx_entry *entry, const void *data, size_t len);
u64 wsx_output_len(struct wsx_entry *entry);
s64 wsx_run_shash(struct wsx_entry *entry, struct crypto_shash *shash);

#endif /* _WSX_OP_H */
