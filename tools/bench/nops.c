// SPDX-License-Identifier: GPL-2.0-only
/* Nops, alone or in chains: through wsx's two ways in, and through io_uring. */

#include <pthread.h>
#include <sched.h>

#include "bench.h"
#include "rings.h"

#define MAX_BATCH	64
#define WARM_UP_CALLS	50
#define CHAIN		3

static bool chained, inline_nops;

/* Each submits the nops @first to @first + @count - 1, and returns the sum of those that passed. */
typedef uint64_t call_fn(void *ring, uint64_t first, unsigned int count);

static uint64_t call_wsx_ring(void *ring, uint64_t first, unsigned int count)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct wsx_sqe *sqe = wsx_get_sqe(ring);

		wsx_prep_nop(sqe);
		sqe->user_data = first + i;
		if (chained) {
			sqe->id = 1 + i;
			wsx_sqe_after(sqe, i, i % CHAIN != 0);
		}
	}
	wsx_round(ring, count);
	for (unsigned int i = 0; i < count; i++)
		sum += wsx_cq_at(ring, i)->res ? 0 : wsx_cq_at(ring, i)->user_data;
	wsx_cq_advance(ring, count);
	return sum;
}

static uint64_t call_wsx_ioctl(void *ring, uint64_t first, unsigned int count)
{
	static struct wsx_sqe sqes[MAX_BATCH];
	static struct wsx_cqe cqes[MAX_BATCH];
	uint64_t sum = 0;

	for (unsigned int i = 0; i < count; i++) {
		wsx_prep_nop(&sqes[i]);
		sqes[i].user_data = first + i;
	}
	if (wsx_run(ring, sqes, cqes, count))
		die("wsx_run() failed");
	for (unsigned int i = 0; i < count; i++)
		sum += cqes[i].res ? 0 : cqes[i].user_data;
	return sum;
}

static uint64_t call_io_uring(void *ring, uint64_t first, unsigned int count)
{
	struct io_uring_cqe *cqe;
	unsigned int head;
	uint64_t sum = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(ring);

		io_uring_prep_nop(sqe);
		sqe->flags |= inline_nops ? 0 : IOSQE_ASYNC;
		sqe->flags |= chained && i % CHAIN != CHAIN - 1 ? IOSQE_IO_LINK : 0;
		sqe->user_data = first + i;
	}
	io_uring_round(ring, count);
	io_uring_for_each_cqe((struct io_uring *)ring, head, cqe)
		sum += cqe->res ? 0 : cqe->user_data;
	io_uring_cq_advance(ring, count);
	return sum;
}

static double time_calls(const struct row *row, call_fn *call, void *ring)
{
	uint64_t sum = 0, count = row->count;
	double took;

	for (int i = 0; i < WARM_UP_CALLS; i++)
		call(ring, 0, row->batch);
	start_watch();
	for (uint64_t first = 1; first <= count; first += row->batch) {
		double began = begin_call();

		sum += call(ring, first, row->batch);
		end_call(began);
	}
	took = stop_watch();
	if (sum != count * (count + 1) / 2)
		die("%s: results were lost", row->name);
	return took / count;
}

static void pin_together(struct io_uring *ring)
{
	cpu_set_t cpu = {};

	CPU_SET(sched_getcpu(), &cpu);
	if (sched_setaffinity(0, sizeof(cpu), &cpu) ||
	    io_uring_register_iowq_aff(ring, sizeof(cpu), &cpu))
		die("cannot pin io_uring's worker");
}

/* Plain, or with one worker, or with that worker and the caller pinned to one CPU. */
static double time_io_uring(const struct row *row, const char *contestant)
{
	unsigned int one_worker[2] = { 1, 1 };
	struct io_uring ring;
	double ns;

	if (!have_io_uring())
		return lacking("io_uring");
	open_io_uring(&ring, MAX_BATCH);
	if (!strcmp(contestant, "io_uring_same_cpu"))
		pin_together(&ring);
	if (strcmp(contestant, "io_uring") && io_uring_register_iowq_max_workers(&ring, one_worker))
		die("cannot limit io_uring's workers");
	ns = time_calls(row, call_io_uring, &ring);
	io_uring_queue_exit(&ring);
	return ns;
}

static double time_wsx(const struct row *row, const char *contestant)
{
	struct wsx_ring ring;
	double ns;

	open_wsx(&ring, MAX_BATCH, inline_nops ? WSX_SETUP_POLLED : 0);
	ns = time_calls(row, strcmp(contestant, "wsx") ? call_wsx_ioctl : call_wsx_ring, &ring);
	wsx_queue_exit(&ring);
	return ns;
}

struct trial {
	const struct row *row;
	const char *contestant;
	double ns;
};

static void *run_trial(void *data)
{
	struct trial *trial = data;

	trial->ns = (strncmp(trial->contestant, "wsx", 3) ? time_io_uring : time_wsx)
			(trial->row, trial->contestant);
	return NULL;
}

/* In a new thread, since affinity and io_uring's workers outlive a ring. */
double run_nops(const struct row *row, const char *contestant)
{
	struct trial trial = { .row = row, .contestant = contestant };
	pthread_t thread;

	chained = !strcmp(row->name, "graph.chain");
	inline_nops = !strcmp(row->name, "graph.polled");
	if (pthread_create(&thread, NULL, run_trial, &trial) || pthread_join(thread, NULL))
		die("cannot start a thread");
	return trial.ns;
}
