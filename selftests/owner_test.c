// SPDX-License-Identifier: GPL-2.0-only
/* A ring belongs to one process: who may use it, and how it ends with that process. */

#include <sys/fanotify.h>

#include "common.h"

/* Long work of every kind: spins, and a hash of a terabyte of holes into @digest. */
static int start_load(struct wsx_ring *ring, void *digest)
{
	int fd = memfd_create("holes", 0);

	if (ftruncate(fd, 1ULL << 40) || wsx_queue_init(64, ring, 0) ||
	    register_one(ring, map_pages(PAGE), PAGE))
		return -1;
	for (int i = 0; i < 8; i++) {
		struct wsx_sqe *sqe = wsx_get_sqe(ring);

		wsx_prep_sha256_file(sqe, fd, 0, WSX_TO_EOF, i % 4 == 3 ? digest : NULL);
		wsx_sqe_set_stream(sqe, 1 + i / 4);
	}
	return submit_spins(ring, 50, FOR_EVER) == 58 && !close(fd) ? 0 : -1;
}

static unsigned char digest[WSX_SHA256_SIZE];

TEST(workers_start_on_demand_in_the_owners_process)
{
	struct wsx_ring ring;

	ASSERT_EQ(0, wsx_queue_init(64, &ring, 0));
	EXPECT_EQ(1, thread_count());
	ASSERT_EQ(1, submit_spins(&ring, 1, FOR_EVER));
	EXPECT_EQ(2, thread_count());
	ASSERT_EQ(63, submit_spins(&ring, 63, FOR_EVER));
	EXPECT_EQ(1 + sysconf(_SC_NPROCESSORS_ONLN), thread_count());
	wsx_queue_exit(&ring);
	EXPECT_TRUE(EVENTUALLY(thread_count() == 1));
}

static int refused_everything(struct wsx_ring *ring)
{
	struct pollfd pollfd = { .fd = ring->fd, .events = POLLIN };

	return run_spin(ring, 0) == -EPERM &&
	       call(ring->fd, WSX_IOC_ENTER, &(struct wsx_enter){}) == -EPERM &&
	       register_one(ring, ring, 1) == -EPERM && wsx_unregister_buffers(ring) == -EPERM &&
	       wsx_get_stats(ring, NULL, 0, NULL) == -EPERM &&
	       mmap(NULL, PAGE, PROT_READ, MAP_SHARED, ring->fd, 0) == MAP_FAILED &&
	       errno == EPERM && poll(&pollfd, 1, 0) == 1 && pollfd.revents == POLLERR;
}

static int try_as_child(void *ring)
{
	return !refused_everything(ring) ||
	       call(((struct wsx_ring *)ring)->fd, WSX_IOC_SHUTDOWN, NULL) != -EPERM;
}

TEST(children_may_not_use_it)
{
	char *stack = (char *)map_pages(64 * PAGE) + 64 * PAGE;
	struct wsx_ring ring;

	ASSERT_EQ(0, wsx_queue_init(4, &ring, 0));
	EXPECT_EQ(0, reap(clone(try_as_child, stack, SIGCHLD, &ring)));
	EXPECT_EQ(0, reap(clone(try_as_child, stack, SIGCHLD | CLONE_VM | CLONE_VFORK, &ring)));
	EXPECT_EQ(0, run_spin(&ring, 0));
}

TEST(new_credentials_may_only_shut_it_down)
{
	struct wsx_ring ring;

	ASSERT_EQ(0, start_load(&ring, digest));
	ASSERT_TRUE(become_nobody());
	EXPECT_TRUE(refused_everything(&ring));
	EXPECT_EQ(0, call(ring.fd, WSX_IOC_SHUTDOWN, NULL));
}

static void *drop_privileges(void *unused)
{
	usleep(50000);
	return become_nobody() ? NULL : "failed";
}

TEST(plain_call_outlasts_a_change_of_credentials)
{
	struct wsx_ring ring;
	pthread_t thread;

	ASSERT_EQ(0, wsx_queue_init(0, &ring, 0));
	ASSERT_EQ(0, pthread_create(&thread, NULL, drop_privileges, NULL));
	EXPECT_EQ(0, run_spin(&ring, 1000 * MS));
	pthread_join(thread, NULL);
	EXPECT_EQ(NOBODY, getuid());
}

TEST(system_ring_needs_cap_sys_admin)
{
	struct wsx_params params = { .flags = WSX_SETUP_SYSTEM };
	struct wsx_ring ring;

	ASSERT_EQ(0, init_as_nobody(&ring));
	EXPECT_EQ(-EPERM, call(ring.fd, WSX_IOC_SETUP, &params));
	EXPECT_EQ(0, run_spin(&ring, 0));
}

TEST(pinned_memory_counts_against_memlock_across_rings)
{
	struct wsx_ring first, second = { .fd = open("/dev/wsx", O_RDWR) };
	char *pages = map_pages(16 * PAGE);

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * PAGE, 8 * PAGE }));
	ASSERT_EQ(0, init_as_nobody(&first));
	EXPECT_EQ(-ENOMEM, register_one(&first, pages + 1, 8 * PAGE));
	EXPECT_EQ(0, register_one(&first, pages, 8 * PAGE));
	EXPECT_EQ(-ENOMEM, register_one(&second, pages, 1));
	wsx_queue_exit(&first);
	EXPECT_EQ(0, register_one(&second, pages, 8 * PAGE));
	wsx_queue_exit(&second);
}

/* Where the kernel has no huge page to give, the same bytes cost one small page each. */
TEST(pinned_byte_costs_the_whole_huge_page_once)
{
	enum { HUGE = 2 << 20 };
	char *huge = (char *)(((uintptr_t)map_pages(3 * HUGE) + HUGE - 1) & -HUGE);
	struct iovec apart[] = { { huge, 1 }, { huge + HUGE, 1 } };
	struct iovec together[] = { { huge, 1 }, { huge + PAGE, 1 } };
	struct wsx_ring ring;
	bool is_huge;

	madvise(huge, 2 * HUGE, MADV_HUGEPAGE);
	memset(huge, 1, 2 * HUGE);
	is_huge = read_number("/proc/self/smaps_rollup", "AnonHugePages:") >= 2 * HUGE / 1024;
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 3 << 20, 3 << 20 }));
	ASSERT_EQ(0, init_as_nobody(&ring));
	EXPECT_EQ(0, wsx_register_buffers(&ring, together, 2));
	EXPECT_EQ(0, wsx_unregister_buffers(&ring));
	EXPECT_EQ(is_huge ? -ENOMEM : 0, wsx_register_buffers(&ring, apart, 2));
	wsx_queue_exit(&ring);
}

TEST(workers_count_against_the_process_limit)
{
	struct wsx_ring ring;

	ASSERT_EQ(0, init_as_nobody(&ring));
	ASSERT_EQ(0, setrlimit(RLIMIT_NPROC, &(struct rlimit){ 1, 1 }));
	EXPECT_EQ(-EAGAIN, run_spin(&ring, 0));
}

TEST(closed_descriptor_is_hashed_and_then_released)
{
	int watcher = fanotify_init(FAN_CLASS_NOTIF, O_RDONLY), fd;
	struct pollfd closed = { .fd = watcher, .events = POLLIN };
	char path[] = "/tmp/closedXXXXXX";
	struct wsx_ring ring;
	struct wsx_cqe *cqe;

	fd = mkstemp(path);
	ASSERT_EQ(0, ftruncate(fd, 8 << 20));
	ASSERT_EQ(0, fanotify_mark(watcher, FAN_MARK_ADD, FAN_CLOSE_WRITE, AT_FDCWD, path));
	ASSERT_EQ(0, wsx_queue_init(1, &ring, 0));
	wsx_prep_sha256_file(wsx_get_sqe(&ring), fd, 0, WSX_TO_EOF, digest);
	ASSERT_EQ(1, wsx_submit(&ring));
	ASSERT_EQ(fd, dup2(file_with("abc", 3), fd));

	ASSERT_EQ(0, wsx_wait_cqe(&ring, &cqe));
	EXPECT_EQ(8 << 20, cqe->res);
	/* The worker held the last reference, and lives on. */
	EXPECT_EQ(1, poll(&closed, 1, 20000));
	unlink(path);
}

TEST(close_under_load_cancels_even_with_the_rings_mapped)
{
	struct wsx_ring ring;

	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(0, start_load(&ring, digest));
		usleep(i * 1000);
		close(ring.fd);
		ASSERT_TRUE(EVENTUALLY(wsx_cq_ready(&ring) == 58 && thread_count() == 1));
		munmap(ring.indices, ring.params.map_size);
	}
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS));
}

TEST(kill_9_under_load)
{
	for (int i = 0; i < 40; i++) {
		pid_t pid = fork();
		struct wsx_ring ring;

		if (!pid) {
			if (i % 4 ? !start_load(&ring, digest) :
				    !wsx_queue_init(0, &ring, WSX_SETUP_SYSTEM))
				run_spin(&ring, FOR_EVER);
			_exit(1);
		}
		usleep(i * i * 50);
		kill(pid, SIGKILL);
		ASSERT_EQ(-SIGKILL, reap(pid));
	}
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS));
}

/* exit(2) ends one thread, so only the ring's release can end its workers. */
TEST(workers_do_not_outlive_the_last_thread)
{
	struct wsx_ring ring;
	pid_t pid = fork();

	if (!pid)
		syscall(SYS_exit, !!start_load(&ring, digest));
	EXPECT_EQ(0, reap(pid));
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS));
}

TEST(system_ring_ends_with_its_owner_though_others_keep_it_open)
{
	struct wsx_ring ring = { .fd = open("/dev/wsx", O_RDWR) };
	struct wsx_params params = { .flags = WSX_SETUP_SYSTEM };
	pid_t pid = fork();

	if (!pid)
		_exit(call(ring.fd, WSX_IOC_SETUP, &params) || run_spin(&ring, FOR_EVER));
	ASSERT_TRUE(EVENTUALLY(module_users() == BASE_USERS + 2));
	usleep(100000);
	kill(pid, SIGKILL);
	EXPECT_EQ(-SIGKILL, reap(pid));
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS + 1));
}

TEST(exec_ends_a_ring_whose_descriptor_survives)
{
	struct wsx_ring ring;
	pid_t pid = fork();

	if (!pid) {
		if (!start_load(&ring, digest) && !fcntl(ring.fd, F_SETFD, 0))
			execlp("sleep", "sleep", "100", NULL);
		_exit(1);
	}
	/* The open file is one user of the module, and a live ring would be another. */
	ASSERT_TRUE(EVENTUALLY(({
		char path[40];

		sprintf(path, "/proc/%d/comm", pid);
		read_number(path, "sleep") == 0;
	})));
	EXPECT_TRUE(EVENTUALLY(module_users() == BASE_USERS + 1));
	kill(pid, SIGKILL);
	EXPECT_EQ(-SIGKILL, reap(pid));
}

TEST(stop_and_continue_spoil_no_hash)
{
	static char a[1000000];
	int status, run_us = 1000;
	pid_t pid = fork();

	if (!pid) {
		int fd = file_with(memset(a, 'a', sizeof(a)), sizeof(a));
		struct wsx_ring ring;
		struct wsx_sqe sqe;

		wsx_queue_init(0, &ring, 0);
		for (int i = 0; i < 30; i++) {
			wsx_prep_sha256_file(&sqe, fd, 0, WSX_TO_EOF, digest);
			if (run_one(&ring, &sqe) != sizeof(a) || strcmp(hex(digest), SHA256_MILLION_A))
				_exit(1);
		}
		_exit(0);
	}
	/* Ever longer, so that the child gets on however slow the machine is. */
	do {
		kill(pid, SIGCONT);
		usleep(run_us += 1000);
		kill(pid, SIGSTOP);
		ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	} while (WIFSTOPPED(status));
	EXPECT_EQ(0, status);
}

TEST_HARNESS_MAIN
