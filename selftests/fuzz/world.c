// SPDX-License-Identifier: GPL-2.0-only
/* What a round works on, and the limits that keep a wild entry from reaching anything else. */

#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fuzz.h"

/* Far from the program's own memory, so that no spoilt address lands there. */
#define ARENA_ADDRESS	0x123400000000ULL
#define ARENA_LEN	(NR_BUFFERS * BUFFER_LEN)
#define GUARD_LEN	(1 << 20)

char *arena;

uint64_t bad_address(void)
{
	return ONE_OF(0, 1, (uintptr_t)arena - 8, (uintptr_t)arena + ARENA_LEN - below(64),
		      (uintptr_t)SHIFTING + below(BUFFER_LEN), 1ULL << 63, -4096ULL, -1ULL);
}

static void move_fd(int from, int to)
{
	NEED(from >= 0 && dup2(from, to) == to && !close(from));
}

static int open_again(enum slot slot, int flags)
{
	char path[32];

	sprintf(path, "/proc/self/fd/%d", SLOT_FD(slot));
	return open(path, flags);
}

static void open_pair(enum slot out)
{
	int pair[2], type = out == STREAM_OUT ? SOCK_STREAM : ONE_OF(SOCK_DGRAM, SOCK_SEQPACKET);

	NEED(!(out == PIPE_OUT ? pipe(pair) : socketpair(AF_UNIX, type, 0, pair)));
	move_fd(pair[0], SLOT_FD(out));
	move_fd(pair[1], SLOT_FD(out + 1));
	/* Open for both, a pipe has two waitqueues. */
	if (out == PIPE_OUT && one_in(3))
		move_fd(open_again(out, O_RDWR), SLOT_FD(out));
}

/* Puts a new file in @slot, and in the other slot of its pair. */
void open_slot(enum slot slot)
{
	if (slot <= FILE_B) {
		int fd = memfd_create("fuzz", 0);

		NEED(!ftruncate(fd, FILE_LEN) && write(fd, arena, 8192) == 8192);
		move_fd(fd, SLOT_FD(slot));
	} else if (slot == FILE_APPEND) {
		move_fd(open_again(FILE_B, O_RDWR | O_APPEND), SLOT_FD(slot));
	} else if (slot == FILE_READ_ONLY) {
		move_fd(open_again(FILE_A, O_RDONLY), SLOT_FD(slot));
	} else if (slot == EVENT) {
		move_fd(eventfd(1000, one_in(2) ? EFD_SEMAPHORE : 0), SLOT_FD(slot));
	} else {
		open_pair(slot - (slot - PIPE_OUT) % 2);
	}
}

void open_device(int fd)
{
	move_fd(open("/dev/wsx", O_RDWR), fd);
}

/* Either may be refused, as when the meddler has just taken a part away. */
void register_resources(int fd)
{
	struct wsx_ring ring = { .fd = fd };
	struct iovec buffers[NR_BUFFERS];
	int fds[NR_SLOTS];

	for (int i = 0; i < NR_BUFFERS; i++)
		buffers[i] = (struct iovec){ arena + i * BUFFER_LEN + i, BUFFER_LEN - 2 * i };
	for (int i = 0; i < NR_SLOTS; i++)
		fds[i] = SLOT_FD(i);
	wsx_register_buffers(&ring, buffers, NR_BUFFERS);
	wsx_register_files(&ring, fds, NR_SLOTS);
}

/* Sets a new ring up as @ring->asked says, and puts it in the place of any old one. */
void open_ring(struct ring *ring)
{
	struct wsx_params params = ring->asked;
	struct wsx_ring *wsx = &ring->wsx;
	int fd = open("/dev/wsx", O_RDWR), err = call(fd, WSX_IOC_SETUP, &params);
	char *map;

	/* The ring to attach to may have been shut down. */
	if (err == -ESHUTDOWN && !plan.calm) {
		params = ring->asked;
		params.flags &= ~WSX_SETUP_ATTACH;
		params.attach_fd = 0;
		err = call(fd, WSX_IOC_SETUP, &params);
	}
	NEED(!err);
	map = mmap(wsx->indices, params.map_size, PROT_READ | PROT_WRITE,
		   MAP_SHARED | (wsx->indices ? MAP_FIXED : 0), fd, 0);
	NEED(map != MAP_FAILED);
	register_resources(fd);
	move_fd(fd, wsx->fd);
	if (wsx->indices)
		return;
	wsx->params = params;
	wsx->indices = (void *)map;
	wsx->sqes = (void *)(map + params.sq_offset);
	wsx->cqes = (void *)(map + params.cq_offset);
}

int cancel_all(int fd)
{
	struct wsx_sqe sqe;
	struct wsx_cqe cqe;
	struct wsx_run run = { (uintptr_t)&sqe, (uintptr_t)&cqe, 1 };

	wsx_prep_cancel(&sqe, WSX_CANCEL_ALL);
	return call(fd, WSX_IOC_RUN, &run) ?: cqe.res;
}

/* Without these two, the quotas apply. The device stays open to root. */
static void drop_exemptions(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	NEED(!syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~(1U << CAP_SYS_RESOURCE | 1U << CAP_IPC_LOCK);
	NEED(!syscall(SYS_capset, &header, sets));
}

void make_world(void)
{
	/* Any descriptor that an entry names by chance is then the round's own. */
	NEED(!close_range(0, ~0U, 0));
	NEED(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2 * FILE_LEN, 2 * FILE_LEN }));
	NEED(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 64 << 20, 64 << 20 }));
	drop_exemptions();

	arena = mmap((void *)(uintptr_t)ARENA_ADDRESS, ARENA_LEN + 2 * GUARD_LEN, PROT_NONE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	NEED(arena != MAP_FAILED);
	arena += GUARD_LEN;
	NEED(!mprotect(arena, ARENA_LEN, PROT_READ | PROT_WRITE));
	fill_randomly(arena, 16384);
	for (int slot = 0; slot < NR_SLOTS; slot++)
		open_slot(slot);
}
