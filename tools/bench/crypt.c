// SPDX-License-Identifier: GPL-2.0-only
/*
 * wq.crypt and wq.aes*: random reads and writes of 4 KiB, half and half, through
 * dm-crypt on a RAM disk. Each block holds its own number, which reads check.
 * The row's batch is the requests in flight; above 32, several threads share them.
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "rings.h"

#define BLOCK		4096
#define BLOCKS		1024
#define MAX_DEPTH	32
#define MAX_THREADS	4
#define KEY		"000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"

static struct issuer {
	_Alignas(BLOCK) unsigned long data[MAX_DEPTH][BLOCK / sizeof(long)];
	unsigned long expected[MAX_DEPTH];
	double began[MAX_DEPTH];
	unsigned int count, depth, seed;
	bool fills;
	pthread_t thread;
} issuers[MAX_THREADS];

static int fd;

/* Chooses the block, and returns whether to write it. */
static bool prepare(struct issuer *issuer, unsigned int slot, unsigned int nth)
{
	unsigned long block = issuer->fills ? nth : (unsigned int)rand_r(&issuer->seed) % BLOCKS;
	bool writes = issuer->fills || rand_r(&issuer->seed) & 256;

	issuer->expected[slot] = block;
	issuer->data[slot][0] = writes ? block : ~0UL;
	return writes;
}

static void check(struct issuer *issuer, unsigned int slot, ssize_t result)
{
	if (result != BLOCK || issuer->data[slot][0] != issuer->expected[slot])
		die("dm-crypt gave a wrong result");
}

/* Not through io_uring, which would add a worker thread of its own to each request. */
static void *run_one_by_one(void *data)
{
	struct issuer *issuer = data;

	for (unsigned int nth = 0; nth < issuer->count; nth++) {
		bool writes = prepare(issuer, 0, nth);
		off_t offset = issuer->expected[0] * BLOCK;
		double began = begin_call();

		check(issuer, 0, writes ? pwrite(fd, issuer->data[0], BLOCK, offset) :
					  pread(fd, issuer->data[0], BLOCK, offset));
		end_call(began);
	}
	return NULL;
}

static void issue(struct io_uring *ring, struct issuer *issuer, unsigned int slot, unsigned int nth)
{
	int opcode = prepare(issuer, slot, nth) ? IORING_OP_WRITE : IORING_OP_READ;
	struct io_uring_sqe *sqe = io_uring_get_sqe(ring);

	io_uring_prep_rw(opcode, sqe, fd, issuer->data[slot], BLOCK, issuer->expected[slot] * BLOCK);
	sqe->user_data = slot;
	issuer->began[slot] = begin_call();
}

static void *run_issuer(void *data)
{
	struct issuer *issuer = data;
	struct io_uring_cqe *cqe;
	struct io_uring ring;
	unsigned int sent;

	open_io_uring(&ring, MAX_DEPTH);
	for (sent = 0; sent < issuer->depth; sent++)
		issue(&ring, issuer, sent, sent);
	for (unsigned int done = 0; done < issuer->count; ) {
		io_uring_submit_and_wait(&ring, 1);
		for (; !io_uring_peek_cqe(&ring, &cqe); io_uring_cqe_seen(&ring, cqe), done++) {
			unsigned int slot = cqe->user_data;

			check(issuer, slot, cqe->res);
			if (issuer == issuers)
				end_call(issuer->began[slot]);
			if (sent < issuer->count)
				issue(&ring, issuer, slot, sent++);
		}
	}
	io_uring_queue_exit(&ring);
	return NULL;
}

static void run_issuers(unsigned int count, unsigned int in_flight, bool fills)
{
	unsigned int threads = (in_flight + MAX_DEPTH - 1) / MAX_DEPTH;

	for (struct issuer *issuer = issuers; issuer < issuers + threads; issuer++) {
		issuer->count = count / threads;
		issuer->depth = in_flight / threads;
		issuer->seed = issuer - issuers;
		issuer->fills = fills;
		if (pthread_create(&issuer->thread, NULL, in_flight > 1 ? run_issuer : run_one_by_one, issuer))
			die("cannot start a thread");
	}
	while (threads--)
		pthread_join(issuers[threads].thread, NULL);
}

double run_crypt(const struct row *row, const char *contestant)
{
	static const char *filled_for;
	double took;

	/* These replace a driver and overwrite a disk. */
	if (!getenv("WSX_DRIVERS"))
		return lacking("the guest of 'make bench'");
	shell("rmmod dm_crypt && insmod \"%s/dm-crypt.ko\" && dmsetup create --noudevsync bench --table '0 %d crypt %s 0 /dev/ram0 0 %s' && dmsetup mknodes",
	      strcmp(contestant, "wsx") ? "/drivers" : "$WSX_DRIVERS", BLOCKS * BLOCK / 512,
	      strcmp(row->name, "wq.crypt") ? "aes-xts-plain64 " KEY : "cipher_null-ecb -",
	      strcmp(contestant, "no_workqueue") ? "" : "2 no_read_workqueue no_write_workqueue");
	fd = open("/dev/mapper/bench", O_RDWR | O_DIRECT | O_CLOEXEC);
	if (fd < 0)
		die("cannot open /dev/mapper/bench");
	if (filled_for != row->name)
		run_issuers(BLOCKS, MAX_DEPTH, true);
	filled_for = row->name;

	start_machine_watch();
	run_issuers(row->count, row->batch, false);
	took = stop_watch();
	close(fd);
	shell("dmsetup remove --noudevsync --retry bench");
	return took / row->count;
}
