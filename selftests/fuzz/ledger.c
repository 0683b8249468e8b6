// SPDX-License-Identifier: GPL-2.0-only
/* Checks and counts results. An entry's user_data says all that its result is judged by. */

#include "fuzz.h"

union tag {
	uint64_t user_data;
	struct {
		uint64_t serial : 24;
		uint64_t opcode : 8;
		uint64_t most : 32;	/* the largest result that it can have */
	};
};

/* A round overshoots by less than this, even if most calls are refused. */
static bool awaited[16 * MAX_ROUND];
static unsigned int next_serial;

static uint64_t largest_result(const struct wsx_sqe *sqe)
{
	switch (sqe->opcode) {
	case WSX_OP_READ:
	case WSX_OP_WRITE:
	case WSX_OP_COPY:
	case WSX_OP_RECV:
	case WSX_OP_SEND:
		return MIN(sqe->in.len, sqe->out.len);
	case WSX_OP_SHA256:
	case WSX_OP_CRC32C:
	case WSX_OP_XXH64:
		return sqe->in.len;
	case WSX_OP_ZSTD:
	case WSX_OP_LZ4:
	case WSX_OP_PRIVATE ... WSX_NR_OPCODES - 1:
		return sqe->out.len;
	case WSX_OP_POLL:
		return UINT16_MAX;
	default:
		return 0;
	}
}

void ledger_tag(struct wsx_sqe *sqes, unsigned int count)
{
	NEED(next_serial + count <= COUNT_OF(awaited));
	for (struct wsx_sqe *sqe = sqes; count--; sqe++) {
		union tag tag = {
			.serial = next_serial,
			.opcode = MIN(sqe->opcode, WSX_NR_OPCODES - 1),
			.most = MIN(largest_result(sqe), UINT32_MAX),
		};

		sqe->user_data = tag.user_data;
		awaited[next_serial++] = true;
	}
}

void ledger_settle(const struct wsx_cqe *cqe)
{
	union tag tag = { cqe->user_data };
	unsigned int serial = tag.serial, opcode = tag.opcode;

	if (serial >= next_serial || !awaited[serial])
		fail("entry %u has a second result, or was never submitted", serial);
	if (cqe->res <= -NR_ERRORS || cqe->res > (int64_t)tag.most)
		fail("entry %u, with opcode %u, cannot have the result %lld", serial, opcode,
		     (long long)cqe->res);
	awaited[serial] = false;
	totals->results[opcode]++;
	if (cqe->res < 0)
		totals->errors[-cqe->res]++;
	else
		totals->successes[opcode]++;
}
