// SPDX-License-Identifier: GPL-2.0-only
/* A round's first thread, which submits batches and collects their results. */

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"

#define SCRATCH_EVERY	16000

struct plan plan;
struct ring rings[NR_RINGS];

static struct wsx_sqe sqes[MAX_BATCH];

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(totals->failure, sizeof(totals->failure), format, args);
	va_end(args);
	_exit(1);
}

static void run_plainly(struct ring *ring, unsigned int count)
{
	static struct wsx_cqe cqes[MAX_BATCH];
	struct wsx_run run = { (uintptr_t)sqes, (uintptr_t)cqes, count };
	int err;

	make_entries(ring, false, sqes, count);
	ledger_tag(sqes, count);
	pthread_mutex_lock(&ring->plain_call);
	err = call(ring->wsx.fd, WSX_IOC_RUN, &run);
	pthread_mutex_unlock(&ring->plain_call);
	if (err == -ESHUTDOWN && !plan.calm)
		return;
	if (err)
		fail("a plain call of %u entries returned %d", count, err);
	totals->consumed += count;
	for (unsigned int i = 0; i < count; i++) {
		NEED(cqes[i].user_data == sqes[i].user_data);
		ledger_settle(&cqes[i]);
	}
}

static void count_accepted(unsigned int count)
{
	totals->consumed += count;
	totals->by_rings += count;
}

/* Returns how many entries are yet to have a result. */
static uint32_t reap(struct wsx_ring *wsx)
{
	uint32_t ready = wsx_cq_ready(wsx);

	NEED(ready <= wsx->sq_tail - wsx->indices->cq_head);
	for (uint32_t i = 0; i < ready; i++)
		ledger_settle(wsx_cq_at(wsx, i));
	wsx_cq_advance(wsx, ready);
	count_accepted(ready);
	return wsx->sq_tail - wsx->indices->cq_head;
}

/* With no timeout, so that a lost result or wake-up hangs the round. */
static void drain(struct wsx_ring *wsx, uint32_t leave)
{
	uint32_t left;
	int ret;

	while ((left = reap(wsx)) > leave) {
		if (LOAD(wsx->indices->sq_head) == wsx->sq_tail && one_in(8))
			ret = poll(&(struct pollfd){ wsx->fd, POLLIN }, 1, -1) < 0 ? -errno : 0;
		else
			ret = wsx_submit_and_wait(wsx, MIN(left - leave, wsx->params.cq_entries));
		if (ret < 0 && ret != -EINTR)
			fail("waiting for %u results returned %d", left - leave, ret);
	}
}

static void submit_calmly(struct ring *ring, unsigned int count)
{
	struct wsx_ring *wsx = &ring->wsx;
	int ret;

	/* All of the batch must be accepted, or the cancellations at its end might not be. */
	drain(wsx, wsx->params.cq_entries - count);
	make_entries(ring, true, sqes, count);
	ledger_tag(sqes, count);
	for (unsigned int i = 0; i < count; i++) {
		struct wsx_sqe *sqe;

		while (!(sqe = wsx_get_sqe(wsx)))
			call(wsx->fd, WSX_IOC_ENTER, &(struct wsx_enter){});
		*sqe = sqes[i];
	}
	ret = wsx_submit(wsx);
	if (ret < 0)
		fail("submitting %u entries returned %d", count, ret);
	if (one_in(2))
		drain(wsx, below(count));
}

/* Trusts nothing in the mapping, and so counts only what WSX_IOC_ENTER says it accepted. */
static void submit_wildly(struct ring *ring, unsigned int count)
{
	struct wsx_enter enter = { WSX_ENTER_TIMEOUT, count - count / 4, 50000000 };
	struct wsx_ring *wsx = &ring->wsx;
	uint32_t head = LOAD(wsx->indices->sq_head);
	int ret;

	make_entries(ring, true, sqes, count);
	for (unsigned int i = 0; i < count; i++)
		wsx->sqes[(head + i) & (wsx->params.sq_entries - 1)] = sqes[i];
	STORE(wsx->indices->cq_head, LOAD(wsx->indices->cq_tail));
	STORE(wsx->indices->sq_tail, head + count);
	ret = call(wsx->fd, WSX_IOC_ENTER, &enter);
	NEED(ret > -NR_ERRORS && ret <= (int)wsx->params.sq_entries);
	count_accepted(MAX(ret, 0));
	/* The meddler has made some entries endless, and spoilt the cancellations of others. */
	pthread_mutex_lock(&ring->plain_call);
	cancel_all(wsx->fd);
	pthread_mutex_unlock(&ring->plain_call);
}

static void step(void)
{
	struct ring *ring = &rings[one_in(4)];
	unsigned int count = one_in(4) ? 1 + below(32) : MAX_BATCH - below(MAX_BATCH * 3 / 4);

	if (one_in(3))
		run_plainly(ring, count);
	else if (plan.calm)
		submit_calmly(ring, MIN(count, ring->wsx.params.sq_entries));
	else
		submit_wildly(ring, MIN(count, ring->wsx.params.sq_entries));
	if (one_in(2))
		fuzz_working_ring(ring);
}

/* The second ring is small, and shares the first one's workers if it can. */
static void open_rings(void)
{
	rings[0].asked = (struct wsx_params){
		.flags = plan.flags,
		.sq_entries = MAX_BATCH / 2,
		.cq_entries = ONE_OF(0, MAX_BATCH / 2),
	};
	rings[1].asked = (struct wsx_params){
		.flags = one_in(4) ? WSX_SETUP_POLLED : 0,
		.sq_entries = 1 + below(256),
	};
	if (plan.flags != WSX_SETUP_SYSTEM) {
		rings[1].asked.flags |= WSX_SETUP_ATTACH;
		rings[1].asked.attach_fd = RING_FD(0);
	}
	for (int i = 0; i < NR_RINGS; i++) {
		rings[i].wsx.fd = RING_FD(i);
		rings[i].nr_ids = ONE_OF(8, 64, 250, 1000);
		rings[i].last_id = rings[i].nr_ids;
		pthread_mutex_init(&rings[i].plain_call, NULL);
		open_ring(&rings[i]);
		/* Or libwsx would read the cgroup's quota every second. */
		wsx_set_max_workers(&rings[i].wsx, 0);
	}
}

/* Work that only the ring's end can end: running, parked, and waiting for those. */
static void leave_work(struct ring *ring)
{
	struct wsx_ring *wsx = &ring->wsx;
	unsigned int count = MIN(wsx->params.sq_entries, 64);

	if (plan.calm)
		drain(wsx, 0);
	else
		wsx->sq_tail = LOAD(wsx->indices->sq_head);
	make_entries(ring, true, sqes, count);
	for (unsigned int i = 0; i < count; i += 4) {
		wsx_prep_op(&sqes[i], ONE_OF(WSX_OP_SPIN, WSX_OP_TIMEOUT), WSX_MAX_SPIN_NS);
		sqes[i].id = 1 + below(ring->nr_ids);
	}
	ledger_tag(sqes, count);
	for (unsigned int i = 0; i < count; i++)
		wsx->sqes[wsx->sq_tail++ & (wsx->params.sq_entries - 1)] = sqes[i];
	STORE(wsx->indices->sq_tail, wsx->sq_tail);
	call(wsx->fd, WSX_IOC_ENTER, &(struct wsx_enter){});
}

static void end_round(void)
{
	for (int i = 0; i < NR_RINGS; i++)
		leave_work(&rings[i]);
	if (plan.ending == EXITED)
		return;
	stop_meddler();
	for (int i = 0; i < NR_RINGS; i++) {
		if (plan.ending == SHUT_DOWN)
			NEED(!call(RING_FD(i), WSX_IOC_SHUTDOWN, NULL));
		if (plan.ending == SHUT_DOWN && plan.calm)
			NEED(!reap(&rings[i].wsx));
		NEED(!close(RING_FD(i)));
	}
}

void run_round(void)
{
	uint64_t start = totals->consumed, next_scratch = start;

	random_state = plan.seed;
	make_world();
	open_rings();
	start_meddler();
	/* The meddler does the killing, at a moment of its own. */
	while (plan.ending == KILLED || totals->consumed - start < plan.entries) {
		if (totals->consumed >= next_scratch) {
			next_scratch += SCRATCH_EVERY;
			fuzz_scratch_ring();
		} else {
			step();
		}
		STORE(totals->steps, totals->steps + 1);
	}
	end_round();
	_exit(0);
}
