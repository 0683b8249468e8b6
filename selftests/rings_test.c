// SPDX-License-Identifier: GPL-2.0-only
/* The mapped rings' protocol, on the owner's threads and on the system's. */

#include <sys/epoll.h>
#include <sys/time.h>

#include "common.h"

#define ENTRIES 8

FIXTURE(rings) {
	struct wsx_ring ring;
};

FIXTURE_VARIANT(rings) {
	unsigned int flags;
};

FIXTURE_VARIANT_ADD(rings, own) { 0 };
FIXTURE_VARIANT_ADD(rings, steal_first) { WSX_SETUP_STEAL_FIRST };
FIXTURE_VARIANT_ADD(rings, system) { WSX_SETUP_SYSTEM };

FIXTURE_SETUP(rings)
{
	ASSERT_EQ(0, wsx_queue_init(ENTRIES, &self->ring, variant->flags));
}

FIXTURE_TEARDOWN(rings)
{
	wsx_queue_exit(&self->ring);
}

/* Seeded bursts and waits, close enough together for the caller to spin. */
TEST_F(rings, every_entry_completes_once)
{
	enum { TOTAL = 20000 };
	unsigned int seed = 3, sent = 0, seen = 0;
	struct wsx_ring *ring = &self->ring;
	static char done[TOTAL];
	struct wsx_cqe *cqe;

	while (seen < TOTAL) {
		for (int n = rand_r(&seed) % ENTRIES; n >= 0; n--) {
			struct wsx_sqe *sqe;

			if (sent == TOTAL || sent - seen == 2 * ENTRIES)
				break;
			sqe = wsx_get_sqe(ring);
			wsx_prep_spin(sqe, rand_r(&seed) % 64 ? 0 : 150000);
			sqe->user_data = sent++;
		}
		ASSERT_GE(wsx_submit_and_wait(ring, rand_r(&seed) % (sent - seen + 1)), 0);
		for (; !wsx_peek_cqe(ring, &cqe); seen++) {
			ASSERT_EQ(0, cqe->res);
			ASSERT_EQ(0, done[cqe->user_data]++);
			wsx_cqe_seen(ring, cqe);
		}
	}
}

TEST_F(rings, entries_wait_for_a_completion_slot)
{
	struct wsx_ring *ring = &self->ring;

	EXPECT_EQ(ENTRIES, submit_spins(ring, ENTRIES, 0));
	EXPECT_EQ(ENTRIES, submit_spins(ring, ENTRIES, 0));
	EXPECT_EQ(-EBUSY, submit_spins(ring, ENTRIES, 0));
	EXPECT_EQ(NULL, wsx_get_sqe(ring));
	EXPECT_EQ(0, wsx_submit_and_wait(ring, 2 * ENTRIES));
	wsx_cq_advance(ring, 3);
	EXPECT_EQ(3, wsx_submit_and_wait(ring, 2 * ENTRIES));
	wsx_cq_advance(ring, 2 * ENTRIES);
	EXPECT_EQ(ENTRIES - 3, wsx_submit_and_wait(ring, ENTRIES - 3));
	EXPECT_EQ(ENTRIES - 3, wsx_cq_ready(ring));
}

TEST_F(rings, wild_indices_are_refused)
{
	struct wsx_ring *ring = &self->ring;

	ring->sq_tail = ENTRIES + 1;
	EXPECT_EQ(-ERANGE, wsx_submit(ring));
	ring->sq_tail = -1;
	EXPECT_EQ(-ERANGE, wsx_submit(ring));
	ring->sq_tail = 0;

	/* Results that were never given, and results that were given back long ago. */
	ASSERT_EQ(2, submit_spins(ring, 2, FOR_EVER));
	ring->indices->cq_head = 1;
	EXPECT_EQ(-ERANGE, submit_spins(ring, 1, 0));
	ring->indices->cq_head = -100;
	EXPECT_EQ(-ERANGE, wsx_submit(ring));
	ring->indices->cq_head = 0;

	/* The kernel does not read its own indices back. */
	ring->indices->sq_head = 12345;
	ring->indices->cq_tail = 54321;
	EXPECT_EQ(1, wsx_submit_and_wait(ring, 1));
	EXPECT_EQ(3, ring->indices->sq_head);
	EXPECT_EQ(1, ring->indices->cq_tail);
}

TEST_F(rings, entry_is_copied_at_submission)
{
	struct wsx_sqe *sqe = wsx_get_sqe(&self->ring);
	struct wsx_cqe *cqe;

	wsx_prep_spin(sqe, 20 * MS);
	sqe->user_data = 7;
	ASSERT_EQ(1, wsx_submit(&self->ring));
	memset(sqe, 0xff, sizeof(*sqe));
	ASSERT_EQ(0, wsx_wait_cqe(&self->ring, &cqe));
	EXPECT_EQ(7, cqe->user_data);
	EXPECT_EQ(0, cqe->res);
}

TEST_F(rings, timeouts)
{
	struct timespec brief = { .tv_nsec = 20 * MS }, endless = { .tv_sec = INT64_MAX };
	struct wsx_cqe *cqe;

	wsx_prep_spin(wsx_get_sqe(&self->ring), FOR_EVER);
	EXPECT_EQ(1, wsx_submit_and_wait_timeout(&self->ring, 1, &brief));
	EXPECT_EQ(-ETIME, wsx_wait_cqe_timeout(&self->ring, &cqe, &brief));
	EXPECT_EQ(-EINVAL, wsx_wait_cqe_timeout(&self->ring, &cqe, &(struct timespec){ -1, 0 }));
	ASSERT_EQ(1, submit_spins(&self->ring, 1, 20 * MS));
	EXPECT_EQ(0, wsx_wait_cqe_timeout(&self->ring, &cqe, &endless));
}

TEST_F(rings, poll_and_epoll)
{
	struct pollfd readable = { .fd = self->ring.fd, .events = POLLIN };
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0);

	EXPECT_EQ(0, poll(&readable, 1, 0));
	ASSERT_EQ(1, submit_spins(&self->ring, 1, 20 * MS));
	EXPECT_EQ(1, poll(&readable, 1, -1));
	EXPECT_EQ(POLLIN, readable.revents);
	wsx_cq_advance(&self->ring, 1);
	EXPECT_EQ(0, poll(&readable, 1, 0));

	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->ring.fd, &event));
	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(1, submit_spins(&self->ring, 1, i * 1000));
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, -1));
		ASSERT_EQ(1, wsx_cq_ready(&self->ring));
		wsx_cq_advance(&self->ring, 1);
	}
}

static int signals;

static void count_signal(int number)
{
	signals++;
}

TEST_F(rings, signals_end_a_wait_but_not_a_plain_call)
{
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	struct wsx_cqe *cqe;

	ASSERT_EQ(0, run_spin(&self->ring, 0));
	ASSERT_EQ(0, sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_EQ(0, run_spin(&self->ring, 200 * MS));
	EXPECT_GT(__atomic_load_n(&signals, __ATOMIC_RELAXED), 2);
	EXPECT_EQ(-EINTR, wsx_wait_cqe(&self->ring, &cqe));
}

static void *run_many(void *ring)
{
	struct wsx_sqe sqes[5];
	struct wsx_cqe cqes[5];

	for (int round = 0; round < 300; round++) {
		for (int i = 0; i < 5; i++) {
			wsx_prep_nop(&sqes[i]);
			sqes[i].user_data = (uintptr_t)&sqes[i] + round;
		}
		if (wsx_run(ring, sqes, cqes, 5))
			return NULL;
		for (int i = 0; i < 5; i++) {
			if (cqes[i].res || cqes[i].user_data != sqes[i].user_data)
				return NULL;
		}
	}
	return ring;
}

TEST_F(rings, threads_share_the_plain_call)
{
	pthread_t threads[4];
	void *passed;

	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, run_many, &self->ring));
	for (int i = 0; i < 4; i++) {
		pthread_join(threads[i], &passed);
		EXPECT_NE(NULL, passed);
	}
	EXPECT_EQ(0, wsx_cq_ready(&self->ring));
}

TEST_F(rings, buffers_stay_registered_while_work_is_in_flight)
{
	ASSERT_EQ(0, register_one(&self->ring, map_pages(PAGE), PAGE));
	ASSERT_EQ(1, submit_spins(&self->ring, 1, FOR_EVER));
	EXPECT_EQ(-EBUSY, wsx_unregister_buffers(&self->ring));
}

static void *wait_for_nothing(void *ring)
{
	struct wsx_enter enter = { .wait_nr = 2 * ENTRIES };

	return (void *)(long)call(((struct wsx_ring *)ring)->fd, WSX_IOC_ENTER, &enter);
}

TEST_F(rings, shutdown_cancels_each_entry_and_ends_waits)
{
	struct pollfd hung_up = { .fd = self->ring.fd };
	pthread_t waiter;
	void *ret;

	ASSERT_EQ(ENTRIES, submit_spins(&self->ring, ENTRIES, FOR_EVER));
	ASSERT_EQ(0, pthread_create(&waiter, NULL, wait_for_nothing, &self->ring));
	usleep(50000);
	ASSERT_EQ(0, call(self->ring.fd, WSX_IOC_SHUTDOWN, NULL));
	ASSERT_EQ(ENTRIES, wsx_cq_ready(&self->ring));
	for (int i = 0; i < ENTRIES; i++)
		EXPECT_EQ(-ECANCELED, wsx_cq_at(&self->ring, i)->res);
	pthread_join(waiter, &ret);
	EXPECT_EQ(-ESHUTDOWN, (long)ret);
	EXPECT_EQ(1, poll(&hung_up, 1, 0));
	EXPECT_TRUE(EVENTUALLY(thread_count() == 1));
}

TEST(system_ring_computes_only_on_registered_buffers)
{
	char *page = map_pages(PAGE);
	struct wsx_ring ring;
	struct wsx_sqe sqe;

	memcpy(page, "abc", 3);
	ASSERT_EQ(0, wsx_queue_init(0, &ring, WSX_SETUP_SYSTEM));
	ASSERT_EQ(0, register_one(&ring, page, PAGE));
	wsx_prep_sha256_file(&sqe, file_with("abc", 3), 0, 3, page + 8);
	wsx_sqe_set_output_buffer(&sqe, 0);
	EXPECT_EQ(-EPERM, run_one(&ring, &sqe));
	wsx_prep_sha256(&sqe, page, 3, page + 8);
	wsx_sqe_set_output_buffer(&sqe, 0);
	EXPECT_EQ(-EPERM, run_one(&ring, &sqe));
	wsx_prep_sha256(&sqe, page, 3, page + 8);
	wsx_sqe_set_input_buffer(&sqe, 0);
	EXPECT_EQ(-EPERM, run_one(&ring, &sqe));

	wsx_sqe_set_output_buffer(&sqe, 0);
	EXPECT_EQ(3, run_one(&ring, &sqe));
	EXPECT_STREQ(SHA256_ABC, hex((unsigned char *)page + 8));
	EXPECT_EQ(1, thread_count());
}

TEST_HARNESS_MAIN
