// SPDX-License-Identifier: MIT

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define WSX_EXPORT_INLINES
#include "libwsx.h"

#define NS_PER_SEC	1000000000
/* How long a wait on a polled ring spins before it sleeps. */
#define SPIN_NS		200000
/* In place of a quota: the program has chosen for itself. */
#define OWN_LIMIT	(-1)

static int command(struct wsx_ring *ring, unsigned long cmd, void *arg)
{
	int ret = ioctl(ring->fd, cmd, arg);

	return ret < 0 ? -errno : ret;
}

static int set(struct wsx_ring *ring, unsigned long cmd, int value)
{
	return command(ring, cmd, &(struct wsx_setting){ .value = value });
}

/* A module cannot read cpu.max, so this does, at most once a second. Any thread may call it. */
static void follow_quota(struct wsx_ring *ring)
{
	int old = __atomic_load_n(&ring->quota, __ATOMIC_RELAXED), quota;
	uint32_t second = time(NULL) + 1;

	if (old == OWN_LIMIT || __atomic_load_n(&ring->quota_read_at, __ATOMIC_RELAXED) == second ||
	    __atomic_exchange_n(&ring->quota_read_at, second, __ATOMIC_RELAXED) == second)
		return;
	quota = wsx_cpu_quota(0);
	if (quota >= 0 && quota != old && !set(ring, WSX_IOC_SET_MAX_WORKERS, quota))
		__atomic_compare_exchange_n(&ring->quota, &old, quota, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
}

int wsx_set_max_workers(struct wsx_ring *ring, unsigned int count)
{
	int err = set(ring, WSX_IOC_SET_MAX_WORKERS, count > INT_MAX ? 0 : count);

	if (!err)
		__atomic_store_n(&ring->quota, OWN_LIMIT, __ATOMIC_RELAXED);
	return err;
}

static int map_rings(struct wsx_ring *ring)
{
	char *map = mmap(NULL, ring->params.map_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			 ring->fd, 0);

	if (map == MAP_FAILED)
		return -errno;
	ring->indices = (struct wsx_indices *)map;
	ring->sqes = (struct wsx_sqe *)(map + ring->params.sq_offset);
	ring->cqes = (struct wsx_cqe *)(map + ring->params.cq_offset);
	return 0;
}

int wsx_queue_init_params(struct wsx_ring *ring, const struct wsx_params *params)
{
	int err;

	*ring = (struct wsx_ring){ .params = *params };
	if (params->flags & WSX_SETUP_SYSTEM)
		ring->quota = OWN_LIMIT;
	ring->fd = open("/dev/wsx", O_RDWR | O_CLOEXEC);
	if (ring->fd < 0)
		return -errno;
	err = command(ring, WSX_IOC_SETUP, &ring->params);
	if (!err && ring->params.map_size)
		err = map_rings(ring);
	if (err) {
		close(ring->fd);
		ring->fd = -1;
	}
	return err;
}

int wsx_queue_init(unsigned int entries, struct wsx_ring *ring, unsigned int flags)
{
	struct wsx_params params = { .flags = flags, .sq_entries = entries };

	return wsx_queue_init_params(ring, &params);
}

int wsx_queue_init_attached(unsigned int entries, struct wsx_ring *ring, unsigned int flags,
			    const struct wsx_ring *other)
{
	struct wsx_params params = {
		.flags = flags | WSX_SETUP_ATTACH,
		.sq_entries = entries,
		.attach_fd = other->fd,
	};
	int err = wsx_queue_init_params(ring, &params);

	ring->quota = __atomic_load_n(&other->quota, __ATOMIC_RELAXED);
	return err;
}

void wsx_queue_exit(struct wsx_ring *ring)
{
	/* This fails in a forked child, which has neither the work nor the mapping. */
	if (!command(ring, WSX_IOC_SHUTDOWN, NULL) && ring->indices)
		munmap(ring->indices, ring->params.map_size);
	close(ring->fd);
	*ring = (struct wsx_ring){ .fd = -1 };
}

int wsx_run(struct wsx_ring *ring, const struct wsx_sqe *sqes, struct wsx_cqe *cqes,
	    unsigned int count)
{
	struct wsx_run run = { .sqes = (uintptr_t)sqes, .cqes = (uintptr_t)cqes, .count = count };

	follow_quota(ring);
	return command(ring, WSX_IOC_RUN, &run);
}

static int enter(struct wsx_ring *ring, unsigned int wait_nr, const struct timespec *timeout)
{
	struct wsx_enter enter = { .wait_nr = wait_nr };

	if (timeout) {
		if (timeout->tv_sec < 0 || timeout->tv_nsec < 0 || timeout->tv_nsec >= NS_PER_SEC)
			return -EINVAL;
		enter.flags = WSX_ENTER_TIMEOUT;
		enter.timeout_ns = UINT64_MAX;
		if ((uint64_t)timeout->tv_sec < UINT64_MAX / NS_PER_SEC)
			enter.timeout_ns = (uint64_t)timeout->tv_sec * NS_PER_SEC + timeout->tv_nsec;
	}
	follow_quota(ring);
	return command(ring, WSX_IOC_ENTER, &enter);
}

static bool is_polling(const struct wsx_ring *ring)
{
	return ring->params.flags & WSX_SETUP_POLLED &&
	       !(__atomic_load_n(&ring->indices->sq_flags, __ATOMIC_RELAXED) & WSX_SQ_NEED_ENTER);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * (uint64_t)NS_PER_SEC + now.tv_nsec;
}

/* As enter(), which it calls only if no worker is polling or the results are slow to come. */
static int spin_or_enter(struct wsx_ring *ring, unsigned int wait_nr, const struct timespec *timeout)
{
	uint64_t until = 0;

	for (unsigned int looks = 1; is_polling(ring); looks++) {
		if (wsx_cq_ready(ring) >= wait_nr)
			return 0;
		if (looks % 1024)
			continue;
		if (!until)
			until = now_ns() + (timeout && !timeout->tv_sec && timeout->tv_nsec < SPIN_NS ?
					    timeout->tv_nsec : SPIN_NS);
		else if (now_ns() >= until)
			break;
	}
	return enter(ring, wait_nr, timeout);
}

int wsx_submit_and_wait_timeout(struct wsx_ring *ring, unsigned int wait_nr,
				const struct timespec *timeout)
{
	int shown, ret;

	if (!ring->indices)
		return -ENXIO;
	shown = ring->sq_tail - ring->indices->sq_tail;
	__atomic_store_n(&ring->indices->sq_tail, ring->sq_tail, __ATOMIC_RELEASE);
	if (!(ring->params.flags & WSX_SETUP_POLLED))
		return enter(ring, wait_nr, timeout);

	/* The polling worker sees the tail, or we see that it has stopped. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	ret = spin_or_enter(ring, wait_nr, timeout);
	return ret >= 0 || (shown && (ret == -ETIME || ret == -EINTR)) ? shown : ret;
}

int wsx_submit_and_wait(struct wsx_ring *ring, unsigned int wait_nr)
{
	return wsx_submit_and_wait_timeout(ring, wait_nr, NULL);
}

int wsx_submit(struct wsx_ring *ring)
{
	return wsx_submit_and_wait(ring, 0);
}

int wsx_peek_cqe(struct wsx_ring *ring, struct wsx_cqe **cqe)
{
	*cqe = NULL;
	if (!ring->indices)
		return -ENXIO;
	/* A polling worker that found the completion ring full has left entries behind. */
	if (!wsx_cq_ready(ring) && ring->params.flags & WSX_SETUP_POLLED && !is_polling(ring) &&
	    __atomic_load_n(&ring->indices->sq_head, __ATOMIC_RELAXED) !=
	    __atomic_load_n(&ring->indices->sq_tail, __ATOMIC_RELAXED))
		enter(ring, 0, NULL);
	if (!wsx_cq_ready(ring))
		return -EAGAIN;
	*cqe = wsx_cq_at(ring, 0);
	return 0;
}

int wsx_wait_cqe_timeout(struct wsx_ring *ring, struct wsx_cqe **cqe,
			 const struct timespec *timeout)
{
	int ret;

	while ((ret = wsx_peek_cqe(ring, cqe)) == -EAGAIN) {
		ret = spin_or_enter(ring, 1, timeout);
		if (ret < 0)
			break;
	}
	return ret;
}

int wsx_wait_cqe(struct wsx_ring *ring, struct wsx_cqe **cqe)
{
	return wsx_wait_cqe_timeout(ring, cqe, NULL);
}

int wsx_register_buffers(struct wsx_ring *ring, const struct iovec *iovecs, unsigned int count)
{
	struct wsx_buffer buffers[WSX_MAX_BUFFERS];
	struct wsx_register reg = { .buffers = (uintptr_t)buffers, .count = count };

	if (count > WSX_MAX_BUFFERS)
		return -E2BIG;
	for (unsigned int i = 0; i < count; i++) {
		buffers[i].addr = (uintptr_t)iovecs[i].iov_base;
		buffers[i].len = iovecs[i].iov_len;
	}
	return command(ring, WSX_IOC_REGISTER_BUFFERS, &reg);
}

int wsx_unregister_buffers(struct wsx_ring *ring)
{
	return command(ring, WSX_IOC_UNREGISTER_BUFFERS, NULL);
}

int wsx_register_files(struct wsx_ring *ring, const int *fds, unsigned int count)
{
	return command(ring, WSX_IOC_REGISTER_FILES,
		       &(struct wsx_files){ .fds = (uintptr_t)fds, .count = count });
}

int wsx_unregister_files(struct wsx_ring *ring)
{
	return command(ring, WSX_IOC_UNREGISTER_FILES, NULL);
}

int wsx_set_eventfd(struct wsx_ring *ring, int fd)
{
	return set(ring, WSX_IOC_SET_EVENTFD, fd);
}

int wsx_probe(struct wsx_ring *ring, struct wsx_opcodes *opcodes)
{
	return command(ring, WSX_IOC_PROBE, opcodes);
}

int wsx_restrict(struct wsx_ring *ring, const struct wsx_opcodes *opcodes)
{
	return command(ring, WSX_IOC_RESTRICT, (void *)opcodes);
}

int wsx_get_stats(struct wsx_ring *ring, struct wsx_counters *counters, unsigned int count,
		  uint64_t *bytes)
{
	struct wsx_stats stats = {
		.counters = (uintptr_t)counters,
		.count = count,
		.size = sizeof(*counters),
	};
	int err = command(ring, WSX_IOC_STATS, &stats);

	if (err)
		return err;
	if (bytes)
		*bytes = stats.bytes;
	return stats.count;
}

int wsx_get_gauges(struct wsx_ring *ring, struct wsx_gauges *gauges, unsigned int count)
{
	struct wsx_stats stats = { (uintptr_t)gauges, count, sizeof(*gauges), 0 };

	return command(ring, WSX_IOC_GAUGES, &stats) ?: (int)stats.count;
}
