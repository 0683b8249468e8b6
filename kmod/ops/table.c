// SPDX-License-Identifier: GPL-2.0-only
/* wsx's own operations. */

#include "ops/ops.h"

#define WSX_ANY_FILE	(WSX_STORAGE | WSX_PIPE | WSX_SOCKET)
#define WSX_TRANSFER	(WSX_OP_IO | WSX_OP_SPLITS)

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

void __init wsx_ops_init(void)
{
	wsx_registry_init(wsx_own_ops, ARRAY_SIZE(wsx_own_ops));
}
