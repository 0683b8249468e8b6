// SPDX-License-Identifier: GPL-2.0-only
/* Files, pipes and sockets; registered files; and the operations of other modules. */

#include <netinet/in.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "common.h"

FIXTURE(io) {
	struct wsx_ring ring;
	int pipe[2];
};

FIXTURE_SETUP(io)
{
	ASSERT_EQ(0, wsx_queue_init(64, &self->ring, 0));
	ASSERT_EQ(0, pipe(self->pipe));
}

FIXTURE_TEARDOWN(io)
{
	wsx_queue_exit(&self->ring);
}

/* Runs the entry that a wsx_prep_*() call makes of the other arguments. */
#define RUN(operation, ...) ({				\
	struct wsx_sqe sqe_;				\
							\
	wsx_prep_##operation(&sqe_, __VA_ARGS__);	\
	run_one(&self->ring, &sqe_);			\
})

static long long await_one(struct wsx_ring *ring)
{
	struct wsx_cqe *cqe;
	long long res = wsx_submit(ring) < 0 ? -10000 : wsx_wait_cqe(ring, &cqe) ?: cqe->res;

	wsx_cq_advance(ring, 1);
	return res;
}

TEST_F(io, large_transfers_through_each_kind_of_memory)
{
	enum { LEN = 700001 };
	char *data = (char *)map_pages(2 * LEN + PAGE) + 3, *back = data + LEN;
	int fd = file_with("", 0), copy = file_with("", 0);
	unsigned int seed = 1;
	struct wsx_sqe sqe;

	for (int i = 0; i < LEN; i++)
		data[i] = rand_r(&seed);
	EXPECT_EQ(LEN, RUN(write, fd, data, LEN, 1ULL << 32));
	EXPECT_EQ(LEN, RUN(copy, fd, 1ULL << 32, copy, 7, WSX_TO_EOF));
	EXPECT_EQ(LEN, RUN(read, copy, back, LEN + 9, 7));
	EXPECT_EQ(0, memcmp(data, back, LEN));
	EXPECT_EQ(0, RUN(read, copy, back, 9, INT64_MAX));
	EXPECT_EQ(0, lseek(fd, 0, SEEK_CUR));

	ASSERT_EQ(0, register_one(&self->ring, data, 2 * LEN));
	ASSERT_EQ(0, wsx_register_files(&self->ring, (int[]){ copy, fd }, 2));
	close(fd);
	wsx_prep_write(&sqe, 1, data + 5000, LEN - 5000, 0);
	wsx_sqe_set_input_buffer(&sqe, 0);
	wsx_sqe_set_registered_files(&sqe);
	EXPECT_EQ(LEN - 5000, run_one(&self->ring, &sqe));
	wsx_prep_read(&sqe, 1, back, LEN - 5000, 0);
	wsx_sqe_set_output_buffer(&sqe, 0);
	wsx_sqe_set_registered_files(&sqe);
	EXPECT_EQ(LEN - 5000, run_one(&self->ring, &sqe));
	EXPECT_EQ(0, memcmp(data + 5000, back, LEN - 5000));
	sqe.in.index = 2;
	EXPECT_EQ(-ENOENT, run_one(&self->ring, &sqe));
}

TEST_F(io, registering_files_is_all_or_nothing)
{
	struct wsx_ring *ring = &self->ring;
	int proc = open("/proc/self/mem", O_RDWR);

	EXPECT_EQ(-ENOENT, wsx_unregister_files(ring));
	EXPECT_EQ(-EINVAL, wsx_register_files(ring, self->pipe, 0));
	EXPECT_EQ(-E2BIG, wsx_register_files(ring, self->pipe, WSX_MAX_FILES + 1));
	EXPECT_EQ(-EFAULT, wsx_register_files(ring, NULL, 1));
	EXPECT_EQ(-EBADF, wsx_register_files(ring, (int[]){ self->pipe[1], -1 }, 2));
	EXPECT_EQ(-EOPNOTSUPP, wsx_register_files(ring, (int[]){ self->pipe[1], proc }, 2));
	EXPECT_EQ(-EOPNOTSUPP, wsx_register_files(ring, &ring->fd, 1));
	ASSERT_EQ(0, wsx_register_files(ring, self->pipe, 2));
	EXPECT_EQ(-EEXIST, wsx_register_files(ring, self->pipe, 2));
	close(self->pipe[1]);

	wsx_prep_timeout(wsx_get_sqe(ring), UINT64_MAX);
	ASSERT_EQ(1, wsx_submit(ring));
	EXPECT_EQ(-EBUSY, wsx_unregister_files(ring));
	EXPECT_EQ(0, RUN(cancel, WSX_CANCEL_ALL));
	EXPECT_EQ(-ECANCELED, await_one(ring));
	EXPECT_EQ(0, wsx_unregister_files(ring));
	EXPECT_EQ(POLLHUP, RUN(poll, self->pipe[0], POLLIN));
}

TEST_F(io, wrong_files_name_their_fault)
{
	int file = file_with("abc", 3), read_only = open("/proc/self/exe", O_RDONLY), pair[2];
	char byte;

	EXPECT_EQ(-EBADF, RUN(write, read_only, "x", 1, 0));
	EXPECT_EQ(-EBADF, RUN(read, self->pipe[1], &byte, 1, 0));
	EXPECT_EQ(-ESPIPE, RUN(read, self->pipe[0], &byte, 1, 1));
	EXPECT_EQ(-EOPNOTSUPP, RUN(write, open("/proc/self/comm", O_WRONLY), "x", 1, 0));
	EXPECT_EQ(-EOPNOTSUPP, RUN(write, open("/dev/null", O_WRONLY), "x", 1, 0));
	EXPECT_EQ(-EOPNOTSUPP, RUN(write, eventfd(0, 0), "12345678", 8, 0));
	EXPECT_EQ(-EOPNOTSUPP, RUN(send, file, "x", 1));
	EXPECT_EQ(-EOPNOTSUPP, RUN(copy, self->pipe[0], 0, file, 0, 1));
	EXPECT_EQ(-EOPNOTSUPP, RUN(fsync, self->pipe[0], 0));
	EXPECT_EQ(-EOPNOTSUPP, RUN(recv, socket(AF_NETLINK, SOCK_RAW, 0), &byte, 1));
	EXPECT_EQ(-ENOTCONN, RUN(send, socket(AF_INET, SOCK_DGRAM, 0), "x", 1));
	EXPECT_EQ(-EINVAL, RUN(copy, file, 0, file, 1, WSX_TO_EOF));
	EXPECT_EQ(-EINVAL, RUN(fsync, file, 2));
	EXPECT_EQ(0, RUN(fsync, read_only, 0));

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) | shutdown(pair[0], SHUT_RD));
	EXPECT_EQ(0, RUN(recv, pair[0], &byte, 1));

	/* With SIGPIPE at its default, which would end this test. */
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	close(self->pipe[0]);
	close(pair[0]);
	EXPECT_EQ(-EPIPE, RUN(write, self->pipe[1], "x", 1, 0));
	EXPECT_EQ(-EPIPE, RUN(send, pair[1], "x", 1));
}

TEST_F(io, tcp_and_eventfd_wait_on_the_poller)
{
	enum { LEN = 1 << 20 };
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	char *data = map_pages(LEN), *back = map_pages(LEN);
	int server, event = eventfd(0, 0), small = 32768;
	socklen_t size = sizeof(address);
	uint64_t count = 0;
	long long got;

	ASSERT_EQ(0, bind(listener, (void *)&address, size) | listen(listener, 1) |
		     getsockname(listener, (void *)&address, &size));
	ASSERT_EQ(0, setsockopt(client, SOL_SOCKET, SO_SNDBUF, &small, sizeof(small)));
	ASSERT_EQ(0, connect(client, (void *)&address, size));
	server = accept(listener, NULL, NULL);
	for (int i = 0; i < LEN; i++)
		data[i] = i / 251;
	wsx_prep_send(wsx_get_sqe(&self->ring), client, data, LEN);
	ASSERT_EQ(1, wsx_submit(&self->ring));
	EXPECT_EQ(POLLIN, RUN(poll, server, POLLIN));
	for (size_t at = 0; at < LEN; at += got) {
		got = RUN(recv, server, back + at, LEN - at);
		ASSERT_GT(got, 0);
	}
	EXPECT_EQ(LEN, await_one(&self->ring));
	EXPECT_EQ(0, memcmp(data, back, LEN));

	wsx_prep_read(wsx_get_sqe(&self->ring), event, &count, sizeof(count), 0);
	ASSERT_EQ(-ETIME, (wsx_submit(&self->ring),
			   wsx_submit_and_wait_timeout(&self->ring, 1, &(struct timespec){ 0, 20 * MS })));
	ASSERT_EQ(0, eventfd_write(event, 42));
	EXPECT_TRUE(await_one(&self->ring) == 8 && count == 42);
}

TEST_F(io, reused_descriptor_number_is_untouched)
{
	int old = file_with("", 0), keep = dup(old);
	struct wsx_sqe *sqe = wsx_get_sqe(&self->ring);
	char byte;

	wsx_prep_read(sqe, self->pipe[0], &byte, 1, 0);
	sqe->id = 1;
	sqe = wsx_get_sqe(&self->ring);
	wsx_prep_write(sqe, old, "abc", 3, 0);
	wsx_sqe_after(sqe, 1, 1);
	ASSERT_EQ(2, wsx_submit(&self->ring));
	ASSERT_EQ(old, dup2(file_with("", 0), old));
	ASSERT_EQ(1, write(self->pipe[1], "x", 1));
	EXPECT_EQ(1, await_one(&self->ring));
	EXPECT_EQ(3, await_one(&self->ring));
	EXPECT_EQ(3, lseek(keep, 0, SEEK_END));
	EXPECT_EQ(0, lseek(old, 0, SEEK_END));
}

#define TRICKLE 1500

static void *trickle(void *fd)
{
	for (int i = 0; i < TRICKLE; i++) {
		if (write(*(int *)fd, &(char){ i }, 1) != 1)
			break;
		usleep(i % 3 * 300);
	}
	close(*(int *)fd);
	return NULL;
}

TEST_F(io, cancel_racing_a_pipe_read_loses_no_byte)
{
	int seen = 0, cancelled = 0;
	struct wsx_sqe sqes[3];
	struct wsx_cqe cqes[3];
	unsigned int seed = 1;
	pthread_t writer;
	char data[3];

	ASSERT_EQ(0, pthread_create(&writer, NULL, trickle, &self->pipe[1]));
	do {
		wsx_prep_read(&sqes[0], self->pipe[0], data, sizeof(data), 0);
		sqes[0].id = 1;
		wsx_prep_spin(&sqes[1], rand_r(&seed) % 100000);
		sqes[1].id = 2;
		wsx_prep_cancel(&sqes[2], 1);
		wsx_sqe_after(&sqes[2], 2, 1);
		ASSERT_EQ(0, wsx_run(&self->ring, sqes, cqes, 3));
		ASSERT_TRUE(cqes[0].res >= 0 || (cqes[0].res == -ECANCELED && !cqes[2].res));
		cancelled += cqes[0].res < 0;
		for (int i = 0; i < cqes[0].res; i++)
			ASSERT_EQ((char)seen++, data[i]);
	} while (cqes[0].res);
	EXPECT_EQ(TRICKLE, seen);
	TH_LOG("%d reads were cancelled", cancelled);
}

TEST_F(io, cancelled_write_counts_its_bytes_and_still_fails)
{
	int room = fcntl(self->pipe[0], F_GETPIPE_SZ);
	struct wsx_sqe *sqe = wsx_get_sqe(&self->ring);

	wsx_prep_write(sqe, self->pipe[1], map_pages(2 * room), 2 * room, 0);
	sqe->id = 1;
	wsx_prep_nop(sqe = wsx_get_sqe(&self->ring));
	wsx_sqe_after(sqe, 1, 1);
	ASSERT_EQ(2, wsx_submit(&self->ring));
	EXPECT_EQ(POLLIN, RUN(poll, self->pipe[0], POLLIN));
	EXPECT_EQ(0, RUN(cancel, 1));
	EXPECT_EQ(room, await_one(&self->ring));
	EXPECT_EQ(-ECANCELED, await_one(&self->ring));
}

/* The check value of RFC 3720's polynomial, and xxHash's for no input. */
TEST_F(io, checksums_of_memory_files_and_streams)
{
	struct wsx_sqe sqes[3];
	struct wsx_cqe cqes[3];
	uint64_t xxh64, whole;
	uint32_t crc;

	EXPECT_EQ(9, RUN(hash, WSX_OP_CRC32C, "123456789", 9, &crc));
	EXPECT_EQ(0xe3069283, le32toh(crc));
	EXPECT_EQ(0, RUN(hash, WSX_OP_XXH64, NULL, 0, &xxh64));
	EXPECT_EQ(0xef46db3751d8e999, le64toh(xxh64));
	EXPECT_EQ(9, RUN(hash_file, WSX_OP_XXH64, file_with("123456789", 9), 0, WSX_TO_EOF, &whole));

	for (int mixed = 0; mixed < 2; mixed++) {
		wsx_prep_hash(&sqes[0], WSX_OP_XXH64, "1234", 4, NULL);
		wsx_prep_hash(&sqes[1], mixed ? WSX_OP_CRC32C : WSX_OP_XXH64, "5", 1, NULL);
		wsx_prep_hash(&sqes[2], WSX_OP_XXH64, "6789", 4, &xxh64);
		for (int i = 0; i < 3; i++)
			wsx_sqe_set_stream(&sqes[i], 1);
		ASSERT_EQ(0, wsx_run(&self->ring, sqes, cqes, 3));
		EXPECT_EQ(mixed ? -EINVAL : 1, cqes[1].res);
		EXPECT_EQ(mixed ? -ECANCELED : 4, cqes[2].res);
		EXPECT_EQ(whole, xxh64);
	}
}

/* On ext4, where ranges within a page come straight from the page cache. */
TEST_F(io, small_ranges_of_a_file_match_memory)
{
	int fd = open(getenv("TREE") ?: "/var/tmp", O_TMPFILE | O_RDWR, 0600);
	uint64_t of_file, of_memory;
	static char data[3 * PAGE - 9];
	unsigned int seed = 3;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = rand_r(&seed);
	ASSERT_EQ(sizeof(data), write(fd, data, sizeof(data)));
	for (int i = 0; i < 100; i++) {
		size_t start = rand_r(&seed) % (3 * PAGE), len = rand_r(&seed) % (i % 2 ? 50 : PAGE);
		size_t real = start < sizeof(data) ? MIN(len, sizeof(data) - start) : 0;

		if (i % 25 == 24)
			ASSERT_EQ(0, fsync(fd) | posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
		ASSERT_EQ(real, RUN(hash_file, WSX_OP_XXH64, fd, start, len, &of_file));
		ASSERT_EQ(real, RUN(hash, WSX_OP_XXH64, data + start, real, &of_memory));
		ASSERT_EQ(of_memory, of_file);
	}
}

TEST_F(io, frames_fit_their_bound_and_no_less_than_their_length)
{
	static char data[300000], frame[WSX_COMPRESS_BOUND(sizeof(data))];
	static const size_t lengths[] = { 0, 1, 200, sizeof(data) };
	unsigned int seed = 1;
	long long len;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = rand_r(&seed) >> 8;
	for (int opcode = WSX_OP_ZSTD; opcode <= WSX_OP_LZ4; opcode++) {
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
			len = RUN(compress, opcode, 0, data, lengths[i], frame,
				  WSX_COMPRESS_BOUND(lengths[i]));
			ASSERT_GT(len, (long long)lengths[i]);
			EXPECT_EQ(-ENOBUFS, RUN(compress, opcode, 0, data, lengths[i], frame, len - 1));
		}
		EXPECT_EQ(-EINVAL, RUN(compress, opcode, WSX_MAX_ZSTD_LEVEL + 1, data, 1, frame, 999));
	}
}

TEST_F(io, reused_states_leave_no_trace_in_a_frame)
{
	static char data[200000], frames[2][WSX_COMPRESS_BOUND(sizeof(data))];
	long long len;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = i * i >> 12;
	for (int opcode = WSX_OP_ZSTD; opcode <= WSX_OP_LZ4; opcode++) {
		len = RUN(compress, opcode, 0, data, 5000, frames[0], sizeof(frames[0]));
		ASSERT_GT(len, 0);
		for (size_t size = 1; size < sizeof(data); size *= 7) {
			ASSERT_GT(RUN(compress, WSX_OP_ZSTD + size % 4 / 2, 0, data + 1, size, frames[1],
				      sizeof(frames[1])), 0);
			ASSERT_EQ(len, RUN(compress, opcode, 0, data, 5000, frames[1], sizeof(frames[1])));
			EXPECT_EQ(0, memcmp(frames[0], frames[1], len));
		}
	}
}

TEST_F(io, restriction_only_narrows)
{
	struct wsx_opcodes known, allowed = {};

	ASSERT_EQ(0, wsx_probe(&self->ring, &known));
	EXPECT_TRUE(wsx_opcodes_has(&known, WSX_OP_CANCEL) && wsx_opcodes_has(&known, WSX_OP_LZ4));
	EXPECT_FALSE(wsx_opcodes_has(&known, WSX_OP_CANCEL + 1));
	EXPECT_EQ(0, RUN(timeout, 0));

	wsx_opcodes_add(&allowed, WSX_OP_SPIN);
	ASSERT_EQ(0, wsx_restrict(&self->ring, &allowed));
	ASSERT_EQ(0, wsx_restrict(&self->ring, &known));
	EXPECT_EQ(-EACCES, RUN(timeout, 0));
	EXPECT_EQ(0, RUN(spin, 0));
	ASSERT_EQ(0, wsx_probe(&self->ring, &known));
	EXPECT_EQ(0, memcmp(&known, &allowed, sizeof(known)));
}

static int module_call(long number, const char *name)
{
	const char *tree = getenv("MODULES") ?: ".";
	char path[4096];
	int ret;

	snprintf(path, sizeof(path), "%s/tools/examples/modules/%s.ko", tree, name);
	ret = number == SYS_finit_module ? syscall(number, open(path, O_RDONLY), "", 0) :
					   syscall(number, name, O_NONBLOCK);
	return ret ? -errno : 0;
}

TEST_F(io, module_adds_an_operation_and_stays_while_a_ring_has_used_it)
{
	char text[8] = "";
	struct wsx_sqe sqe;
	int err;

	wsx_prep_compress(&sqe, WSX_OP_PRIVATE, 0, "shout", 5, text, sizeof(text));
	EXPECT_EQ(-EINVAL, run_one(&self->ring, &sqe));
	err = module_call(SYS_finit_module, "wsx_upper");
	if (err == -EBADF)
		SKIP(return, "needs wsx_upper.ko: make -C tools/examples/modules");
	ASSERT_EQ(0, err);
	EXPECT_EQ(5, run_one(&self->ring, &sqe));
	EXPECT_STREQ("SHOUT", text);
	EXPECT_EQ(-EWOULDBLOCK, module_call(SYS_delete_module, "wsx_upper"));
	wsx_queue_exit(&self->ring);
	ASSERT_EQ(0, wsx_queue_init(0, &self->ring, 0));
	EXPECT_EQ(0, module_call(SYS_delete_module, "wsx_upper"));
	EXPECT_EQ(-EINVAL, run_one(&self->ring, &sqe));
}

TEST_HARNESS_MAIN
