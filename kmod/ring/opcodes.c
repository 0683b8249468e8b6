// SPDX-License-Identifier: GPL-2.0-only
/* Which operations a ring may use. It holds an operation's module from first use to teardown. */

#include <linux/kmod.h>
#include <linux/module.h>

#include "ring/ring.h"

static const struct wsx_op *wsx_op_get_or_load(struct wsx_ring *ring, unsigned int opcode)
{
	const struct wsx_op *op = wsx_op_get(opcode);

	if (op || opcode < WSX_OP_CRC32C || opcode > WSX_OP_LZ4 || ring->sought_codecs)
		return op;
	ring->sought_codecs = true;
	request_module("wsx_codecs");
	return wsx_op_get(opcode);
}

/* For an opcode in range that is not in @ring->ops yet. */
const struct wsx_op *wsx_opcodes_find(struct wsx_ring *ring, unsigned int opcode)
{
	lockdep_assert_held(&ring->submit_lock);
	ring->ops[opcode] = wsx_op_get_or_load(ring, opcode);
	return ring->ops[opcode];
}

int wsx_opcodes_probe(struct wsx_ring *ring, struct wsx_opcodes *opcodes)
{
	const struct wsx_op *op;
	unsigned int opcode;

	*opcodes = (struct wsx_opcodes){};
	for_each_clear_bit(opcode, ring->denied, WSX_NR_OPCODES) {
		op = wsx_op_get_or_load(ring, opcode);
		if (op) {
			opcodes->bits[opcode / 64] |= BIT_ULL(opcode % 64);
			module_put(op->owner);
		}
	}
	return 0;
}

int wsx_opcodes_restrict(struct wsx_ring *ring, const struct wsx_opcodes *opcodes)
{
	DECLARE_BITMAP(denied, WSX_NR_OPCODES);

	bitmap_from_arr64(denied, opcodes->bits, WSX_NR_OPCODES);
	bitmap_complement(denied, denied, WSX_NR_OPCODES);
	bitmap_or(ring->denied, ring->denied, denied, WSX_NR_OPCODES);
	return 0;
}

void wsx_opcodes_free(struct wsx_ring *ring)
{
	unsigned int opcode;

	for (opcode = 0; opcode < WSX_NR_OPCODES; opcode++) {
		if (ring->ops[opcode])
			module_put(ring->ops[opcode]->owner);
	}
}
