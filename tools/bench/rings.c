// SPDX-License-Identifier: GPL-2.0-only

#include "bench.h"
#include "rings.h"

#define FASTEST (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)

/* An administrator may have turned it off. */
bool have_io_uring(void)
{
	static bool known, have;
	struct io_uring ring;

	if (!known && !io_uring_queue_init(1, &ring, FASTEST)) {
		io_uring_queue_exit(&ring);
		have = true;
	}
	known = true;
	return have;
}

void open_io_uring(struct io_uring *ring, unsigned int entries)
{
	int err = io_uring_queue_init(entries, ring, FASTEST);

	if (err)
		die("io_uring: %s", strerror(-err));
}

void open_wsx(struct wsx_ring *ring, unsigned int entries, unsigned int flags)
{
	int err = wsx_queue_init(entries, ring, flags);

	if (err)
		die("/dev/wsx: %s", strerror(-err));
}

bool have_opcode(unsigned int opcode)
{
	struct wsx_opcodes opcodes = {};
	struct wsx_ring ring;

	open_wsx(&ring, 0, 0);
	wsx_probe(&ring, &opcodes);
	wsx_queue_exit(&ring);
	return wsx_opcodes_has(&opcodes, opcode);
}

/* The teardown of an io_uring interrupts the thread that used it, hence the loops. */
void wsx_round(struct wsx_ring *ring, unsigned int count)
{
	int ret = wsx_submit_and_wait(ring, count);

	while (ret >= 0 || ret == -EINTR) {
		if (wsx_cq_ready(ring) >= count)
			return;
		ret = wsx_submit_and_wait(ring, count);
	}
	die("wsx_submit_and_wait(): %s", strerror(-ret));
}

void io_uring_round(struct io_uring *ring, unsigned int count)
{
	int ret = io_uring_submit_and_wait(ring, count);

	while (ret >= 0 || ret == -EINTR) {
		if (io_uring_cq_ready(ring) >= count)
			return;
		ret = io_uring_submit_and_wait(ring, count);
	}
	die("io_uring_submit_and_wait(): %s", strerror(-ret));
}
