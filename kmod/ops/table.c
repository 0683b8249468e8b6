// SPDX-License-Identifier: GPL-2.0-only
/* Every operation, by opcode. */

#include <linux/array_size.h>
#include <linux/nospec.h>

#include "ops/ops.h"

static const struct wsx_op wsx_ops[] = {
	[WSX_OP_NOP] = {
		.run		= wsx_nop_run,
	},
	[WSX_OP_SPIN] = {
		.max_arg	= WSX_MAX_SPIN_NS,
		.run		= wsx_spin_run,
	},
	[WSX_OP_SHA256] = {
		.has_input	= true,
		.streams	= true,
		.out_len	= WSX_SHA256_SIZE,
		.begin		= wsx_sha256_begin,
		.run		= wsx_sha256_run,
	},
};

const struct wsx_op *wsx_op_find(unsigned int opcode)
{
	if (opcode >= ARRAY_SIZE(wsx_ops))
		return NULL;
	return &wsx_ops[array_index_nospec(opcode, ARRAY_SIZE(wsx_ops))];
}
