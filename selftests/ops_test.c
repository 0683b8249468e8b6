// SPDX-License-Identifier: GPL-2.0-only
/* What the operations compute, and the entries that they refuse, through both ways in. */

#include <sys/eventfd.h>
#include <sys/fanotify.h>

#include "common.h"

#define MILLION 1000000

FIXTURE(ops) {
	struct wsx_ring ring;
	unsigned char digest[WSX_SHA256_SIZE];
	char *a;	/* a million of them, at an odd address */
};

FIXTURE_VARIANT(ops) {
	bool mapped;
};

FIXTURE_VARIANT_ADD(ops, ioctl) { false };
FIXTURE_VARIANT_ADD(ops, rings) { true };

FIXTURE_SETUP(ops)
{
	ASSERT_EQ(0, wsx_queue_init(variant->mapped ? 256 : 0, &self->ring, 0));
	self->a = memset((char *)map_pages(2 * MILLION) + 77, 'a', MILLION);
}

FIXTURE_TEARDOWN(ops)
{
	wsx_queue_exit(&self->ring);
}

/* Fills @res in entry order, by whichever way in the ring has. */
static int run(struct wsx_ring *ring, struct wsx_sqe *sqes, long long *res, unsigned int count)
{
	struct wsx_cqe cqes[count], *cqe;
	int err = 0;

	for (unsigned int i = 0; i < count; i++) {
		sqes[i].user_data = i;
		if (ring->indices)
			*wsx_get_sqe(ring) = sqes[i];
	}
	if (!ring->indices)
		err = wsx_run(ring, sqes, cqes, count);
	else if (wsx_submit_and_wait(ring, count) != (int)count)
		err = -1;
	for (unsigned int i = 0; i < count && !err; i++) {
		cqe = &cqes[i];
		err = ring->indices ? wsx_peek_cqe(ring, &cqe) : cqe->user_data != i;
		if (!err)
			res[cqe->user_data] = cqe->res;
		if (ring->indices)
			wsx_cqe_seen(ring, cqe);
	}
	return err;
}

static long long result(struct wsx_ring *ring, struct wsx_sqe *sqe)
{
	long long res;

	return run(ring, sqe, &res, 1) ? -10000 : res;
}

static long long hash_memory(struct _test_data_ops *self, const void *data, size_t len)
{
	struct wsx_sqe sqe;

	wsx_prep_sha256(&sqe, data, len, self->digest);
	return result(&self->ring, &sqe);
}

static long long hash_file(struct _test_data_ops *self, int fd, uint64_t offset, uint64_t len)
{
	struct wsx_sqe sqe;

	wsx_prep_sha256_file(&sqe, fd, offset, len, self->digest);
	return result(&self->ring, &sqe);
}

#define EXPECT_DIGEST(expected, len, call) do {			\
	memset(self->digest, 0, sizeof(self->digest));		\
	EXPECT_EQ(len, call);					\
	EXPECT_STREQ(expected, hex(self->digest));		\
} while (0)

TEST_F(ops, nops_are_run_by_workers)
{
	struct wsx_sqe sqes[200];
	long long res[200];

	for (int i = 0; i < 200; i++) {
		wsx_prep_nop(&sqes[i]);
		res[i] = -1;
	}
	ASSERT_EQ(0, run(&self->ring, sqes, res, 200));
	for (int i = 0; i < 200; i++)
		ASSERT_EQ(0, res[i]);
	/* Small entries share tasks. */
	EXPECT_GE(tasks_run(&self->ring), 200 / 64);
}

TEST_F(ops, spin_takes_its_time)
{
	double start = now_ms();
	struct wsx_sqe sqe;

	wsx_prep_spin(&sqe, 50 * MS);
	EXPECT_EQ(0, result(&self->ring, &sqe));
	EXPECT_GE(now_ms() - start, 49);
}

TEST_F(ops, sha256_of_memory)
{
	EXPECT_DIGEST(SHA256_EMPTY, 0, hash_memory(self, NULL, 0));
	EXPECT_DIGEST(SHA256_ABC, 3, hash_memory(self, "abc", 3));
	EXPECT_DIGEST(SHA256_MILLION_A, MILLION, hash_memory(self, self->a, MILLION));
}

TEST_F(ops, sha256_of_file_ranges)
{
	int fd = file_with("xxabc", 5), big = file_with(self->a - 1, MILLION + 2);

	EXPECT_DIGEST(SHA256_ABC, 3, hash_file(self, fd, 2, WSX_TO_EOF));
	EXPECT_DIGEST(SHA256_ABC, 3, hash_file(self, fd, 2, 1000));
	EXPECT_DIGEST(SHA256_EMPTY, 0, hash_file(self, fd, 2, 0));
	EXPECT_DIGEST(SHA256_EMPTY, 0, hash_file(self, fd, 5, WSX_TO_EOF));
	EXPECT_DIGEST(SHA256_EMPTY, 0, hash_file(self, fd, INT64_MAX, WSX_TO_EOF));
	EXPECT_DIGEST(SHA256_MILLION_A, MILLION, hash_file(self, big, 1, MILLION));
	EXPECT_EQ(5, lseek(fd, 0, SEEK_CUR));
}

TEST_F(ops, sha256_between_registered_buffers)
{
	unsigned char *out = (unsigned char *)map_pages(2 * PAGE) + PAGE - 9;
	struct iovec buffers[] = { { out, WSX_SHA256_SIZE }, { self->a - 50, MILLION + 60 } };
	struct wsx_sqe sqe;

	ASSERT_EQ(0, wsx_register_buffers(&self->ring, buffers, 2));
	wsx_prep_sha256(&sqe, self->a, MILLION, out);
	wsx_sqe_set_output_buffer(&sqe, 0);
	wsx_sqe_set_input_buffer(&sqe, 1);
	EXPECT_EQ(MILLION, result(&self->ring, &sqe));
	EXPECT_STREQ(SHA256_MILLION_A, hex(out));
	EXPECT_EQ(0, out[-1] | out[WSX_SHA256_SIZE]);
}

/* Seeded: any cut of a message into pieces, of any kind, gives the whole's digest. */
TEST_F(ops, interleaved_streams_match_the_whole)
{
	enum { STREAMS = 4, PIECES = 200, LEN = 300000 };
	unsigned char digests[STREAMS][WSX_SHA256_SIZE];
	struct wsx_sqe sqes[PIECES];
	long long res[PIECES];
	unsigned int seed = 2;
	char whole[80];
	int fd;

	for (int i = 0; i < LEN; i++)
		self->a[i] = rand_r(&seed);
	fd = file_with(self->a, LEN);
	ASSERT_EQ(0, register_one(&self->ring, self->a, LEN));
	ASSERT_EQ(LEN, hash_memory(self, self->a, LEN));
	snprintf(whole, sizeof(whole), "%s", hex(self->digest));

	for (int round = 0; round < 2; round++) {
		size_t at[STREAMS] = {};

		memset(digests, 0, sizeof(digests));
		for (int i = 0; i < PIECES; i++) {
			int s = i % STREAMS, kind = rand_r(&seed) % 3;
			void *digest = i >= PIECES - STREAMS ? digests[s] : NULL;
			size_t len = digest ? LEN - at[s] : (size_t)rand_r(&seed) % 6000;

			wsx_prep_sha256(&sqes[i], self->a + at[s], len, digest);
			if (kind == 1)
				wsx_sqe_set_input_buffer(&sqes[i], 0);
			if (kind == 2)
				wsx_prep_sha256_file(&sqes[i], fd, at[s], len, digest);
			wsx_sqe_set_stream(&sqes[i], WSX_MAX_STREAMS - s);
			at[s] += len;
		}
		/* In two calls, since a stream outlives one. */
		ASSERT_EQ(0, run(&self->ring, sqes, res, 77));
		ASSERT_EQ(0, run(&self->ring, sqes + 77, res + 77, PIECES - 77));
		for (int i = 0; i < PIECES; i++)
			ASSERT_EQ((long long)sqes[i].in.len, res[i]);
		for (int s = 0; s < STREAMS; s++)
			EXPECT_STREQ(whole, hex(digests[s]));
	}
}

TEST_F(ops, failed_piece_cancels_the_rest_of_its_message)
{
	for (int bad = 0; bad < 2; bad++) {
		unsigned char second[WSX_SHA256_SIZE];
		struct wsx_sqe sqes[5];
		long long res[5];

		for (int i = 0; i < 3; i++)
			wsx_prep_sha256(&sqes[i], "abc", 3, NULL);
		wsx_prep_sha256_file(&sqes[bad], -1, 0, 1, NULL);
		wsx_prep_sha256(&sqes[3], "abc", 3, self->digest);
		wsx_prep_sha256(&sqes[4], "abc", 3, second);
		for (int i = 0; i < 5; i++)
			wsx_sqe_set_stream(&sqes[i], 1);

		ASSERT_EQ(0, run(&self->ring, sqes, res, 5));
		for (int i = 0; i < 4; i++)
			EXPECT_EQ(i < bad ? 3 : i == bad ? -EBADF : -ECANCELED, res[i]);
		EXPECT_EQ(0, self->digest[0] | self->digest[1]);
		EXPECT_STREQ(SHA256_ABC, hex(second));
	}
}

TEST_F(ops, unfinished_stream_is_freed_with_the_ring)
{
	struct wsx_sqe sqe;

	wsx_prep_sha256(&sqe, "abc", 3, NULL);
	wsx_sqe_set_stream(&sqe, 1);
	EXPECT_EQ(3, result(&self->ring, &sqe));
}

TEST_F(ops, any_stray_bit_in_a_nop_is_refused)
{
	struct wsx_sqe sqe;

	for (size_t bit = 0; bit < 8 * sizeof(sqe); bit++) {
		wsx_prep_nop(&sqe);
		((char *)&sqe)[bit / 8] |= 1 << bit % 8;
		if (sqe.opcode == WSX_OP_SPIN || sqe.user_data || sqe.flags == WSX_SQE_PINNED ||
		    (sqe.id && sqe.id <= WSX_MAX_ID) || (sqe.strand && sqe.strand <= WSX_MAX_STRANDS))
			continue;
		ASSERT_EQ(-EINVAL, result(&self->ring, &sqe))
			TH_LOG("bit %zu", bit);
	}
}

#define EXPECT_REFUSED(error, change) do {				\
	struct wsx_sqe sqe;						\
									\
	wsx_prep_sha256(&sqe, self->a, PAGE, self->digest);		\
	(void)(change);							\
	EXPECT_EQ(-(error), result(&self->ring, &sqe));			\
	EXPECT_EQ(0, self->digest[0] | self->digest[1]);		\
} while (0)

TEST_F(ops, malformed_entries_name_their_fault)
{
	EXPECT_REFUSED(EINVAL, sqe.opcode = WSX_OP_CANCEL + 1);
	EXPECT_REFUSED(EINVAL, sqe.flags = 8);
	EXPECT_REFUSED(EINVAL, sqe.flags = WSX_SQE_MORE);
	EXPECT_REFUSED(EINVAL, sqe.stream = WSX_MAX_STREAMS + 1);
	EXPECT_REFUSED(EINVAL, sqe.arg = 1);
	EXPECT_REFUSED(EINVAL, sqe.in.kind = WSX_OPERAND_NONE);
	EXPECT_REFUSED(EINVAL, sqe.in.kind = WSX_OPERAND_KERNEL + 1);
	EXPECT_REFUSED(EINVAL, sqe.in.index = 1);
	EXPECT_REFUSED(EINVAL, sqe.in.len_from = 1);
	EXPECT_REFUSED(EINVAL, sqe.out.kind = WSX_OPERAND_NONE);
	EXPECT_REFUSED(EINVAL, sqe.out.kind = WSX_OPERAND_FILE);
	EXPECT_REFUSED(EINVAL, sqe.out.start_from = 1);
	EXPECT_REFUSED(ENOBUFS, sqe.out.len--);
	EXPECT_REFUSED(EINVAL, wsx_prep_spin(&sqe, WSX_MAX_SPIN_NS + 1));
	/* Last, as it leaves its stream failed. */
	EXPECT_REFUSED(EINVAL, (sqe.stream = 1, sqe.flags = WSX_SQE_MORE));
}

TEST_F(ops, bad_addresses_fault)
{
	char *pages = map_pages(2 * PAGE);

	ASSERT_EQ(0, mprotect(pages + PAGE, PAGE, PROT_NONE));
	EXPECT_REFUSED(EFAULT, sqe.in.start = 0);
	EXPECT_REFUSED(EFAULT, sqe.in.start = 0xffffffff81000000);
	EXPECT_REFUSED(EFAULT, sqe.in.start = (uintptr_t)pages + 1);
	EXPECT_REFUSED(EFAULT, sqe.in.len = UINT64_MAX);
	EXPECT_REFUSED(EFAULT, sqe.out.start = 0xffffffff81000000);
	EXPECT_REFUSED(EFAULT, sqe.out.start = (uintptr_t)SHA256_ABC);
}

TEST_F(ops, registered_buffers_are_bounded)
{
	EXPECT_REFUSED(ENOENT, wsx_sqe_set_input_buffer(&sqe, 0));
	ASSERT_EQ(0, register_one(&self->ring, self->a, PAGE));
	EXPECT_REFUSED(ENOENT, wsx_sqe_set_input_buffer(&sqe, 1));
	EXPECT_REFUSED(ENOENT, wsx_sqe_set_input_buffer(&sqe, -1));
	EXPECT_REFUSED(EFAULT, (wsx_sqe_set_input_buffer(&sqe, 0), sqe.in.start--));
	EXPECT_REFUSED(EFAULT, (wsx_sqe_set_input_buffer(&sqe, 0), sqe.in.start++));
	EXPECT_REFUSED(EFAULT, (wsx_sqe_set_input_buffer(&sqe, 0), sqe.in.len = UINT64_MAX));
	EXPECT_REFUSED(EFAULT, wsx_sqe_set_output_buffer(&sqe, 0));
}

TEST_F(ops, workers_touch_only_files_that_store_data)
{
	static const char * const paths[] = {
		"/proc/self/status", "/proc/self/mem", "/sys/kernel/uevent_seqnum", "/dev/zero",
		"/sys/fs/cgroup/cgroup.procs", "/dev/wsx", "/tmp",
	};
	int pipes[2];

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		EXPECT_EQ(-EOPNOTSUPP, hash_file(self, open(paths[i], O_RDONLY), 0, 1))
			TH_LOG("%s", paths[i]);
	}
	ASSERT_EQ(0, pipe(pipes));
	EXPECT_EQ(-EOPNOTSUPP, hash_file(self, pipes[0], 0, 1));
	EXPECT_EQ(-EOPNOTSUPP, hash_file(self, eventfd(0, 0), 0, 1));
	EXPECT_EQ(-EBADF, hash_file(self, 999, 0, 1));
	EXPECT_EQ(-EBADF, hash_file(self, open("/proc/self/exe", O_PATH), 0, 1));
	EXPECT_EQ(-EBADF, hash_file(self, open("/tmp", O_TMPFILE | O_WRONLY, 0600), 0, 1));
	EXPECT_EQ(-EINVAL, hash_file(self, file_with("", 0), 1ULL << 63, 1));
}

static void *deny_access(void *data)
{
	struct fanotify_event_metadata event;
	struct fanotify_response response = { .response = FAN_DENY };

	if (read(*(int *)data, &event, sizeof(event)) != sizeof(event))
		return NULL;
	response.fd = event.fd;
	return write(*(int *)data, &response, sizeof(response)) > 0 ? data : NULL;
}

TEST_F(ops, reading_runs_the_permission_hooks)
{
	int watcher = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY | O_LARGEFILE), fd;
	char path[] = "/tmp/guardedXXXXXX";
	pthread_t thread;

	fd = mkstemp(path);
	ASSERT_EQ(3, write(fd, "abc", 3));
	ASSERT_EQ(0, fanotify_mark(watcher, FAN_MARK_ADD, FAN_ACCESS_PERM, AT_FDCWD, path));
	ASSERT_EQ(0, pthread_create(&thread, NULL, deny_access, &watcher));
	EXPECT_EQ(-EPERM, hash_file(self, open(path, O_RDONLY), 0, WSX_TO_EOF));
	close(watcher);
	unlink(path);
}

static unsigned char digests[8][WSX_SHA256_SIZE];

/* Submits 8 reads, which block until the descriptor that this returns is closed. */
static int submit_blocked_reads(struct __test_metadata *_metadata, struct wsx_ring *ring)
{
	int watcher = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY | O_LARGEFILE), fd;
	char path[] = "/tmp/guardedXXXXXX";

	fd = mkstemp(path);
	ASSERT_EQ(3, write(fd, "abc", 3));
	ASSERT_EQ(0, fanotify_mark(watcher, FAN_MARK_ADD, FAN_ACCESS_PERM, AT_FDCWD, path));
	fd = open(path, O_RDONLY);
	unlink(path);
	for (int i = 0; i < 8; i++)
		wsx_prep_sha256_file(wsx_get_sqe(ring), fd, 0, WSX_TO_EOF, digests[i]);
	ASSERT_EQ(8, wsx_submit(ring));
	return watcher;
}

TEST(blocked_reads_stall_no_other_task)
{
	struct wsx_ring ring;
	int watcher;

	ASSERT_EQ(0, wsx_queue_init(8, &ring, 0));
	watcher = submit_blocked_reads(_metadata, &ring);
	ASSERT_TRUE(EVENTUALLY(tasks_run(&ring) == 8));
	EXPECT_EQ(0, run_spin(&ring, 10 * MS));
	EXPECT_EQ(0, wsx_cq_ready(&ring));

	/* That allows the reads. */
	close(watcher);
	ASSERT_EQ(0, wsx_submit_and_wait(&ring, 8));
	for (int i = 0; i < 8; i++)
		EXPECT_STREQ(SHA256_ABC, hex(digests[i]));
	/* The spares expire, and leave the caller, the starter and a worker for each CPU. */
	EXPECT_TRUE(EVENTUALLY(thread_count() == 2 + sysconf(_SC_NPROCESSORS_ONLN)));
}

TEST(ring_spares_bounds_the_threads)
{
	const char *parameter = "/sys/module/wsx/parameters/ring_spares";
	struct wsx_ring ring;
	char before[32];
	int watcher;

	sprintf(before, "%lld", read_number(parameter, ""));
	ASSERT_TRUE(write_text(parameter, "2"));
	EXPECT_EQ(0, wsx_queue_init(8, &ring, 0));
	ASSERT_TRUE(write_text(parameter, before));
	ASSERT_EQ(0, wsx_set_max_workers(&ring, 1));
	watcher = submit_blocked_reads(_metadata, &ring);
	ASSERT_TRUE(EVENTUALLY(tasks_run(&ring) >= 3));
	usleep(300000);
	EXPECT_EQ(3, tasks_run(&ring));
	close(watcher);
	EXPECT_EQ(0, wsx_submit_and_wait(&ring, 8));
}

TEST_HARNESS_MAIN
