// SPDX-License-Identifier: MIT

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libwsx.h"

#define NS_PER_SEC 1000000000

static int command(struct wsx_ring *ring, unsigned long cmd, void *arg)
{
	int ret = ioctl(ring->fd, cmd, arg);

	return ret < 0 ? -errno : ret;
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

	return command(ring, WSX_IOC_RUN, &run);
}

struct wsx_sqe *wsx_get_sqe(struct wsx_ring *ring)
{
	uint32_t entries = ring->params.sq_entries;

	if (!entries ||
	    ring->sq_tail - __atomic_load_n(&ring->indices->sq_head, __ATOMIC_ACQUIRE) == entries)
		return NULL;
	return &ring->sqes[ring->sq_tail++ & (entries - 1)];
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
	return command(ring, WSX_IOC_ENTER, &enter);
}

int wsx_submit_and_wait_timeout(struct wsx_ring *ring, unsigned int wait_nr,
				const struct timespec *timeout)
{
	if (!ring->indices)
		return -ENXIO;
	__atomic_store_n(&ring->indices->sq_tail, ring->sq_tail, __ATOMIC_RELEASE);
	return enter(ring, wait_nr, timeout);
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
		ret = enter(ring, 1, timeout);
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
