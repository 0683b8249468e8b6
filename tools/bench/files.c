// SPDX-License-Identifier: GPL-2.0-only
/* graph.fanin and graph.blocks: 4 KiB blocks of a cached file, which is registered. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench.h"
#include "libraries.h"
#include "rings.h"

#define BLOCK		4096
#define BLOCKS		16384
#define MAX_BATCH	256
#define MAX_THREADS	256
#define PEER_BATCH	16

static int fd;
static uint64_t expected_sum;
static uint64_t blocks[MAX_BATCH][BLOCK / sizeof(uint64_t)];

/* Returns what this machine lacks, or NULL. */
static const char *make_file(void)
{
	const char *missing = have_io_uring() ? load_library(WSX_OP_XXH64) : "io_uring";
	unsigned int seed = 1;

	if (fd || missing)
		return missing;
	fd = open("blocks", O_CREAT | O_RDWR, 0600);
	if (fd < 0)
		die("cannot write the scratch files: %s", strerror(errno));
	for (int i = 0; i < BLOCKS + MAX_BATCH; i++) {
		blocks[0][i % (BLOCK / sizeof(uint64_t))] = rand_r(&seed);
		expected_sum += i < BLOCKS ? xxh64(blocks[0], BLOCK, 0) : 0;
		if (write(fd, blocks[0], BLOCK) != BLOCK)
			die("cannot write the scratch files: %s", strerror(errno));
	}
	fsync(fd);
	return NULL;
}

/* Each block once, in no order. */
static uint64_t offset_of(unsigned int nth)
{
	return (uint64_t)(nth * 6151 % BLOCKS) * BLOCK;
}

static void wsx_on_file(struct wsx_ring *ring)
{
	open_wsx(ring, 2 * MAX_BATCH, 0);
	if (wsx_register_files(ring, &fd, 1))
		die("wsx cannot use the scratch directory's filesystem");
}

static void io_uring_on_file(struct io_uring *ring)
{
	open_io_uring(ring, MAX_BATCH);
	if (io_uring_register_files(ring, &fd, 1))
		die("io_uring cannot register a file");
}

/* Each returns the sum of @count results. */
static long long wsx_total(struct wsx_ring *ring, unsigned int count)
{
	long long sum = 0;

	wsx_round(ring, count);
	for (unsigned int i = 0; i < count; i++)
		sum += wsx_cq_at(ring, i)->res;
	wsx_cq_advance(ring, count);
	return sum;
}

static long long io_uring_total(struct io_uring *ring, unsigned int count)
{
	struct io_uring_cqe *cqe;
	long long sum = 0;
	unsigned int head;

	io_uring_round(ring, count);
	io_uring_for_each_cqe(ring, head, cqe)
		sum += cqe->res;
	io_uring_cq_advance(ring, count);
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
	return wsx_total(ring, writes + 1);
}

static long long io_uring_fan_in(struct io_uring *ring, unsigned int writes)
{
	long long sum;

	for (unsigned int i = 0; i < writes; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(ring);

		io_uring_prep_write(sqe, 0, blocks[i], BLOCK, write_offset(i));
		sqe->flags |= IOSQE_FIXED_FILE;
	}
	sum = io_uring_total(ring, writes);
	io_uring_prep_nop(io_uring_get_sqe(ring));
	return sum + io_uring_total(ring, 1);
}

double run_fan_in(const struct row *row, const char *contestant)
{
	bool is_wsx = !strcmp(contestant, "wsx");
	struct io_uring uring;
	struct wsx_ring ring;
	double took;

	if (make_file())
		return lacking("%s", make_file());
	if (is_wsx)
		wsx_on_file(&ring);
	else
		io_uring_on_file(&uring);
	/* The first round starts the workers. */
	for (unsigned int done = 0; done <= row->count; done += row->batch) {
		double began = begin_call();

		if ((is_wsx ? wsx_fan_in(&ring, row->batch) : io_uring_fan_in(&uring, row->batch)) !=
		    row->batch * BLOCK)
			die("%s: a write fell short", contestant);
		end_call(began);
		if (!done)
			start_watch();
	}
	took = stop_watch();
	if (is_wsx)
		wsx_queue_exit(&ring);
	else
		io_uring_queue_exit(&uring);
	return took / row->count;
}

static uint64_t wsx_blocks(const struct row *row)
{
	uint64_t digests[MAX_BATCH], sum = 0;
	struct wsx_ring ring;

	wsx_on_file(&ring);
	for (unsigned int first = 0; first < BLOCKS; first += row->batch) {
		for (unsigned int i = 0; i < row->batch; i++) {
			struct wsx_sqe *sqe = wsx_get_sqe(&ring);

			wsx_prep_hash_file(sqe, WSX_OP_XXH64, 0, offset_of(first + i), BLOCK, &digests[i]);
			wsx_sqe_set_registered_files(sqe);
		}
		wsx_total(&ring, row->batch);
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
		io_uring_on_file(&ring);
	while ((first = __atomic_fetch_add(&next_block, PEER_BATCH, __ATOMIC_RELAXED)) < BLOCKS) {
		for (int i = 0; i < PEER_BATCH; i++) {
			struct io_uring_sqe *sqe = use_io_uring ? io_uring_get_sqe(&ring) : NULL;

			if (sqe) {
				io_uring_prep_read(sqe, 0, data[i], BLOCK, offset_of(first + i));
				sqe->flags |= IOSQE_FIXED_FILE;
			} else if (pread(fd, data[0], BLOCK, offset_of(first + i)) == BLOCK) {
				sum += xxh64(data[0], BLOCK, 0);
			}
		}
		if (!use_io_uring)
			continue;
		io_uring_total(&ring, PEER_BATCH);
		for (int i = 0; i < PEER_BATCH; i++)
			sum += xxh64(data[i], BLOCK, 0);
	}
	if (use_io_uring)
		io_uring_queue_exit(&ring);
	__atomic_fetch_add(&pool_sum, sum, __ATOMIC_RELAXED);
	return NULL;
}

static uint64_t peer_blocks(bool use_io_uring)
{
	int count = MIN(count_cpus(), MAX_THREADS);
	pthread_t threads[MAX_THREADS];

	next_block = 0;
	pool_sum = 0;
	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, pool_blocks, use_io_uring ? &fd : NULL))
			die("cannot start a thread");
	}
	while (count--)
		pthread_join(threads[count], NULL);
	return pool_sum;
}

double run_blocks(const struct row *row, const char *contestant)
{
	if (make_file() || !have_opcode(WSX_OP_XXH64))
		return lacking("%s", make_file() ?: "the codecs: sudo modprobe wsx_codecs");
	start_watch();
	if ((strcmp(contestant, "wsx") ? peer_blocks(strcmp(contestant, "pread")) : wsx_blocks(row)) !=
	    expected_sum)
		die("%s gave wrong checksums", contestant);
	return stop_watch() / BLOCKS;
}
