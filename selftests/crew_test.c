// SPDX-License-Identifier: GPL-2.0-only
/* The fast paths, shared workers, and owners that change or die with work in flight. */

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "common.h"

static bool nops_complete(struct wsx_ring *ring, int rounds)
{
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < 8; i++)
			wsx_prep_nop(wsx_get_sqe(ring));
		if (wsx_submit_and_wait(ring, 8) != 8 || wsx_cq_ready(ring) != 8)
			return false;
		wsx_cq_advance(ring, 8);
	}
	return true;
}

TEST(ten_rings_full_finish_while_the_program_waits_in_epoll)
{
	for (int by_eventfd = 0; by_eventfd < 2; by_eventfd++) {
		int epoll = epoll_create1(0), event = eventfd(0, EFD_NONBLOCK), sent = 0, seen = 0;
		struct epoll_event ready = { EPOLLIN | EPOLLET };
		struct wsx_ring ring;
		struct wsx_sqe *sqe;

		ASSERT_EQ(0, wsx_queue_init(16, &ring, 0));
		EXPECT_EQ(-EINVAL, wsx_set_eventfd(&ring, epoll));
		ASSERT_EQ(0, wsx_set_eventfd(&ring, by_eventfd ? event : -1));
		ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, by_eventfd ? event : ring.fd, &ready));
		while (seen < 320) {
			for (; sent < 320 && (sqe = wsx_get_sqe(&ring)); sent++)
				wsx_prep_timeout(sqe, sent % 5 * 100000);
			wsx_submit(&ring);
			ASSERT_EQ(1, epoll_wait(epoll, &ready, 1, 60000));
			for (; wsx_cq_ready(&ring); seen++)
				wsx_cq_advance(&ring, 1);
		}
		EXPECT_EQ(320, seen);
		wsx_queue_exit(&ring);
	}
}

static void *submit_attached(void *other)
{
	struct wsx_ring ring;
	bool passed = !wsx_queue_init_attached(8, &ring, 0, other) && nops_complete(&ring, 200);

	wsx_queue_exit(&ring);
	return passed ? other : NULL;
}

TEST(threads_with_a_ring_each_share_one_set_of_workers)
{
	struct wsx_ring first, second, third;
	pthread_t threads[4];
	void *passed;

	ASSERT_EQ(0, wsx_queue_init(0, &first, 0));
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, submit_attached, &first));
	for (int i = 0; i < 4; i++)
		EXPECT_TRUE(!pthread_join(threads[i], &passed) && passed);
	EXPECT_GE(tasks_run(&first), 4 * 200);

	EXPECT_EQ(-EINVAL, wsx_queue_init_attached(8, &second, WSX_SETUP_SPLIT_IO, &first));
	EXPECT_EQ(-EBADF, wsx_queue_init_attached(8, &second, 0, &(struct wsx_ring){ .fd = 1 }));
	if (!fork())
		_exit(wsx_queue_init_attached(8, &second, 0, &first) != -EPERM);
	EXPECT_EQ(0, reap(-1));

	/* The workers outlive the ring that made them, and end with the last. */
	ASSERT_EQ(0, wsx_queue_init_attached(8, &second, 0, &first));
	wsx_queue_exit(&first);
	EXPECT_TRUE(nops_complete(&second, 1));
	EXPECT_EQ(0, call(second.fd, WSX_IOC_SHUTDOWN, NULL));
	EXPECT_EQ(-ESHUTDOWN, wsx_queue_init_attached(8, &third, 0, &second));
	EXPECT_TRUE(EVENTUALLY(thread_count() == 1));
}

TEST(io_has_its_own_workers_when_asked)
{
	struct wsx_counters counters[2];
	struct wsx_gauges gauges[3];
	struct wsx_ring ring;
	struct wsx_sqe sqe;

	ASSERT_EQ(0, wsx_queue_init(8, &ring, WSX_SETUP_SPLIT_IO));
	ASSERT_EQ(0, wsx_set_max_workers(&ring, 1));
	wsx_prep_fsync(&sqe, file_with("", 0), 0);
	EXPECT_EQ(0, run_one(&ring, &sqe));
	ASSERT_EQ(2, wsx_get_stats(&ring, counters, 2, NULL));
	EXPECT_TRUE(counters[0].tasks == 0 && counters[1].tasks == 1);
	ASSERT_EQ(2, wsx_get_gauges(&ring, gauges, 3));
	EXPECT_TRUE(gauges[0].ps == 1 && gauges[1].ps == 1 && !gauges[1].global_len);
}

static bool is_polling(struct wsx_ring *ring)
{
	return !(__atomic_load_n(&ring->indices->sq_flags, __ATOMIC_SEQ_CST) & WSX_SQ_NEED_ENTER);
}

/* Shows the kernel a nop with no system call. Returns whether a worker ran it before stopping. */
static bool polled_nop(struct wsx_ring *ring)
{
	wsx_prep_nop(wsx_get_sqe(ring));
	__atomic_store_n(&ring->indices->sq_tail, ring->sq_tail, __ATOMIC_SEQ_CST);
	while (!wsx_cq_ready(ring) && is_polling(ring))
		;
	if (!wsx_cq_ready(ring))
		return false;
	wsx_cq_advance(ring, 1);
	return true;
}

TEST(polled_ring_needs_no_call_under_load_and_stops_when_idle)
{
	int fd = file_with("abc", 3), streak = 0;
	struct wsx_ring ring;
	struct wsx_cqe *cqe;
	struct wsx_sqe *sqe;
	char text[4] = "";

	EXPECT_EQ(-EINVAL, wsx_queue_init(0, &ring, WSX_SETUP_POLLED));
	EXPECT_EQ(-EINVAL, wsx_queue_init(8, &ring, WSX_SETUP_POLLED | WSX_SETUP_SYSTEM));
	ASSERT_EQ(0, wsx_queue_init(8, &ring, WSX_SETUP_POLLED));
	/* The worker may stop whenever this thread is kept off its CPU. */
	for (double end = now_ms() + 60000; streak < 100 && now_ms() < end; ) {
		streak = polled_nop(&ring) ? streak + 1 : 0;
		if (!streak) {
			ASSERT_EQ(0, wsx_wait_cqe(&ring, &cqe));
			wsx_cqe_seen(&ring, cqe);
		}
	}
	EXPECT_EQ(100, streak);
	EXPECT_TRUE(EVENTUALLY(!is_polling(&ring)));
	EXPECT_TRUE(nops_complete(&ring, 300));

	ASSERT_EQ(0, wsx_register_files(&ring, &fd, 1));
	wsx_prep_read(wsx_get_sqe(&ring), fd, text, 3, 0);
	wsx_prep_read(sqe = wsx_get_sqe(&ring), 0, text, 3, 0);
	wsx_sqe_set_registered_files(sqe);
	ASSERT_EQ(2, wsx_submit_and_wait(&ring, 2));
	EXPECT_EQ(3 - EPERM, wsx_cq_at(&ring, 0)->res + wsx_cq_at(&ring, 1)->res);
	EXPECT_STREQ("abc", text);
	EXPECT_EQ(0, wsx_unregister_files(&ring));
	wsx_queue_exit(&ring);
}

TEST(polled_ring_strands_nothing_behind_a_full_completion_ring)
{
	struct wsx_ring ring;
	struct wsx_cqe *cqe;

	ASSERT_EQ(0, wsx_queue_init(8, &ring, WSX_SETUP_POLLED));
	for (int i = 0; i < 24; i++) {
		ASSERT_TRUE(EVENTUALLY(ring.sq_tail - ring.indices->sq_head < 8));
		wsx_prep_nop(wsx_get_sqe(&ring));
		wsx_submit(&ring);
	}
	ASSERT_TRUE(EVENTUALLY(!is_polling(&ring)));
	for (int i = 0; i < 24; i++) {
		ASSERT_TRUE(EVENTUALLY(!wsx_peek_cqe(&ring, &cqe)));
		wsx_cqe_seen(&ring, cqe);
	}
}

TEST(polled_ring_takes_nothing_after_setuid)
{
	struct wsx_ring ring;

	ASSERT_EQ(0, wsx_queue_init(8, &ring, WSX_SETUP_POLLED));
	ASSERT_TRUE(nops_complete(&ring, 50));
	ASSERT_EQ(0, syscall(SYS_setuid, NOBODY));
	EXPECT_FALSE(polled_nop(&ring));
	EXPECT_EQ(-EPERM, wsx_submit(&ring));
	wsx_queue_exit(&ring);
}

/* Two rings with parked, waiting, running and split entries, and a polling task. */
static void start_work(struct wsx_ring rings[2], int from)
{
	static char byte, digests[32 << 10];
	int huge = file_with("", 0);
	struct wsx_sqe *sqe;

	if (ftruncate(huge, 1ULL << 40) || wsx_queue_init(8, &rings[0], WSX_SETUP_SPLIT_IO) ||
	    wsx_queue_init_attached(8, &rings[1], WSX_SETUP_POLLED, &rings[0]))
		_exit(100);
	wsx_prep_read(sqe = wsx_get_sqe(rings), from, &byte, 1, 0);
	sqe->id = 1;
	wsx_prep_nop(sqe = wsx_get_sqe(rings));
	wsx_sqe_after(sqe, 1, 1);
	wsx_prep_sha256_file(sqe = wsx_get_sqe(rings), huge, 0, WSX_TO_EOF, digests);
	sqe->out.len = sizeof(digests);
	sqe->grain = 1 << 30;
	wsx_prep_timeout(wsx_get_sqe(&rings[1]), UINT64_MAX);
	if (wsx_submit(&rings[0]) != 3 || wsx_submit(&rings[1]) != 1)
		_exit(101);
}

TEST(exit_exec_and_kill_with_work_in_flight_let_go_of_everything)
{
	struct wsx_ring rings[2];
	int ends[2];

	for (int way = 0; way < 4; way++) {
		ASSERT_EQ(0, pipe(ends));
		if (!fork()) {
			start_work(rings, ends[0]);
			usleep(way * 3000);
			if (way == 1)
				execl("/bin/sh", "sh", "-c", ":", NULL);
			if (way == 2)
				raise(SIGKILL);
			for (int i = 0; i < 2 && way == 3; i++)
				wsx_queue_exit(&rings[i]);
			_exit(way == 1);
		}
		close(ends[0]);
		EXPECT_EQ(way == 2 ? -SIGKILL : 0, reap(-1));
		/* The pipe has no reader left. */
		EXPECT_EQ(1, poll(&(struct pollfd){ ends[1] }, 1, 60000));
	}
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS));
}

TEST(accepted_work_outlasts_fork_chroot_and_setuid)
{
	struct wsx_ring ring;
	char byte = 0;
	int ends[2];

	ASSERT_EQ(0, pipe(ends) | wsx_queue_init(8, &ring, 0));
	wsx_prep_read(wsx_get_sqe(&ring), ends[0], &byte, 1, 0);
	ASSERT_EQ(1, wsx_submit(&ring));
	ASSERT_EQ(0, chroot("/proc/self/fdinfo"));
	ASSERT_TRUE(become_nobody());
	/* The parent's page is now copied on write, and only its own copy gets the byte. */
	if (!fork()) {
		close(ring.fd);
		_exit(write(ends[1], "x", 1) != 1 || usleep(100000) || byte);
	}
	EXPECT_EQ(0, reap(-1));
	EXPECT_TRUE(EVENTUALLY(wsx_cq_ready(&ring)));
	EXPECT_EQ('x', byte);
	EXPECT_EQ(-EPERM, wsx_submit(&ring));
}

TEST(ring_sent_down_its_own_registered_socket_ends_with_its_owner)
{
	if (!fork()) {
		char control[CMSG_SPACE(sizeof(int))] = {};
		struct msghdr msg = { .msg_iov = &(struct iovec){ "x", 1 }, .msg_iovlen = 1,
				      .msg_control = control, .msg_controllen = sizeof(control) };
		struct wsx_ring ring;
		int pair[2];

		if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || wsx_queue_init(0, &ring, 0))
			_exit(1);
		*CMSG_FIRSTHDR(&msg) = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(CMSG_FIRSTHDR(&msg)), &ring.fd, sizeof(int));
		_exit(wsx_register_files(&ring, pair, 2) || sendmsg(pair[0], &msg, 0) != 1 ||
		      close(ring.fd));
	}
	EXPECT_EQ(0, reap(-1));
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS));
}

TEST(unprivileged_writes_obey_the_rules_of_write)
{
	char path[] = "/tmp/setuidXXXXXX";
	int file = mkstemp(path), sealed = memfd_create("sealed", MFD_ALLOW_SEALING);
	struct wsx_ring ring;
	struct wsx_sqe sqe;
	struct stat st;

	ASSERT_EQ(0, fchmod(file, 04777) | unlink(path) | fcntl(sealed, F_ADD_SEALS, F_SEAL_WRITE));
	ASSERT_EQ(0, init_as_nobody(&ring));
	wsx_prep_write(&sqe, file, "0123456789", 10, 0);
	EXPECT_EQ(10, run_one(&ring, &sqe));
	EXPECT_TRUE(!fstat(file, &st) && !(st.st_mode & S_ISUID));
	sqe.out.index = sealed;
	EXPECT_EQ(-EPERM, run_one(&ring, &sqe));

	ASSERT_EQ(0, fcntl(file, F_SETFL, O_APPEND));
	wsx_prep_write(&sqe, file, "ab", 2, 0);
	EXPECT_TRUE(run_one(&ring, &sqe) == 2 && lseek(file, 0, SEEK_END) == 12);
	wsx_prep_copy(&sqe, file_with("abc", 3), 0, file, 0, 3);
	EXPECT_EQ(-EINVAL, run_one(&ring, &sqe));

	/* With SIGXFSZ at its default. */
	ASSERT_EQ(0, fcntl(file, F_SETFL, 0) | setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 20, 20 }));
	wsx_prep_copy(&sqe, file, 0, file, 15, 10);
	EXPECT_EQ(-EFBIG, run_one(&ring, &sqe));
	wsx_prep_write(&sqe, file, "0123456789", 10, 15);
	EXPECT_EQ(-EFBIG, run_one(&ring, &sqe));
	EXPECT_EQ(20, lseek(file, 0, SEEK_END));

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1, 1 }));
	EXPECT_EQ(-EMFILE, wsx_register_files(&ring, (int[]){ file, file }, 2));
}

/* Keeps kernel buffers until it is refused, and returns how many. */
static int hoard(struct wsx_ring *ring, int fd, size_t size)
{
	struct wsx_sqe sqe;
	long long res;
	int count = 0;

	do {
		wsx_prep_read(&sqe, fd, NULL, 0, 0);
		wsx_sqe_set_output_kernel(&sqe, size);
		sqe.id = ++count;
		res = run_one(ring, &sqe);
	} while (!res && count < 2000);
	return res == -ENOMEM ? count - 1 : -1;
}

TEST(user_has_one_memory_quota_and_others_keep_theirs)
{
	long long mib = sysconf(_SC_PHYS_PAGES) / 256 * 12 / 100;
	struct wsx_ring first, second = { .fd = open("/dev/wsx", O_RDWR) };
	int empty = file_with("", 0), go[2], held;
	char byte;

	ASSERT_EQ(0, pipe(go));
	if (!fork()) {
		first = (struct wsx_ring){ .fd = open("/dev/wsx", O_RDWR) };
		_exit(read(go[0], &byte, 1) != 1 || setuid(1234) || hoard(&first, empty, 1 << 20) < mib - 2);
	}
	ASSERT_EQ(0, init_as_nobody(&first));
	held = hoard(&first, empty, 1 << 20);
	EXPECT_TRUE(held <= mib + 1 && held >= mib - 2);
	EXPECT_EQ(0, hoard(&second, empty, 1 << 20));
	/* Small ones count too, at what they really take. */
	EXPECT_LT((unsigned int)hoard(&second, empty, 441), 1100);
	ASSERT_EQ(1, write(go[1], "x", 1));
	EXPECT_EQ(0, reap(-1));
	wsx_queue_exit(&first);
	EXPECT_GE(hoard(&second, empty, 1 << 20), held - 1);
}

TEST_HARNESS_MAIN
