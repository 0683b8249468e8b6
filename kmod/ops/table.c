// SPDX-License-Identifier: GPL-2.0-only
/* Every operation, by opcode: wsx's own, and those that other modules add. */

#include <linux/module.h>
#include <linux/mutex.h>

#include "ops/ops.h"

#define WSX_ANY_FILE	(WSX_STORAGE | WSX_PIPE | WSX_SOCKET)
#define WSX_TRANSFER	(WSX_OP_IO | WSX_OP_SPLITS)
#define WSX_PUBLIC_FLAGS (WSX_OP_STREAMS | WSX_OP_SPLITS | WSX_OP_BRIEF | WSX_OP_IO)

static const struct wsx_op wsx_own_ops[] = {
	{ .opcode = WSX_OP_NOP, .run = wsx_nop_run, .flags = WSX_OP_BRIEF },
	{ .opcode = WSX_OP_SPIN, .run = wsx_spin_run, .max_arg = WSX_MAX_SPIN_NS },
	{ .opcode = WSX_OP_SHA256, .run = wsx_sha256_run, .in = WSX_MEMORY | WSX_STORAGE,
	  .out = WSX_MEMORY, .out_len = WSX_SHA256_SIZE,
	  .flags = WSX_OP_STREAMS | WSX_OP_SPLITS | WSX_OP_BRIEF },
	{ .opcode = WSX_OP_READ, .run = wsx_read_run, .in = WSX_ANY_FILE, .out = WSX_MEMORY,
	  .flags = WSX_TRANSFER },
	{ .opcode = WSX_OP_WRITE, .run = wsx_write_run, .in = WSX_MEMORY, .out = WSX_ANY_FILE,
	  .flags = WSX_TRANSFER },
	{ .opcode = WSX_OP_COPY, .run = wsx_copy_run, .in = WSX_STORAGE, .out = WSX_STORAGE,
	  .flags = WSX_TRANSFER },
	{ .opcode = WSX_OP_FSYNC, .run = wsx_fsync_run, .in = WSX_STORAGE,
	  .max_arg = WSX_FSYNC_DATA, .flags = WSX_OP_IO | WSX_OP_NO_ACCESS },
	{ .opcode = WSX_OP_POLL, .run = wsx_poll_run, .in = WSX_ANY_FILE, .max_arg = 0x3fff,
	  .flags = WSX_OP_IO | WSX_OP_NO_ACCESS },
	{ .opcode = WSX_OP_RECV, .run = wsx_read_run, .in = WSX_SOCKET, .out = WSX_MEMORY,
	  .flags = WSX_OP_IO },
	{ .opcode = WSX_OP_SEND, .run = wsx_write_run, .in = WSX_MEMORY, .out = WSX_SOCKET,
	  .flags = WSX_OP_IO },
	{ .opcode = WSX_OP_TIMEOUT, .run = wsx_timeout_run, .max_arg = U64_MAX,
	  .flags = WSX_OP_IO },
	{ .opcode = WSX_OP_CANCEL, .run = wsx_cancel_run, .max_arg = WSX_CANCEL_ALL,
	  .flags = WSX_OP_IO },
};

static DEFINE_MUTEX(wsx_ops_lock);
static const struct wsx_op *wsx_ops[WSX_NR_OPCODES];

void __init wsx_ops_init(void)
{
	const struct wsx_op *op;

	for (op = wsx_own_ops; op < wsx_own_ops + ARRAY_SIZE(wsx_own_ops); op++)
		wsx_ops[op->opcode] = op;
}

const struct wsx_op *wsx_op_get(unsigned int opcode)
{
	const struct wsx_op *op;

	guard(mutex)(&wsx_ops_lock);
	op = wsx_ops[opcode];
	return op && try_module_get(op->owner) ? op : NULL;
}

static bool wsx_op_valid(const struct wsx_op *op)
{
	if (op->flags & WSX_OP_SPLITS && (!op->in || !op->out_len))
		return false;
	return op->run && op->opcode >= WSX_OP_CRC32C && op->opcode < WSX_NR_OPCODES &&
	       !(op->flags & ~WSX_PUBLIC_FLAGS) && !(op->in & ~(WSX_MEMORY | WSX_STORAGE)) &&
	       !(op->out & ~WSX_MEMORY) && (op->out || !op->out_len) &&
	       (~op->flags & (WSX_OP_BRIEF | WSX_OP_IO));
}

static void wsx_ops_remove(const struct wsx_op *ops, unsigned int count)
{
	while (count--)
		wsx_ops[ops[count].opcode] = NULL;
}

/**
 * wsx_ops_register - add operations to /dev/wsx
 * @ops: an array, which lives until the module unloads
 * @count: its length
 *
 * Rings can use them at once, so this is the last step of a module's init that
 * may fail.
 *
 * Context: Process context; sleeps.
 * Return: 0; or, with none added, -EEXIST if an opcode is taken, or -EINVAL.
 */
int wsx_ops_register(const struct wsx_op *ops, unsigned int count)
{
	unsigned int i;
	int err;

	guard(mutex)(&wsx_ops_lock);
	for (i = 0; i < count; i++) {
		err = !wsx_op_valid(&ops[i]) ? -EINVAL : wsx_ops[ops[i].opcode] ? -EEXIST : 0;
		if (err) {
			wsx_ops_remove(ops, i);
			return err;
		}
		wsx_ops[ops[i].opcode] = &ops[i];
	}
	return 0;
}
EXPORT_SYMBOL_GPL(wsx_ops_register);

/**
 * wsx_ops_unregister - remove operations
 * @ops: as given to wsx_ops_register()
 * @count: likewise
 *
 * Context: A module's exit function, by which time no ring holds them; sleeps.
 */
void wsx_ops_unregister(const struct wsx_op *ops, unsigned int count)
{
	guard(mutex)(&wsx_ops_lock);
	wsx_ops_remove(ops, count);
}
EXPORT_SYMBOL_GPL(wsx_ops_unregister);
