// SPDX-License-Identifier: GPL-2.0-only
/* ring.life: every call that sets a ring up, one nop on a worker, and the teardown. */

#include <sys/eventfd.h>
#include <unistd.h>

#include "bench.h"
#include "rings.h"

static char page[4096];
static const struct iovec buffer = { page, sizeof(page) };

static bool wsx_lives(int event)
{
	struct wsx_counters counters;
	struct wsx_opcodes opcodes;
	struct wsx_gauges gauges;
	struct wsx_ring ring;
	struct wsx_cqe *cqe;
	bool failed;

	open_wsx(&ring, 64, 0);
	wsx_prep_nop(wsx_get_sqe(&ring));
	failed = wsx_probe(&ring, &opcodes) || wsx_restrict(&ring, &opcodes) ||
		 wsx_register_buffers(&ring, &buffer, 1) || wsx_register_files(&ring, &event, 1) ||
		 wsx_set_eventfd(&ring, event) || wsx_set_max_workers(&ring, 1);
	wsx_round(&ring, 1);
	failed = failed || wsx_wait_cqe(&ring, &cqe) || cqe->res ||
		 wsx_get_stats(&ring, &counters, 1, NULL) < 0 || wsx_get_gauges(&ring, &gauges, 1) < 0 ||
		 wsx_unregister_files(&ring) || wsx_unregister_buffers(&ring);
	wsx_queue_exit(&ring);
	return !failed;
}

static bool io_uring_lives(int event)
{
	unsigned int one_worker[2] = { 1, 1 };
	struct io_uring_sqe *sqe;
	struct io_uring_cqe *cqe;
	struct io_uring ring;
	bool failed;

	open_io_uring(&ring, 64);
	io_uring_free_probe(io_uring_get_probe_ring(&ring));
	sqe = io_uring_get_sqe(&ring);
	io_uring_prep_nop(sqe);
	sqe->flags |= IOSQE_ASYNC;
	failed = io_uring_register_buffers(&ring, &buffer, 1) || io_uring_register_files(&ring, &event, 1) ||
		 io_uring_register_eventfd(&ring, event) ||
		 io_uring_register_iowq_max_workers(&ring, one_worker);
	io_uring_round(&ring, 1);
	failed = failed || io_uring_peek_cqe(&ring, &cqe) || cqe->res;
	io_uring_queue_exit(&ring);
	return !failed;
}

double run_life(const struct row *row, const char *contestant)
{
	bool is_wsx = !strcmp(contestant, "wsx");
	double took;
	int event;

	if (!have_io_uring())
		return lacking("io_uring");
	event = eventfd(0, 0);
	start_watch();
	for (unsigned int i = 0; i < row->count; i++) {
		double began = begin_call();

		if (!(is_wsx ? wsx_lives(event) : io_uring_lives(event)))
			die("ring.life: a call of %s failed", contestant);
		end_call(began);
	}
	took = stop_watch();
	close(event);
	return took / row->count;
}
