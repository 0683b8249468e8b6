// SPDX-License-Identifier: GPL-2.0-only
/* Random calls, with good, nearly good and garbage arguments, numbers and sizes. */

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

#define CALLS_PER_RING	40
#define MOST_ENTRIES	16
#define COMMAND(name, harmless) { #name, WSX_IOC_##name, harmless }

static const struct {
	const char *name;
	unsigned int number;
	bool harmless;		/* to a ring whose results are being counted */
} commands[NR_COMMANDS] = {
	COMMAND(SETUP, true), COMMAND(RUN, false), COMMAND(ENTER, false),
	COMMAND(REGISTER_BUFFERS, true), COMMAND(UNREGISTER_BUFFERS, true),
	COMMAND(REGISTER_FILES, true), COMMAND(UNREGISTER_FILES, true),
	COMMAND(SET_EVENTFD, true), COMMAND(SET_MAX_WORKERS, true), COMMAND(STATS, true),
	COMMAND(GAUGES, true), COMMAND(PROBE, true), COMMAND(RESTRICT, false),
	COMMAND(SHUTDOWN, false),
};

enum { SETUP, SHUTDOWN = NR_COMMANDS - 1 };

union argument {
	struct wsx_params params;
	struct wsx_run run;
	struct wsx_enter enter;
	struct wsx_register reg;
	struct wsx_files files;
	struct wsx_setting setting;
	struct wsx_opcodes opcodes;
	struct wsx_stats stats;
	char bytes[1 << _IOC_SIZEBITS];
};

const char *command_name(unsigned int index)
{
	return commands[index].name;
}

/* What an argument points to lies in the arena, where entries may overwrite it. */
static void *room(void)
{
	return arena + BUFFER_LEN / 2 + 8 * below(4096);
}

static int any_fd(void)
{
	return one_in(8) ? RING_FD(below(NR_RINGS + 1)) : SLOT_FD(below(NR_SLOTS));
}

static void make_params(struct wsx_params *params)
{
	params->flags = one_in(4) ? below(0x40) :
			ONE_OF(0, WSX_SETUP_SYSTEM, WSX_SETUP_SPLIT_IO, WSX_SETUP_POLLED,
			       WSX_SETUP_ATTACH, WSX_SETUP_ATTACH | WSX_SETUP_POLLED);
	params->sq_entries = below(40);
	params->cq_entries = one_in(2) ? below(100) : 0;
	if (params->flags & WSX_SETUP_ATTACH)
		params->attach_fd = one_in(4) ? any_fd() : RING_FD(below(NR_RINGS));
}

static void make_run(struct wsx_run *run)
{
	struct ring scratch = { .nr_ids = 8, .last_id = 1 };
	struct wsx_sqe *sqes = room();

	run->count = below(MOST_ENTRIES);
	make_entries(&scratch, false, sqes, run->count);
	run->sqes = one_in(8) ? bad_address() : (uintptr_t)sqes;
	run->cqes = one_in(8) ? bad_address() : (uintptr_t)room();
}

static void make_buffers(struct wsx_register *reg)
{
	struct wsx_buffer *buffers = room();

	reg->buffers = one_in(8) ? bad_address() : (uintptr_t)buffers;
	reg->count = 1 + below(4);
	for (unsigned int i = 0; i < reg->count; i++) {
		buffers[i].addr = one_in(10) ? bad_address() : (uintptr_t)room();
		buffers[i].len = one_in(10) ? odd_number() : 1 + below(20000);
	}
}

static void make_files(struct wsx_files *files)
{
	int *fds = room();

	files->fds = one_in(8) ? bad_address() : (uintptr_t)fds;
	files->count = 1 + below(4);
	for (unsigned int i = 0; i < files->count; i++)
		fds[i] = one_in(20) ? (int)odd_number() : any_fd();
}

static void make_argument(unsigned int number, union argument *arg)
{
	switch (number) {
	case WSX_IOC_SETUP:
		make_params(&arg->params);
		break;
	case WSX_IOC_RUN:
		make_run(&arg->run);
		break;
	case WSX_IOC_ENTER:
		if (one_in(2))
			arg->enter = (struct wsx_enter){ WSX_ENTER_TIMEOUT, below(4), below(99999) };
		break;
	case WSX_IOC_REGISTER_BUFFERS:
		make_buffers(&arg->reg);
		break;
	case WSX_IOC_REGISTER_FILES:
		make_files(&arg->files);
		break;
	case WSX_IOC_SET_EVENTFD:
		arg->setting.value = ONE_OF(-1, SLOT_FD(EVENT), any_fd());
		break;
	case WSX_IOC_SET_MAX_WORKERS:
		arg->setting.value = below(4);
		break;
	case WSX_IOC_RESTRICT:
		for (size_t i = 0; i < COUNT_OF(arg->opcodes.bits); i++)
			arg->opcodes.bits[i] = random64() | random64() | 1 << WSX_OP_CANCEL;
		break;
	case WSX_IOC_STATS:
	case WSX_IOC_GAUGES:
		arg->stats.counters = one_in(8) ? bad_address() : (uintptr_t)room();
		arg->stats.count = below(6);
		arg->stats.size = ONE_OF(sizeof(struct wsx_counters), sizeof(struct wsx_gauges),
					 below(5000));
		break;
	}
}

static void spoil_argument(union argument *arg, unsigned int size)
{
	unsigned int width = ONE_OF(4, 8);

	if (one_in(4))
		fill_randomly(arg, size);
	else
		spoil(arg, (struct field){ below(size / width) * width, width });
}

/* Returns the error that the call must give, or 0 if that depends on more. */
static int spoil_number(unsigned int *number, union argument *arg)
{
	unsigned int known = _IOC_SIZE(*number), size = below(one_in(4) ? sizeof(*arg) : 64);

	if (one_in(3)) {
		/* Not in the magic number, which could make it a call of the VFS's own. */
		*number ^= ONE_OF(0x10, 0x20, 0x80, IOC_IN, IOC_OUT);
		return -ENOTTY;
	}
	*number = (*number & ~IOCSIZE_MASK) | size << IOCSIZE_SHIFT;
	if (size < known || (size && !known))
		return -EINVAL;
	if (size == known || one_in(2))
		return 0;
	arg->bytes[known + below(size - known)] = 1;
	return -E2BIG;
}

static void random_call(int fd, unsigned int index)
{
	unsigned int number = commands[index].number, size = _IOC_SIZE(number);
	union argument arg = {};
	void *address = size ? &arg : NULL;
	int expected = 0, ret;

	make_argument(number, &arg);
	if (one_in(4) && size)
		spoil_argument(&arg, size);
	else if (one_in(8))
		expected = spoil_number(&number, &arg);
	else if (one_in(12))
		address = (void *)(uintptr_t)bad_address();
	/* The meddler would end a long wait, but only after a while. */
	if (commands[index].number == WSX_IOC_ENTER && arg.enter.flags <= WSX_ENTER_TIMEOUT &&
	    (!arg.enter.flags || arg.enter.timeout_ns > 1000000) && !one_in(50))
		arg.enter.wait_nr = 0;

	ret = call(fd, number, address);
	/* In a round that is not calm, the descriptor may be closed just now. */
	if (ret <= -NR_ERRORS || (expected && ret != expected && (plan.calm || ret != -EBADF)))
		fail("%s, as the ioctl %#x, returned %d", commands[index].name, number, ret);
	totals->calls[index]++;
	totals->good_calls[index] += ret >= 0;
}

/* Where it succeeds, it leaves some entries and indices behind for WSX_IOC_ENTER. */
static void random_mmap(void)
{
	struct ring scratch = { .nr_ids = 8, .last_id = 1 };
	size_t len = 4096 * (1 + below(3));
	struct wsx_indices *indices;

	indices = mmap(NULL, len, PROT_READ | PROT_WRITE, one_in(8) ? MAP_PRIVATE : MAP_SHARED,
		       SCRATCH_FD, one_in(8) ? 4096 : 0);
	if (indices == MAP_FAILED)
		return;
	make_entries(&scratch, true, (struct wsx_sqe *)(indices + 1), below(MOST_ENTRIES));
	STORE(indices->sq_tail, indices->sq_head + below(MOST_ENTRIES));
	NEED(!munmap(indices, len));
}

/* A ring's whole life, with calls in any order. */
void fuzz_scratch_ring(void)
{
	open_device(SCRATCH_FD);
	for (int tries = below(4); tries--; )
		random_call(SCRATCH_FD, SETUP);
	for (int left = CALLS_PER_RING; left--; ) {
		random_call(SCRATCH_FD, below(left < 12 ? NR_COMMANDS : SHUTDOWN));
		if (one_in(8))
			random_mmap();
		if (one_in(8))
			poll(&(struct pollfd){ SCRATCH_FD, POLLIN }, 1, 0);
	}
	NEED(!close(SCRATCH_FD));
}

/* One call on a ring that may have work in flight. */
void fuzz_working_ring(struct ring *ring)
{
	unsigned int index = below(NR_COMMANDS), number = commands[index].number;

	if (!commands[index].harmless)
		return;
	random_call(ring->wsx.fd, index);
	if (number == WSX_IOC_UNREGISTER_BUFFERS || number == WSX_IOC_UNREGISTER_FILES)
		register_resources(ring->wsx.fd);
}
