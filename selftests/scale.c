// SPDX-License-Identifier: GPL-2.0-only
/* Large jobs, for the stock kernel: the checkers would make these take many minutes. */

#include "common.h"

#define READS 10000

TEST(waiting_reads_need_no_thread_and_computing_goes_on)
{
	static int ends[READS / 2][2];
	static char bytes[READS];
	struct wsx_ring ring;
	int sum = 0;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * READS, 2 * READS }));
	ASSERT_EQ(0, wsx_queue_init(READS, &ring, 0));
	for (int i = 0; i < READS; i++) {
		if (i % 2 == 0)
			ASSERT_EQ(0, pipe(ends[i / 2]));
		wsx_prep_read(wsx_get_sqe(&ring), ends[i / 2][0], &bytes[i], 1, 0);
	}
	ASSERT_EQ(READS, wsx_submit(&ring));
	ASSERT_TRUE(EVENTUALLY(tasks_run(&ring) >= READS));
	EXPECT_EQ(0, run_spin(&ring, 10 * MS));
	EXPECT_TRUE(EVENTUALLY(thread_count() <= 2 + sysconf(_SC_NPROCESSORS_ONLN)));
	EXPECT_EQ(0, wsx_cq_ready(&ring));

	for (int i = 0; i < READS / 2; i++)
		ASSERT_EQ(2, write(ends[i][1], "\1\1", 2));
	ASSERT_EQ(0, wsx_submit_and_wait(&ring, READS));
	for (int i = 0; i < READS; i++)
		sum += bytes[i] * wsx_cq_at(&ring, i)->res;
	EXPECT_EQ(READS, sum);
}

/* Each entry has an id of its own, and waits for the last one and for one half as far on. */
TEST(graph_of_a_million_entries_ends_in_order)
{
	enum { ENTRIES = 1000000, BATCH = 10000 };
	static uint32_t lists[BATCH][2];
	struct wsx_ring ring;
	uint32_t id = 1;

	ASSERT_EQ(0, wsx_queue_init(BATCH, &ring, 0));
	while (id <= ENTRIES) {
		for (int i = 0; i < BATCH; i++, id++) {
			struct wsx_sqe *sqe = wsx_get_sqe(&ring);

			lists[i][0] = id - 1;
			lists[i][1] = id / 2;
			wsx_prep_nop(sqe);
			wsx_sqe_after_list(sqe, lists[i], id > 1 ? 2 : 0);
			sqe->id = id;
			sqe->user_data = id;
		}
		ASSERT_EQ(BATCH, wsx_submit_and_wait(&ring, BATCH));
		for (int i = 0; i < BATCH; i++)
			ASSERT_TRUE(!wsx_cq_at(&ring, i)->res &&
				    wsx_cq_at(&ring, i)->user_data == id - BATCH + i);
		wsx_cq_advance(&ring, BATCH);
	}
}

TEST(widest_fan_in_until_the_limit_on_edges)
{
	enum { FITS = WSX_MAX_EDGES / WSX_MAX_AFTER };
	static uint32_t list[WSX_MAX_AFTER];
	struct wsx_ring ring;
	struct wsx_sqe *sqe;

	ASSERT_EQ(0, wsx_queue_init(32, &ring, 0));
	wsx_prep_timeout(sqe = wsx_get_sqe(&ring), UINT64_MAX);
	sqe->id = 1;
	for (int i = 0; i < WSX_MAX_AFTER; i++)
		list[i] = 1;
	for (int i = 0; i <= FITS; i++) {
		wsx_prep_nop(sqe = wsx_get_sqe(&ring));
		wsx_sqe_after_list(sqe, list, WSX_MAX_AFTER);
	}
	ASSERT_EQ(FITS + 2, wsx_submit(&ring));
	EXPECT_TRUE(wsx_cq_ready(&ring) == 1 && wsx_cq_at(&ring, 0)->res == -EBUSY);
	EXPECT_EQ(-EBUSY, run_one(&ring, sqe));
	wsx_prep_cancel(wsx_get_sqe(&ring), WSX_CANCEL_ALL);
	EXPECT_EQ(1, wsx_submit_and_wait(&ring, FITS + 3));
}

TEST_HARNESS_MAIN
