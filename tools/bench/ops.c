// SPDX-License-Identifier: GPL-2.0-only
/* The op.* rows' work: each operation, and each way to chain or place one. */

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"
#include "libraries.h"
#include "ops.h"

#define PIECES	16
#define HOUR_S	3600

static const struct op *op;
static unsigned int slots, cpus[CPU_SETSIZE], nr_cpus;
static size_t size, room;
static char *inputs, *outputs;
/* The first holds the inputs, and the second starts as zeros. */
static int source, target, ready, sockets[MAX_SLOTS];

static char *input(unsigned int slot)
{
	return inputs + slot * size;
}

static char *output(unsigned int slot)
{
	return outputs + slot * room;
}

static off_t offset(unsigned int slot)
{
	return slot * size;
}

static void wsx_spin(unsigned int slot)
{
	wsx_prep_spin(add_wsx(0), size);
}

static void wsx_pinned(unsigned int slot)
{
	struct wsx_sqe *sqe = add_wsx(0);

	wsx_prep_spin(sqe, size);
	wsx_sqe_set_cpu(sqe, cpus[slot % nr_cpus]);
}

static bool spin(unsigned int slot)
{
	for (double end = now_ns() + size; now_ns() < end; )
		;
	return true;
}

static void wsx_hash(unsigned int slot)
{
	struct wsx_sqe *sqe = add_wsx(size);

	wsx_prep_hash(sqe, op->opcode, input(slot), size, output(slot));
	if (op->registers) {
		wsx_sqe_set_input_buffer(sqe, 0);
		wsx_sqe_set_output_buffer(sqe, 1);
	}
}

static void wsx_range(unsigned int slot)
{
	struct wsx_sqe *sqe = slot ? NULL : add_wsx(slots * size);

	if (!sqe)
		return;
	wsx_prep_sha256(sqe, inputs, slots * size, outputs);
	sqe->out.len = slots * room;
	sqe->grain = size;
}

static void wsx_stream(unsigned int slot)
{
	for (int i = 0; i < PIECES; i++) {
		struct wsx_sqe *sqe = add_wsx(size / PIECES);

		wsx_prep_sha256(sqe, input(slot) + size / PIECES * i, size / PIECES,
				i == PIECES - 1 ? output(slot) : NULL);
		wsx_sqe_set_stream(sqe, 1 + slot);
	}
}

static void wsx_compress(unsigned int slot)
{
	wsx_prep_compress(add_wsx(ANY_LENGTH), op->opcode, 0, input(slot), size, output(slot), room);
}

static bool by_library(unsigned int slot)
{
	results[slot] = apply_library(op->opcode, input(slot), size, output(slot), room);
	return results[slot] > 0;
}

static bool is_digest(unsigned int slot)
{
	uint64_t digest[WSX_SHA256_SIZE / sizeof(uint64_t)];

	return apply_library(op->opcode, input(slot), size, digest, room) > 0 &&
	       !memcmp(digest, output(slot), room);
}

static bool is_frame(unsigned int slot)
{
	return decompresses_to(op->opcode, output(slot), results[slot], input(slot), size);
}

static void wsx_read(unsigned int slot)
{
	wsx_prep_read(add_wsx(size), source, output(slot), size, offset(slot));
}

static bool read_slot(unsigned int slot)
{
	return pread(source, output(slot), size, offset(slot)) == (ssize_t)size;
}

static void uring_read(unsigned int slot)
{
	io_uring_prep_read(add_io_uring(size), source, output(slot), size, offset(slot));
}

static bool was_read(unsigned int slot)
{
	return !memcmp(output(slot), input(slot), size);
}

static void wsx_write(unsigned int slot)
{
	struct wsx_sqe *sqe = add_wsx(size);

	wsx_prep_write(sqe, target, input(slot), size, offset(slot));
	sqe->strand = !strcmp(op->name, "strand");
}

static bool write_slot(unsigned int slot)
{
	return pwrite(target, input(slot), size, offset(slot)) == (ssize_t)size;
}

static void uring_write(unsigned int slot)
{
	struct io_uring_sqe *sqe = add_io_uring(size);

	io_uring_prep_write(sqe, target, input(slot), size, offset(slot));
	if (!strcmp(op->name, "strand") && slot < slots - 1)
		sqe->flags |= IOSQE_IO_LINK;
}

static bool was_written(unsigned int slot)
{
	return pread(target, output(slot), size, offset(slot)) == (ssize_t)size && was_read(slot);
}

static void wsx_copy(unsigned int slot)
{
	wsx_prep_copy(add_wsx(size), source, offset(slot), target, offset(slot), size);
}

static bool copy_slot(unsigned int slot)
{
	off_t from = offset(slot), to = from;

	return copy_file_range(source, &from, target, &to, size, 0) == (ssize_t)size;
}

/* A read into a kernel buffer, and a write from that. */
static void wsx_pass(unsigned int slot)
{
	struct wsx_sqe *sqe = add_wsx(size);

	wsx_prep_read(sqe, source, NULL, 0, offset(slot));
	wsx_sqe_set_output_kernel(sqe, size);
	sqe->id = 1 + slot;
	sqe = add_wsx(size);
	wsx_prep_write(sqe, target, NULL, 0, offset(slot));
	wsx_sqe_after(sqe, 1 + slot, 1);
	wsx_sqe_set_input_kernel(sqe, 1);
}

static bool pass_slot(unsigned int slot)
{
	return read_slot(slot) && pwrite(target, output(slot), size, offset(slot)) == (ssize_t)size;
}

/* Even slots send, and the next receives that. */
static void wsx_socket(unsigned int slot)
{
	if (slot % 2)
		wsx_prep_recv(add_wsx(size), sockets[slot], output(slot), size);
	else
		wsx_prep_send(add_wsx(size), sockets[slot], input(slot + 1), size);
}

static bool use_socket(unsigned int slot)
{
	return (slot % 2 ? recv(sockets[slot], output(slot), size, 0) :
			   send(sockets[slot], input(slot + 1), size, 0)) == (ssize_t)size;
}

static void uring_socket(unsigned int slot)
{
	if (slot % 2)
		io_uring_prep_recv(add_io_uring(size), sockets[slot], output(slot), size, 0);
	else
		io_uring_prep_send(add_io_uring(size), sockets[slot], input(slot + 1), size, 0);
}

static bool was_received(unsigned int slot)
{
	return !(slot % 2) || was_read(slot);
}

static void wsx_fsync(unsigned int slot)
{
	wsx_prep_fsync(add_wsx(0), target, 0);
}

static bool sync_target(unsigned int slot)
{
	return !fsync(target);
}

static void uring_fsync(unsigned int slot)
{
	io_uring_prep_fsync(add_io_uring(0), target, 0);
}

static void wsx_poll(unsigned int slot)
{
	wsx_prep_poll(add_wsx(POLLIN), ready, POLLIN);
}

static bool poll_ready(unsigned int slot)
{
	return poll(&(struct pollfd){ ready, POLLIN, 0 }, 1, -1) == 1;
}

static void uring_poll(unsigned int slot)
{
	io_uring_prep_poll_add(add_io_uring(POLLIN), ready, POLLIN);
}

static void wsx_timeout(unsigned int slot)
{
	wsx_prep_timeout(add_wsx(0), size);
}

static void uring_timeout(unsigned int slot)
{
	static struct __kernel_timespec delay;

	delay.tv_nsec = size;
	io_uring_prep_timeout(add_io_uring(-ETIME), &delay, 0, 0);
}

/* Even slots wait, and the next cancels that. */
static void wsx_cancel(unsigned int slot)
{
	struct wsx_sqe *sqe = add_wsx(slot % 2 ? 0 : -ECANCELED);

	if (slot % 2) {
		wsx_prep_cancel(sqe, slot);
	} else {
		wsx_prep_timeout(sqe, HOUR_S * 1000000000ULL);
		sqe->id = slot + 1;
	}
}

static void uring_cancel(unsigned int slot)
{
	static struct __kernel_timespec hour = { HOUR_S, 0 };

	if (slot % 2)
		io_uring_prep_timeout_remove(add_io_uring(0), slot - 1, 0);
	else
		io_uring_prep_timeout(add_io_uring(-ECANCELED), &hour, 0, 0);
}

static const struct op ops[] = {
	{ "spin", WSX_OP_SPIN, false, false, wsx_spin, spin, NULL, NULL },
	{ "pinned", WSX_OP_SPIN, false, false, wsx_pinned, spin, NULL, NULL },
	{ "sha256", WSX_OP_SHA256, false, false, wsx_hash, by_library, NULL, is_digest },
	{ "crc32c", WSX_OP_CRC32C, false, false, wsx_hash, by_library, NULL, is_digest },
	{ "xxh64", WSX_OP_XXH64, false, false, wsx_hash, by_library, NULL, is_digest },
	{ "buffers", WSX_OP_SHA256, true, false, wsx_hash, by_library, NULL, is_digest },
	{ "system", WSX_OP_SHA256, true, true, wsx_hash, by_library, NULL, is_digest },
	{ "range", WSX_OP_SHA256, false, false, wsx_range, by_library, NULL, is_digest },
	{ "stream", WSX_OP_SHA256, false, false, wsx_stream, by_library, NULL, is_digest },
	{ "zstd", WSX_OP_ZSTD, false, false, wsx_compress, by_library, NULL, is_frame },
	{ "lz4", WSX_OP_LZ4, false, false, wsx_compress, by_library, NULL, is_frame },
	{ "read", WSX_OP_READ, false, false, wsx_read, read_slot, uring_read, was_read },
	{ "write", WSX_OP_WRITE, false, false, wsx_write, write_slot, uring_write, was_written },
	{ "strand", WSX_OP_WRITE, false, false, wsx_write, write_slot, uring_write, was_written },
	{ "copy", WSX_OP_COPY, false, false, wsx_copy, copy_slot, NULL, was_written },
	{ "passed", WSX_OP_WRITE, false, false, wsx_pass, pass_slot, NULL, was_written },
	{ "socket", WSX_OP_SEND, false, false, wsx_socket, use_socket, uring_socket, was_received },
	{ "fsync", WSX_OP_FSYNC, false, false, wsx_fsync, sync_target, uring_fsync, NULL },
	{ "poll", WSX_OP_POLL, false, false, wsx_poll, poll_ready, uring_poll, NULL },
	{ "timeout", WSX_OP_TIMEOUT, false, false, wsx_timeout, NULL, uring_timeout, NULL },
	{ "cancel", WSX_OP_CANCEL, false, false, wsx_cancel, NULL, uring_cancel, NULL },
};

const struct op *find_op(const char *row)
{
	const struct op *found = ops;

	while (strncmp(row + strlen("op."), found->name, strlen(found->name)))
		found++;
	return found;
}

static int make_file(const char *data, size_t len)
{
	int fd = open("op", O_RDWR | O_CREAT | O_EXCL, 0600);

	if (fd < 0 || unlink("op") || write(fd, data, len) != (ssize_t)len)
		die("cannot write the scratch files: %s", strerror(errno));
	return fd;
}

static void open_files(void)
{
	bool stores = op->opcode >= WSX_OP_READ && op->opcode <= WSX_OP_FSYNC;

	source = make_file(inputs, stores ? slots * size : 0);
	target = make_file(outputs, stores ? slots * size : 0);
	ready = eventfd(1, 0);
	for (unsigned int i = 0; op->opcode == WSX_OP_SEND && i < slots; i += 2) {
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, &sockets[i]))
			die("socketpair(): %s", strerror(errno));
	}
}

const char *set_up_op(const struct op *chosen, unsigned int nr_slots, size_t slot_size)
{
	const char *missing = load_library(chosen->opcode);
	size_t bytes = chosen->is_right || chosen->opcode == WSX_OP_FSYNC ? slot_size : 0;
	static size_t filled;
	cpu_set_t allowed;

	if (missing)
		return missing;
	op = chosen;
	slots = nr_slots;
	size = slot_size;
	room = op->is_right == is_digest ? wsx_digest_size(op->opcode) : WSX_COMPRESS_BOUND(bytes);
	if (filled < slots * bytes) {
		filled = slots * bytes;
		inputs = must(realloc(inputs, filled));
		fill_with_text(inputs, filled, 2);
	}
	outputs = must(calloc(slots, room));
	open_files();
	sched_getaffinity(0, sizeof(allowed), &allowed);
	nr_cpus = 0;
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			cpus[nr_cpus++] = cpu;
	}
	return NULL;
}

void tear_down_op(void)
{
	for (unsigned int i = 0; op->opcode == WSX_OP_SEND && i < slots; i++)
		close(sockets[i]);
	close(source);
	close(target);
	close(ready);
	free(outputs);
}

int register_op_buffers(struct wsx_ring *ring)
{
	return wsx_register_buffers(ring, (struct iovec[]){ { inputs, slots * size },
							    { outputs, slots * room } }, 2);
}
