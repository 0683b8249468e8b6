// SPDX-License-Identifier: GPL-2.0-only
/* Random entries. Each is built to be valid, and then a few are spoilt. */

#include <poll.h>

#include "fuzz.h"

#define SPOIL_ONE_IN	12
#define NR_LINES	6
/* Entries that may wait for long get ids from here on, by which they are cancelled. */
#define FIRST_WAITER	5000
#define BRIEF_NS	200000

#define OPERATION(name, weight) { #name, WSX_OP_##name, weight }

/* The weights are roughly inverse to the cost under the checkers. */
const struct operation operations[] = {
	OPERATION(NOP, 14000), OPERATION(SPIN, 300), OPERATION(SHA256, 200), OPERATION(READ, 250),
	OPERATION(WRITE, 200), OPERATION(COPY, 15), OPERATION(FSYNC, 150), OPERATION(POLL, 100),
	OPERATION(RECV, 25), OPERATION(SEND, 30), OPERATION(TIMEOUT, 50), OPERATION(CANCEL, 300),
	OPERATION(CRC32C, 200), OPERATION(XXH64, 4000), OPERATION(ZSTD, 1), OPERATION(LZ4, 1),
};

const unsigned int nr_operations = COUNT_OF(operations);

/* What the entries of one batch have in common. */
struct batch {
	struct ring *ring;
	bool system;
	bool descriptors;
	unsigned int linked;	/* one entry in so many has dependencies */
};

static unsigned int choose_opcode(void)
{
	static unsigned int sum;
	unsigned int i, ticket;

	for (i = sum ? nr_operations : 0; i < nr_operations; i++)
		sum += operations[i].weight;
	ticket = below(sum);
	for (i = 0; ticket >= operations[i].weight; i++)
		ticket -= operations[i].weight;
	return operations[i].opcode;
}

/* Now and then over a page, and seldom over what a worker does in one step. */
static uint32_t choose_len(void)
{
	return below(one_in(3000) ? 300000 : one_in(50) ? 9000 : 130);
}

/* Mostly near the start, which stays in the caches; otherwise right at the end. */
static uint32_t choose_offset(uint32_t size, uint32_t len)
{
	return one_in(30) ? size - len : below(MIN(size - len, 12000));
}

static void set_memory(const struct batch *batch, struct wsx_operand *operand, uint32_t len)
{
	unsigned int index = one_in(16) ? NR_BUFFERS - 1 : below(NR_BUFFERS - 1);
	char *start = arena + index * BUFFER_LEN + index;

	len = MIN(len, BUFFER_LEN - 2 * NR_BUFFERS);
	wsx_set_memory(operand, start + choose_offset(BUFFER_LEN - 2 * index, len), len);
	if (batch->system || !one_in(6)) {
		operand->kind = WSX_OPERAND_BUFFER;
		operand->index = index;
	} else if (one_in(50)) {
		operand->start = bad_address();
	}
}

static void set_file(const struct batch *batch, struct wsx_operand *operand, enum slot slot,
		     uint64_t len)
{
	if (one_in(50))
		slot = below(NR_SLOTS);
	wsx_set_operand(operand, WSX_OPERAND_REGISTERED_FILE, slot, 0, len);
	if (len && slot < PIPE_OUT)
		operand->start = choose_offset(FILE_LEN, len == WSX_TO_EOF ? 100 : len);
	if (batch->descriptors ? one_in(2) : one_in(100)) {
		operand->kind = WSX_OPERAND_FILE;
		operand->index = SLOT_FD(slot);
	}
}

static enum slot readable_file(void)
{
	return below(FILE_READ_ONLY + 1);
}

static enum slot writable_file(void)
{
	return one_in(30) ? FILE_APPEND : below(FILE_B + 1);
}

static uint32_t recent_id(const struct ring *ring)
{
	uint32_t back = below(one_in(8) ? ring->nr_ids : 8);

	return (ring->last_id - 1 + ring->nr_ids - back) % ring->nr_ids + 1;
}

static void take_id(struct ring *ring, struct wsx_sqe *sqe)
{
	ring->last_id = ring->last_id % ring->nr_ids + 1;
	sqe->id = ring->last_id;
}

static void add_dependencies(const struct batch *batch, struct wsx_sqe *sqe)
{
	/* Enough that a list is seldom overwritten before the kernel has read it. */
	static uint32_t lists[16 * MAX_BATCH], used;
	uint32_t count = !one_in(6) ? 1 : 1 + below(one_in(50) ? 300 : 4);
	uint32_t last = recent_id(batch->ring);

	if (!one_in(4)) {
		count = MIN(count, last);
		wsx_sqe_after(sqe, last - count + 1, count);
		return;
	}
	if (used + count > COUNT_OF(lists))
		used = 0;
	wsx_sqe_after_list(sqe, lists + used, count);
	while (count--)
		lists[used++] = one_in(200) ? odd_number() : recent_id(batch->ring);
	if (one_in(50))
		sqe->after = bad_address();
}

static void set_input(const struct batch *batch, struct wsx_sqe *sqe, uint32_t len, bool files)
{
	if (!batch->system && batch->ring->kernel_id && one_in(20)) {
		wsx_sqe_after(sqe, batch->ring->kernel_id, 1);
		wsx_set_operand(&sqe->in, WSX_OPERAND_KERNEL, 1, one_in(4) ? below(40) : 0,
				files && sqe->opcode < WSX_OP_ZSTD ? WSX_TO_EOF : len);
	} else if (!batch->system && files && one_in(60)) {
		set_file(batch, &sqe->in, readable_file(), len);
	} else {
		set_memory(batch, &sqe->in, len);
	}
}

static void set_output(const struct batch *batch, struct wsx_sqe *sqe, uint32_t room)
{
	if (batch->system || !one_in(30)) {
		set_memory(batch, &sqe->out, room);
		return;
	}
	wsx_sqe_set_output_kernel(sqe, room);
	take_id(batch->ring, sqe);
	batch->ring->kernel_id = sqe->id;
}

/* Returns the number of pieces. */
static uint32_t maybe_split(struct wsx_sqe *sqe, uint32_t len)
{
	if (!one_in(60))
		return 1;
	sqe->grain = len / (1 + below(6)) + 1;
	return len / sqe->grain + 1;
}

static void make_hash(const struct batch *batch, struct wsx_sqe *sqe, uint32_t len)
{
	set_input(batch, sqe, len, true);
	if (!one_in(16)) {
		set_output(batch, sqe, maybe_split(sqe, len) * wsx_digest_size(sqe->opcode));
		return;
	}
	if (one_in(3))
		set_output(batch, sqe, wsx_digest_size(sqe->opcode));
	/* Each hash has streams of its own, but for a few strays. */
	wsx_sqe_set_stream(sqe, one_in(20) ? WSX_MAX_STREAMS : 2 * sqe->opcode + below(2));
}

static void make_operation(const struct batch *batch, struct wsx_sqe *sqe)
{
	uint32_t len = choose_len();
	bool storage = !one_in(5);

	switch (sqe->opcode) {
	case WSX_OP_SPIN:
	case WSX_OP_TIMEOUT:
		sqe->arg = one_in(50) ? WSX_MAX_SPIN_NS : below(one_in(50) ? BRIEF_NS : 2000);
		break;
	case WSX_OP_CANCEL:
		sqe->arg = one_in(1000) ? WSX_CANCEL_ALL :
			   one_in(4) ? FIRST_WAITER + below(8) : recent_id(batch->ring);
		break;
	case WSX_OP_READ:
		set_file(batch, &sqe->in, storage ? readable_file() : ONE_OF(PIPE_OUT, EVENT),
			 one_in(2) ? WSX_TO_EOF : len);
		set_output(batch, sqe, len);
		if (storage)
			maybe_split(sqe, len);
		break;
	case WSX_OP_WRITE:
		set_input(batch, sqe, len, false);
		set_file(batch, &sqe->out, storage ? writable_file() : PIPE_IN, WSX_TO_EOF);
		if (storage)
			maybe_split(sqe, len);
		break;
	case WSX_OP_RECV:
		set_file(batch, &sqe->in, ONE_OF(STREAM_OUT, DATAGRAM_OUT), WSX_TO_EOF);
		set_output(batch, sqe, 2 * len);
		break;
	case WSX_OP_SEND:
		set_input(batch, sqe, len, false);
		set_file(batch, &sqe->out, ONE_OF(STREAM_IN, DATAGRAM_IN), WSX_TO_EOF);
		break;
	case WSX_OP_COPY:
		set_file(batch, &sqe->in, readable_file(), len);
		set_file(batch, &sqe->out, writable_file(), WSX_TO_EOF);
		maybe_split(sqe, len);
		break;
	case WSX_OP_FSYNC:
		set_file(batch, &sqe->in, readable_file(), 0);
		sqe->arg = below(WSX_FSYNC_DATA + 1);
		break;
	case WSX_OP_POLL:
		set_file(batch, &sqe->in, below(NR_SLOTS), 0);
		sqe->arg = one_in(4) ? below(0x4000) : POLLIN | POLLOUT;
		break;
	case WSX_OP_ZSTD:
	case WSX_OP_LZ4:
		set_input(batch, sqe, len, true);
		set_output(batch, sqe, one_in(8) ? len : WSX_COMPRESS_BOUND(len));
		sqe->arg = sqe->opcode == WSX_OP_ZSTD ? below(WSX_MAX_ZSTD_LEVEL + 1) : 0;
		break;
	case WSX_OP_SHA256:
	case WSX_OP_CRC32C:
	case WSX_OP_XXH64:
		make_hash(batch, sqe, len);
		break;
	}
}

static void take_from_dependency(struct wsx_sqe *sqe, struct wsx_operand *operand)
{
	if (!sqe->nr_after || !operand->len)
		return;
	if (one_in(8))
		operand->len_from = 1 + below(MIN(sqe->nr_after, 255));
	if (one_in(8))
		operand->start_from = 1 + below(MIN(sqe->nr_after, 255));
}

static void place(const struct batch *batch, struct wsx_sqe *sqe)
{
	if (!sqe->nr_after && one_in(batch->linked))
		add_dependencies(batch, sqe);
	take_from_dependency(sqe, &sqe->in);
	take_from_dependency(sqe, &sqe->out);
	if (!sqe->id && one_in(batch->linked))
		take_id(batch->ring, sqe);
	if (!sqe->stream && one_in(25))
		sqe->strand = one_in(8) ? WSX_MAX_STRANDS : 1 + below(NR_LINES);
	if (!sqe->grain && one_in(100))
		wsx_sqe_set_cpu(sqe, below(one_in(8) ? 10 : 2));
}

#define SQE(member) FIELD(struct wsx_sqe, member)

void spoil_entry(struct wsx_sqe *sqe)
{
	static const struct field fields[] = {
		SQE(opcode), SQE(flags), SQE(stream), SQE(arg), SQE(id),
		SQE(nr_after), SQE(after), SQE(cpu), SQE(strand), SQE(grain),
		SQE(in.start), SQE(in.len), SQE(in.index), SQE(in.kind),
		SQE(out.start), SQE(out.len), SQE(out.index), SQE(out.kind),
		SQE(in.len_from), SQE(in.start_from), SQE(out.len_from), SQE(out.start_from),
	};

	do {
		spoil(sqe, fields[below(COUNT_OF(fields))]);
	} while (one_in(4));
}

/* Sizes that are valid, but would cost as much as a whole round. */
static void tame(struct wsx_sqe *sqe)
{
	if (sqe->out.kind == WSX_OPERAND_KERNEL && sqe->out.len <= WSX_MAX_KERNEL_LEN)
		sqe->out.len = MIN(sqe->out.len, 1 << 20);
	if (sqe->opcode == WSX_OP_ZSTD && sqe->in.len > BUFFER_LEN)
		sqe->arg = 1;
}

static bool is_stream_file(const struct wsx_operand *operand)
{
	return (operand->kind == WSX_OPERAND_REGISTERED_FILE && operand->index >= PIPE_OUT) ||
	       (operand->kind == WSX_OPERAND_FILE && operand->index >= SLOT_FD(PIPE_OUT));
}

static bool may_linger(const struct wsx_sqe *sqe)
{
	if (sqe->opcode == WSX_OP_SPIN || sqe->opcode == WSX_OP_TIMEOUT)
		return sqe->arg > BRIEF_NS;
	return sqe->opcode == WSX_OP_POLL || is_stream_file(&sqe->in) ||
	       is_stream_file(&sqe->out) || (sqe->grain && sqe->in.len / sqe->grain > 64);
}

/* The batch ends with a cancellation for each entry that might otherwise never end. */
void make_entries(struct ring *ring, bool mapped, struct wsx_sqe *sqes, unsigned int count)
{
	struct batch batch = {
		.ring = ring,
		.system = ring->asked.flags & WSX_SETUP_SYSTEM,
		.descriptors = !mapped || !(ring->asked.flags & WSX_SETUP_POLLED),
		.linked = ONE_OF(2, 4, 4, 8, 30),
	};
	/* A small batch can sometimes afford to have the dear operations as often as any. */
	bool evenly = count <= 32 && one_in(4);
	unsigned int nr_waiters = 0;
	struct wsx_sqe *sqe;

	for (sqe = sqes; sqe < sqes + count - nr_waiters; sqe++) {
		wsx_prep_op(sqe, evenly ? operations[below(nr_operations)].opcode : choose_opcode(),
			    0);
		make_operation(&batch, sqe);
		place(&batch, sqe);
		if (one_in(SPOIL_ONE_IN))
			spoil_entry(sqe);
		else if (one_in(1000))
			fill_randomly(sqe, sizeof(*sqe));
		tame(sqe);
		if (!may_linger(sqe))
			continue;
		if (sqe + 1 == sqes + count - nr_waiters)
			wsx_prep_nop(sqe);
		else
			sqe->id = FIRST_WAITER + nr_waiters++;
	}
	for (; nr_waiters--; sqe++)
		wsx_prep_cancel(sqe, FIRST_WAITER + nr_waiters);
}
