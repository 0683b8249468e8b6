// SPDX-License-Identifier: GPL-2.0-only
/* graph.fanin and graph.blocks: 4 KiB blocks of a cached file on ext4, which is registered. */

#include <err.h>
#include <liburing.h>
#include <libwsx.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "bench.h"

#define BLOCK		4096
#define BLOCKS		16384
#define MAX_BATCH	256
#define MAX_THREADS	256
#define PEER_BATCH	16

static int fd;
static uint64_t expected_sum;
static uint64_t blocks[MAX_BATCH][BLOCK / sizeof(uint64_t)];

static void make_file(void)
{
	unsigned int seed = 1;

	if (fd)
		return;
	fd = open(directory, O_TMPFILE | O_RDWR, 0600);
	if (fd < 0)
		err(1, "%s", directory);
	for (int i = 0; i < BLOCKS + MAX_BATCH; i++) {
		blocks[0][i % (BLOCK / sizeof(uint64_t))] = rand_r(&seed);
		expected_sum += i < BLOCKS ? XXH64(blocks[0], BLOCK, 0) : 0;
		if (write(fd, blocks[0], BLOCK) != BLOCK)
			err(1, "%s", directory);
	}
	fsync(fd);
}

/* Each block once, in no order. */
static uint64_t offset_of(unsigned int nth)
{
	return (uint64_t)(nth * 6151 % BLOCKS) * BLOCK;
}

static void open_wsx(struct wsx_ring *ring)
{
	if (wsx_queue_init(2 * MAX_BATCH, ring, 0) || wsx_register_files(ring, &fd, 1))
		errx(1, "wsx is not available");
}

static void open_io_uring(struct io_uring *ring)
{
	if (io_uring_queue_init(MAX_BATCH, ring, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN) ||
	    io_uring_register_files(ring, &fd, 1))
		errx(1, "io_uring is not available");
}

/* Each returns the sum of @count results. */
static long long wsx_round(struct wsx_ring *ring, unsigned int count)
{
	long long sum = 0;

	if (wsx_submit_and_wait(ring, count) != (int)count)
		errx(1, "wsx_submit_and_wait() fell short");
	/* The teardown of an io_uring interrupts the thread that used it. */
	while (wsx_cq_ready(ring) < count)
		wsx_submit_and_wait(ring, count);
	for (unsigned int i = 0; i < count; i++)
		sum += wsx_cq_at(ring, i)->res;
	wsx_cq_advance(ring, count);
	return sum;
}

static long long io_uring_round(struct io_uring *ring, unsigned int count)
{
	struct io_uring_cqe *cqe;
	long long sum = 0;

	if (io_uring_submit_and_wait(ring, count) != (int)count)
		errx(1, "io_uring_submit_and_wait() fell short");
	for (; count-- && !io_uring_wait_cqe(ring, &cqe); io_uring_cqe_seen(ring, cqe))
		sum += cqe->res;
	return sum;
}

/* Past the blocks that graph.blocks reads. */
static uint64_t write_offset(unsigned int nth)
{
	return (uint64_t)(BLOCKS + nth) * BLOCK;
}

static long long wsx_fan_in(struct wsx_ring *ring, unsigned int writes)
{
	struct wsx_sqe *sqe;

	for (unsigned int i = 0; i < writes; i++) {
		sqe = wsx_get_sqe(ring);
		wsx_prep_write(sqe, 0, blocks[i], BLOCK, write_offset(i));
		wsx_sqe_set_registered_files(sqe);
		sqe->id = 1 + i;
	}
	sqe = wsx_get_sqe(ring);
	wsx_prep_nop(sqe);
	wsx_sqe_after(sqe, 1, writes);
	return wsx_round(ring, writes + 1);
}

static long long io_uring_fan_in(struct io_uring *ring, unsigned int writes)
{
	long long sum;

	for (unsigned int i = 0; i < writes; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(ring);

		io_uring_prep_write(sqe, 0, blocks[i], BLOCK, write_offset(i));
		sqe->flags |= IOSQE_FIXED_FILE;
	}
	sum = io_uring_round(ring, writes);
	io_uring_prep_nop(io_uring_get_sqe(ring));
	return sum + io_uring_round(ring, 1);
}

double run_fan_in(const struct row *row, const char *contestant)
{
	bool is_wsx = !strcmp(contestant, "wsx");
	struct io_uring uring;
	struct wsx_ring ring;
	double start = 0;

	make_file();
	if (is_wsx)
		open_wsx(&ring);
	else
		open_io_uring(&uring);
	/* The first round starts the workers. */
	for (unsigned int done = 0; done <= row->count; done += row->batch) {
		if ((is_wsx ? wsx_fan_in(&ring, row->batch) : io_uring_fan_in(&uring, row->batch)) !=
		    row->batch * BLOCK)
			errx(1, "%s: a write fell short", contestant);
		start = start ?: now_ns();
	}
	start = now_ns() - start;
	if (is_wsx)
		wsx_queue_exit(&ring);
	else
		io_uring_queue_exit(&uring);
	return start / row->count;
}

static uint64_t wsx_blocks(const struct row *row)
{
	uint64_t digests[MAX_BATCH], sum = 0;
	struct wsx_ring ring;

	open_wsx(&ring);
	for (unsigned int first = 0; first < BLOCKS; first += row->batch) {
		for (unsigned int i = 0; i < row->batch; i++) {
			struct wsx_sqe *sqe = wsx_get_sqe(&ring);

			wsx_prep_hash_file(sqe, WSX_OP_XXH64, 0, offset_of(first + i), BLOCK, &digests[i]);
			wsx_sqe_set_registered_files(sqe);
		}
		wsx_round(&ring, row->batch);
		for (unsigned int i = 0; i < row->batch; i++)
			sum += le64toh(digests[i]);
	}
	wsx_queue_exit(&ring);
	return sum;
}

static unsigned int next_block;
static uint64_t pool_sum;

/* A thread of the pool, which takes a few blocks at a time. */
static void *pool_blocks(void *use_io_uring)
{
	static _Thread_local char data[PEER_BATCH][BLOCK];
	struct io_uring ring;
	unsigned int first;
	uint64_t sum = 0;

	if (use_io_uring)
		open_io_uring(&ring);
	while ((first = __atomic_fetch_add(&next_block, PEER_BATCH, __ATOMIC_RELAXED)) < BLOCKS) {
		for (int i = 0; i < PEER_BATCH; i++) {
			struct io_uring_sqe *sqe = use_io_uring ? io_uring_get_sqe(&ring) : NULL;

			if (sqe) {
				io_uring_prep_read(sqe, 0, data[i], BLOCK, offset_of(first + i));
				sqe->flags |= IOSQE_FIXED_FILE;
			} else if (pread(fd, data[0], BLOCK, offset_of(first + i)) == BLOCK) {
				sum += XXH64(data[0], BLOCK, 0);
			}
		}
		if (!use_io_uring)
			continue;
		io_uring_round(&ring, PEER_BATCH);
		for (int i = 0; i < PEER_BATCH; i++)
			sum += XXH64(data[i], BLOCK, 0);
	}
	if (use_io_uring)
		io_uring_queue_exit(&ring);
	__atomic_fetch_add(&pool_sum, sum, __ATOMIC_RELAXED);
	return NULL;
}

static uint64_t peer_blocks(bool use_io_uring)
{
	int count = sysconf(_SC_NPROCESSORS_ONLN);
	pthread_t threads[MAX_THREADS];

	next_block = 0;
	pool_sum = 0;
	for (int i = 0; i < count; i++) {
		if (i == MAX_THREADS || pthread_create(&threads[i], NULL, pool_blocks, use_io_uring ? &fd : NULL))
			errx(1, "cannot start a thread");
	}
	while (count--)
		pthread_join(threads[count], NULL);
	return pool_sum;
}

double run_blocks(const struct row *row, const char *contestant)
{
	double start;

	make_file();
	start = now_ns();
	if ((strcmp(contestant, "wsx") ? peer_blocks(strcmp(contestant, "pread")) : wsx_blocks(row)) !=
	    expected_sum)
		errx(1, "%s gave wrong checksums", contestant);
	return (now_ns() - start) / BLOCKS;
}
