/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kselftests share. They run as root, with wsx loaded. */
#ifndef WSX_SELFTESTS_COMMON_H
#define WSX_SELFTESTS_COMMON_H

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <kselftest_harness.h>
#include <libwsx.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The checkers, emulation and a busy machine multiply. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 180

#define MS		1000000ULL
#define FOR_EVER	WSX_MAX_SPIN_NS
#define NOBODY		65534
#define PAGE		4096
/* Of wsx, while no ring is open: wsx_codecs. */
#define BASE_USERS	1

/* From FIPS 180-2, but for the first. */
#define SHA256_EMPTY	 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define SHA256_ABC	 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define SHA256_MILLION_A "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"

/* Whether @condition comes true before a generous deadline. */
#define EVENTUALLY(condition) ({			\
	int tries_ = 6000;				\
							\
	while (!(condition) && --tries_)		\
		usleep(10000);				\
	tries_ > 0;					\
})

static inline const char *hex(const unsigned char *digest)
{
	static char text[2 * WSX_SHA256_SIZE + 1];

	for (int i = 0; i < WSX_SHA256_SIZE; i++)
		sprintf(text + 2 * i, "%02x", digest[i]);
	return text;
}

static inline double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline int call(int fd, unsigned long cmd, const void *arg)
{
	int ret = ioctl(fd, cmd, arg);

	return ret < 0 ? -errno : ret;
}

/* Runs one entry by the plain ioctl; returns its result, or the call's error. */
static inline long long run_one(struct wsx_ring *ring, const struct wsx_sqe *sqe)
{
	struct wsx_cqe cqe;

	return wsx_run(ring, sqe, &cqe, 1) ?: cqe.res;
}

static inline long long run_spin(struct wsx_ring *ring, uint64_t ns)
{
	struct wsx_sqe sqe;

	wsx_prep_spin(&sqe, ns);
	return run_one(ring, &sqe);
}

static inline int submit_spins(struct wsx_ring *ring, unsigned int count, uint64_t ns)
{
	while (count--)
		wsx_prep_spin(wsx_get_sqe(ring), ns);
	return wsx_submit(ring);
}

static inline void *map_pages(size_t len)
{
	return mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static inline int register_one(struct wsx_ring *ring, void *memory, size_t len)
{
	return wsx_register_buffers(ring, &(struct iovec){ memory, len }, 1);
}

/* A file in memory that holds @data. */
static inline int file_with(const void *data, size_t len)
{
	int fd = memfd_create("test", 0);

	return write(fd, data, len) == (ssize_t)len ? fd : -1;
}

/* The number after @key in the file at @path, or -1. */
static inline long long read_number(const char *path, const char *key)
{
	char text[8192] = "", *at;
	int fd = open(path, O_RDONLY);

	at = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, key) : NULL;
	close(fd);
	return at ? strtoll(at + strlen(key), NULL, 10) : -1;
}

static inline bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool done = write(fd, text, strlen(text)) > 0;

	close(fd);
	return done;
}

static inline long long module_users(void)
{
	return read_number("/sys/module/wsx/refcnt", "");
}

/* Says why, in TAP, if this machine cannot run the tests. */
__attribute__((constructor)) static void skip_if_unable(void)
{
	const char *why = NULL;
	cpu_set_t cpus;

	if (geteuid())
		why = "needs root";
	else if (access("/sys/module/wsx_codecs", F_OK) || access("/dev/wsx", F_OK))
		why = "needs /dev/wsx and both modules: modprobe wsx_codecs";
	else if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) < 2)
		why = "needs 2 CPUs";
	if (why) {
		ksft_print_header();
		ksft_exit_skip("%s\n", why);
	}
}

static inline long long thread_count(void)
{
	return read_number("/proc/self/status", "Threads:");
}

static inline bool become_nobody(void)
{
	return !setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY);
}

/* The exit status of @pid, or of any child for -1, or minus the signal that ended it. */
static inline int reap(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		return -1000;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* A ring as an ordinary user has it, once the device has been opened for that user. */
static inline int init_as_nobody(struct wsx_ring *ring)
{
	*ring = (struct wsx_ring){ .fd = open("/dev/wsx", O_RDWR) };
	return ring->fd >= 0 && become_nobody() ? 0 : -1;
}

static inline uint64_t tasks_run(struct wsx_ring *ring)
{
	struct wsx_counters counters[64];
	int count = wsx_get_stats(ring, counters, 64, NULL);
	uint64_t tasks = 0;

	while (count-- > 0)
		tasks += counters[count].tasks;
	return tasks;
}

#endif
