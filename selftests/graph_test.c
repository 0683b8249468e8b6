// SPDX-License-Identifier: GPL-2.0-only
/* Dependencies, results passed between entries, cancellation, strands, pinning and ranges. */

#include "common.h"

#define HOUR (3600 * 1000 * MS)

FIXTURE(graph) {
	struct wsx_ring ring;
};

FIXTURE_VARIANT(graph) {
	unsigned int flags;
};

FIXTURE_VARIANT_ADD(graph, plain) { 0 };
FIXTURE_VARIANT_ADD(graph, split_io) { WSX_SETUP_SPLIT_IO };

FIXTURE_SETUP(graph)
{
	ASSERT_EQ(0, wsx_queue_init(512, &self->ring, variant->flags));
}

FIXTURE_TEARDOWN(graph)
{
	wsx_queue_exit(&self->ring);
}

static struct wsx_sqe *named(struct wsx_sqe *sqe, uint32_t id, uint32_t after)
{
	sqe->id = id;
	wsx_sqe_after(sqe, after, !!after);
	return sqe;
}

TEST_F(graph, step_waits_for_many_unordered_writes)
{
	int fd = file_with("", 0);
	static char blocks[64][100], back[sizeof(blocks)];
	struct wsx_sqe sqes[66];
	struct wsx_cqe cqes[66];

	for (int i = 0; i < 64; i++) {
		memset(blocks[i], i, 100);
		wsx_prep_write(&sqes[i], fd, blocks[i], 100, 100 * i);
		sqes[i].id = 1 + i;
	}
	wsx_prep_fsync(&sqes[64], fd, WSX_FSYNC_DATA);
	wsx_sqe_after(&sqes[64], 1, 64);
	sqes[64].id = 100;
	wsx_prep_read(&sqes[65], fd, back, sizeof(back), 0);
	named(&sqes[65], 0, 100);
	ASSERT_EQ(0, wsx_run(&self->ring, sqes, cqes, 66));
	EXPECT_EQ(sizeof(blocks), cqes[65].res);
	EXPECT_EQ(0, memcmp(blocks, back, sizeof(back)));
}

TEST_F(graph, short_read_feeds_a_write_that_feeds_an_offset)
{
	int from = file_with("hello", 5), to = file_with("", 0);
	static const uint32_t both[] = { 7, 3 };
	char data[100] = {}, back[20] = {};
	struct wsx_sqe sqes[4];
	struct wsx_cqe cqes[4];

	wsx_prep_read(&sqes[0], from, data, sizeof(data), 0);
	named(&sqes[0], 1, 0);
	wsx_prep_write(&sqes[1], to, data, sizeof(data), 2);
	named(&sqes[1], 3, 1)->in.len_from = 1;
	wsx_prep_read(&sqes[2], from, NULL, 0, 1);
	wsx_sqe_set_output_kernel(named(&sqes[2], 7, 0), 1000);
	ASSERT_EQ(0, wsx_run(&self->ring, sqes, cqes, 3));
	EXPECT_EQ(5, cqes[1].res);

	/* In a later call, when both have long ended. */
	wsx_prep_write(&sqes[3], to, NULL, 0, 0);
	wsx_sqe_after_list(&sqes[3], both, 2);
	wsx_sqe_set_input_kernel(&sqes[3], 1);
	sqes[3].in.start = 1;
	sqes[3].out.start_from = 2;
	EXPECT_EQ(3, run_one(&self->ring, &sqes[3]));
	EXPECT_EQ(10, pread(to, back, sizeof(back), 0));
	EXPECT_STREQ("hellollo", back + 2);
}

#define EXPECT_REFUSED(error, change) do {			\
	struct wsx_sqe sqe;					\
								\
	wsx_prep_sha256(&sqe, "abc", 3, digest);		\
	wsx_sqe_after(&sqe, 1, 1);				\
	(void)(change);						\
	EXPECT_EQ(-(error), run_one(&self->ring, &sqe));	\
} while (0)

TEST_F(graph, malformed_graphs_name_their_fault)
{
	unsigned char *digest = map_pages(PAGE);
	struct wsx_sqe first;

	wsx_prep_sha256(&first, digest, PAGE, digest);
	ASSERT_EQ(PAGE, run_one(&self->ring, named(&first, 1, 0)));
	/* Neither itself nor a later entry, so there is no cycle. */
	EXPECT_REFUSED(ENOENT, named(&sqe, 2, 2));
	EXPECT_REFUSED(ECANCELED, sqe.after = 2);
	EXPECT_REFUSED(ENOENT, sqe.after = WSX_MAX_ID);
	EXPECT_REFUSED(EINVAL, sqe.after = 0);
	EXPECT_REFUSED(EINVAL, sqe.after = (1ULL << 32) + 1);
	EXPECT_REFUSED(EINVAL, sqe.id = WSX_MAX_ID + 1);
	EXPECT_REFUSED(EINVAL, sqe.nr_after = WSX_MAX_AFTER + 1);
	EXPECT_REFUSED(EINVAL, sqe.nr_after = 0);
	EXPECT_REFUSED(EFAULT, wsx_sqe_after_list(&sqe, (void *)8, 2));
	EXPECT_REFUSED(EINVAL, sqe.in.len_from = 2);
	EXPECT_REFUSED(EINVAL, wsx_sqe_set_input_kernel(&sqe, 0));
	EXPECT_REFUSED(EINVAL, wsx_sqe_set_input_kernel(&sqe, 2));
	EXPECT_REFUSED(ENODATA, wsx_sqe_set_input_kernel(&sqe, 1));
	EXPECT_REFUSED(EINVAL, wsx_sqe_set_output_kernel(&sqe, 32));
	EXPECT_REFUSED(EINVAL, (sqe.id = 9, wsx_sqe_set_output_kernel(&sqe, WSX_MAX_KERNEL_LEN + 1)));
	EXPECT_REFUSED(EINVAL, sqe.strand = WSX_MAX_STRANDS + 1);
	EXPECT_REFUSED(EINVAL, sqe.cpu = 1);
	EXPECT_REFUSED(ENODEV, wsx_sqe_set_cpu(&sqe, 4000));
	EXPECT_REFUSED(ENOBUFS, sqe.grain = 1);

	/* A result cannot move an operand out of its buffer. */
	ASSERT_EQ(0, register_one(&self->ring, digest, PAGE));
	EXPECT_REFUSED(EFAULT, (wsx_sqe_set_output_buffer(&sqe, 0), sqe.out.start_from = 1));
}

/*
 * Seeded. Each entry reads a file into a cell of its own, takes its time, fails
 * or does nothing. Ids are few, and so are reused.
 */
TEST_F(graph, random_graphs_match_a_sequential_model)
{
	enum { NODES = 1500, IDS = 40, CELL = 24 };
	static char cells[NODES][CELL], model[NODES][CELL], text[200];
	static long long expected[NODES], turn[NODES];
	static int deps[NODES][4];
	int holder[IDS + 1], submitted = 0, reaped = 0, succeeded = 0, fd;
	static uint32_t lists[NODES][4];
	unsigned int seed = 5;
	struct wsx_cqe *cqe;

	for (size_t i = 0; i < sizeof(text); i++)
		text[i] = 1 + rand_r(&seed) % 255;
	fd = file_with(text, sizeof(text));
	memset(holder, -1, sizeof(holder));
	memset(deps, -1, sizeof(deps));

	while (reaped < NODES) {
		for (int n = rand_r(&seed) % 60; n-- && submitted < NODES; submitted++) {
			int i = submitted, kind = rand_r(&seed) % 24, count = rand_r(&seed) % 4;
			struct wsx_sqe *sqe = wsx_get_sqe(&self->ring);
			long long given = 0, fate = 0;

			for (int d = 0; d < count; d++) {
				lists[i][d] = 1 + rand_r(&seed) % IDS;
				deps[i][d] = holder[lists[i][d]];
				if (deps[i][d] < 0)
					count = d;
				else if (expected[deps[i][d]] < 0)
					fate = -ECANCELED;
			}
			if (count && !fate)
				given = expected[deps[i][0]];
			if (kind == 0) {
				wsx_prep_read(sqe, fd, (void *)8, 1, 0);
				expected[i] = -EFAULT;
			} else if (kind < 4) {
				wsx_prep_op(sqe, kind == 1 ? WSX_OP_TIMEOUT : WSX_OP_SPIN, rand_r(&seed) % MS);
			} else if (kind < 8) {
				wsx_prep_nop(sqe);
			} else {
				/* Its offset and, for some, its length come from the first dependency. */
				wsx_prep_read(sqe, fd, cells[i], CELL, sizeof(text) - 3 - kind * 2);
				sqe->in.start_from = !!count;
				sqe->out.len_from = count && kind % 2;
				expected[i] = MAX(3 + kind * 2 - given, 0);
				expected[i] = MIN(expected[i], sqe->out.len_from ? MIN(given, CELL) : CELL);
				if (!fate && expected[i])
					memcpy(model[i], text + sqe->in.start + given, expected[i]);
			}
			expected[i] = fate ?: expected[i];
			wsx_sqe_after_list(sqe, lists[i], count);
			sqe->id = 1 + rand_r(&seed) % IDS;
			sqe->user_data = i;
			holder[sqe->id] = i;
		}
		ASSERT_GE(wsx_submit_and_wait(&self->ring, (submitted - reaped + 1) / 2), 0);
		for (; !wsx_peek_cqe(&self->ring, &cqe); wsx_cqe_seen(&self->ring, cqe)) {
			int i = cqe->user_data;

			ASSERT_EQ(0, turn[i]);
			ASSERT_EQ(expected[i], cqe->res);
			turn[i] = ++reaped;
			succeeded += cqe->res >= 0;
			for (int d = 0; cqe->res >= 0 && deps[i][d] >= 0; d++)
				ASSERT_NE(0, turn[deps[i][d]]);
		}
	}
	EXPECT_EQ(0, memcmp(cells, model, sizeof(cells)));
	EXPECT_GT(succeeded, NODES / 10);
	EXPECT_LT(succeeded, NODES);
}

static long long next_result(struct wsx_ring *ring, uint64_t *user_data)
{
	struct wsx_cqe *cqe;
	long long res = wsx_wait_cqe(ring, &cqe) ?: cqe->res;

	*user_data = cqe ? cqe->user_data : ~0ULL;
	wsx_cqe_seen(ring, cqe);
	return res;
}

static long long cancel(struct wsx_ring *ring, uint64_t id)
{
	struct wsx_sqe sqe;

	wsx_prep_cancel(&sqe, id);
	return run_one(ring, &sqe);
}

TEST_F(graph, cancel_takes_an_entry_and_its_dependants_only)
{
	struct wsx_ring *ring = &self->ring;
	struct wsx_sqe *sqe;
	uint64_t who;

	/* 1 is parked, 2 runs, 3 waits for 1, 4 for 3 and 5 for 2. */
	for (int id = 1; id <= 5; id++) {
		sqe = wsx_get_sqe(ring);
		wsx_prep_op(sqe, id == 2 ? WSX_OP_SPIN : WSX_OP_TIMEOUT, HOUR);
		named(sqe, id, id > 3 ? 7 - id : id / 3)->user_data = id;
	}
	ASSERT_EQ(5, wsx_submit(ring));
	EXPECT_EQ(0, cancel(ring, 3));
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 3);
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 4);
	EXPECT_EQ(0, cancel(ring, 1));
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 1);
	EXPECT_EQ(-EALREADY, cancel(ring, 1));
	EXPECT_EQ(-ENOENT, cancel(ring, 6));
	EXPECT_EQ(-EINVAL, cancel(ring, 0));
	EXPECT_EQ(0, wsx_cq_ready(ring));
	EXPECT_EQ(0, cancel(ring, 2));
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 2);
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 5);
}

TEST_F(graph, cancellation_that_fails_while_it_waits_spares_its_target)
{
	struct wsx_ring *ring = &self->ring;
	struct wsx_sqe *sqe;
	uint64_t who;

	/* 3 and 4 would cancel 1 after 2. One is cancelled itself, and the other fails with 2. */
	for (int id = 1; id <= 4; id++) {
		sqe = wsx_get_sqe(ring);
		wsx_prep_op(sqe, id > 2 ? WSX_OP_CANCEL : WSX_OP_TIMEOUT, id > 2 ? 1 : HOUR);
		named(sqe, id, id > 2 ? 2 : 0)->user_data = id;
	}
	ASSERT_EQ(4, wsx_submit(ring));
	EXPECT_EQ(0, cancel(ring, 3));
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 3);
	EXPECT_EQ(0, cancel(ring, 2));
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 2);
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 4);
	EXPECT_EQ(0, cancel(ring, 1));
	EXPECT_TRUE(next_result(ring, &who) == -ECANCELED && who == 1);
}

TEST_F(graph, timeout_then_cancel_all_spares_later_entries)
{
	struct wsx_sqe sqes[6];
	struct wsx_cqe cqes[6];
	double start = now_ms();

	wsx_prep_timeout(&sqes[0], UINT64_MAX);
	wsx_prep_spin(&sqes[1], HOUR);
	wsx_prep_nop(&sqes[2]);
	wsx_prep_timeout(&sqes[3], 30 * MS);
	wsx_prep_cancel(&sqes[4], WSX_CANCEL_ALL);
	wsx_prep_timeout(&sqes[5], 60 * MS);
	named(&sqes[0], 1, 0);
	named(&sqes[2], 0, 1);
	named(&sqes[3], 2, 0);
	named(&sqes[4], 0, 2);
	ASSERT_EQ(0, wsx_run(&self->ring, sqes, cqes, 6));
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(i < 3 ? -ECANCELED : 0, cqes[i].res);
	EXPECT_GE(now_ms() - start, 60);
}

TEST_F(graph, strand_keeps_its_order_through_failure_and_cancellation)
{
	struct wsx_ring *ring = &self->ring;
	uint64_t who;

	for (int i = 0; i < 100; i++) {
		struct wsx_sqe *sqe = wsx_get_sqe(ring);

		wsx_prep_op(sqe, i % 7 == 6 ? 200 : i % 3 ? WSX_OP_NOP : WSX_OP_TIMEOUT, i % 3 ? 0 : MS);
		sqe->arg = i ? sqe->arg : HOUR;
		sqe->strand = 9;
		named(sqe, 1 + i, 0)->user_data = i;
	}
	ASSERT_EQ(100, wsx_submit(ring));
	EXPECT_EQ(0, cancel(ring, 51));
	EXPECT_EQ(0, wsx_cq_ready(ring));
	EXPECT_EQ(0, cancel(ring, 1));
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(!i || i == 50 ? -ECANCELED : i % 7 == 6 ? -EINVAL : 0, next_result(ring, &who));
		ASSERT_EQ(i, who);
	}
}

TEST_F(graph, pinned_entries_run_on_their_cpu_in_order)
{
	struct wsx_counters counters[8];
	uint64_t who;
	int count;

	for (int i = 0; i < 100; i++) {
		struct wsx_sqe *sqe = wsx_get_sqe(&self->ring);

		wsx_prep_nop(sqe);
		wsx_sqe_set_cpu(sqe, 1);
		sqe->user_data = i;
	}
	ASSERT_EQ(100, wsx_submit(&self->ring));
	for (int i = 0; i < 100; i++)
		ASSERT_TRUE(!next_result(&self->ring, &who) && who == i);
	count = wsx_get_stats(&self->ring, counters, 8, NULL);
	while (count--)
		EXPECT_EQ(counters[count].cpu == 1 ? 100 : 0, counters[count].tasks);
}

TEST_F(graph, range_form_matches_its_pieces)
{
	enum { LEN = 100000, GRAIN = 4099, PIECES = LEN / GRAIN + 1 };
	static unsigned char data[LEN], back[LEN], digests[PIECES + 1][32], one[32];
	int from, to = file_with("", 0);
	unsigned int seed = 1;
	struct wsx_sqe sqe;

	for (int i = 0; i < LEN; i++)
		data[i] = rand_r(&seed);
	from = file_with(data, LEN);
	wsx_prep_copy(&sqe, from, 0, to, 5, WSX_TO_EOF);
	sqe.grain = GRAIN;
	EXPECT_EQ(LEN, run_one(&self->ring, &sqe));
	wsx_prep_copy(&sqe, to, 0, to, LEN / 2, LEN);
	sqe.grain = GRAIN;
	EXPECT_EQ(-EINVAL, run_one(&self->ring, &sqe));
	wsx_prep_read(&sqe, to, NULL, 0, 5);
	wsx_sqe_set_output_kernel(named(&sqe, 1, 0), 2 * LEN);
	sqe.grain = 777;
	EXPECT_EQ(LEN, run_one(&self->ring, &sqe));
	wsx_prep_write(&sqe, to, NULL, 0, 0);
	wsx_sqe_set_input_kernel(named(&sqe, 0, 1), 1);
	sqe.grain = PAGE;
	EXPECT_EQ(LEN, run_one(&self->ring, &sqe));
	EXPECT_TRUE(pread(to, back, LEN, 0) == LEN && !memcmp(data, back, LEN));

	wsx_prep_sha256_file(&sqe, from, 0, WSX_TO_EOF, digests);
	sqe.out.len = sizeof(digests);
	sqe.grain = GRAIN;
	EXPECT_EQ(LEN, run_one(&self->ring, &sqe));
	for (int i = 0; i < PIECES; i++) {
		wsx_prep_sha256_file(&sqe, from, i * GRAIN, GRAIN, one);
		ASSERT_GT(run_one(&self->ring, &sqe), 0);
		ASSERT_EQ(0, memcmp(one, digests[i], 32));
	}
	EXPECT_EQ(0, digests[PIECES][0] | digests[PIECES][1]);

	wsx_prep_read(&sqe, from, map_pages(2 * PAGE), 2 * PAGE, 0);
	mprotect((char *)(uintptr_t)sqe.out.start + PAGE, PAGE, PROT_READ);
	sqe.grain = 100;
	EXPECT_EQ(-EFAULT, run_one(&self->ring, &sqe));
}

TEST_HARNESS_MAIN
