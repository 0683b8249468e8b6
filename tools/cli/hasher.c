// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feeds files to the workers. A descriptor is needed only until its entry is
 * accepted, so a handful serve any number of files. What the workers may not
 * read is read here and submitted as a stream of buffers.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "algorithm.h"
#include "device.h"
#include "hasher.h"
#include "progress.h"
#include "text.h"

#define MAX_IN_FLIGHT	1024
/* How far the workers may run ahead of one slow file. */
#define MAX_UNREPORTED	65536
#define PIECES		4
#define PIECE_SIZE	(256 * 1024)

void hasher_init(struct hasher *hasher, void (*report)(const struct job *))
{
	*hasher = (struct hasher){ .report = report, .end = &hasher->oldest };
	progress_start();
	device_open(&hasher->ring, HASHER_BATCH, MAX_IN_FLIGHT);
	if (algorithm->opcode != WSX_OP_SHA256)
		device_need_codec(&hasher->ring, algorithm->opcode);
}

void hasher_exit(struct hasher *hasher)
{
	wsx_queue_exit(&hasher->ring);
	free(hasher->piece_memory);
}

static void reap(struct hasher *hasher)
{
	unsigned int ready = wsx_cq_ready(&hasher->ring);

	for (unsigned int i = 0; i < ready; i++) {
		const struct wsx_cqe *cqe = wsx_cq_at(&hasher->ring, i);
		struct outcome *outcome = wsx_cqe_get_data(cqe);

		outcome->error = cqe->res < 0 ? -cqe->res : 0;
		outcome->done = true;
	}
	wsx_cq_advance(&hasher->ring, ready);
	hasher->in_flight -= ready;
}

static void report(struct hasher *hasher)
{
	struct job *job;

	/* A job that still has its descriptor may yet be read here. */
	while ((job = hasher->oldest) && job->outcome.done && job->fd < 0) {
		progress_clear();
		hasher->report(job);
		hasher->hashed += !job->outcome.error;
		hasher->unreported--;
		hasher->oldest = job->next;
		free(job);
	}
	if (!hasher->oldest)
		hasher->end = &hasher->oldest;
	progress_update(&hasher->ring, hasher->hashed, " done, ");
}

/* Submits what is prepared, and waits a short while for @wait_nr results. */
static void enter(struct hasher *hasher, unsigned int wait_nr)
{
	int ret = device_enter(&hasher->ring, wait_nr);

	if (ret > 0)
		hasher->in_flight += ret;
	reap(hasher);
	report(hasher);
	if (ret == -ETIME)
		flush_output();
}

static void await(struct hasher *hasher, const struct outcome *outcome)
{
	while (!outcome->done)
		enter(hasher, 1);
}

static void submit_piece(struct hasher *hasher, const char *data, size_t len, void *digest,
			 struct outcome *outcome)
{
	struct wsx_sqe *sqe = wsx_get_sqe(&hasher->ring);

	wsx_prep_hash(sqe, algorithm->opcode, data, len, digest);
	wsx_sqe_set_stream(sqe, 1);
	wsx_sqe_set_data(sqe, outcome);
	*outcome = (struct outcome){};
	enter(hasher, 0);
}

/* Reads into the next piece while a worker hashes the last. */
static void stream(struct hasher *hasher, struct job *job)
{
	struct outcome pieces[PIECES];
	unsigned int i;
	int error = 0;

	hasher->piece_memory = hasher->piece_memory ?: must(malloc(PIECES * PIECE_SIZE));
	for (i = 0; i < PIECES; i++)
		pieces[i] = (struct outcome){ .done = true };

	for (i = 0; !error; i = (i + 1) % PIECES) {
		char *data = hasher->piece_memory + i * PIECE_SIZE;
		ssize_t len;

		await(hasher, &pieces[i]);
		error = pieces[i].error;
		len = error ? 0 : TEMP_FAILURE_RETRY(read(job->fd, data, PIECE_SIZE));
		if (len < 0)
			error = errno;
		if (len <= 0)
			break;
		submit_piece(hasher, data, len, NULL, &pieces[i]);
	}
	/* Pieces finish in order, so after this one none is in flight. */
	submit_piece(hasher, NULL, 0, job->digest, &job->outcome);
	await(hasher, &job->outcome);
	if (error)
		job->outcome.error = error;
}

/* Leaves the submission ring empty, and room in flight for a batch or a stream. */
static void submit_batch(struct hasher *hasher)
{
	unsigned int first = 0;

	enter(hasher, 0);
	while (hasher->in_flight > MAX_IN_FLIGHT - HASHER_BATCH)
		enter(hasher, MAX_IN_FLIGHT / 2);

	for (unsigned int i = 0; i < hasher->batched; i++) {
		struct job *job = hasher->batch[i];

		/* A refusal is there as soon as the entry has been submitted. */
		if (job->outcome.error == EOPNOTSUPP || job->outcome.error == ENOTCONN)
			stream(hasher, job);
		if (i + 1 < hasher->batched && hasher->batch[i + 1]->fd == job->fd + 1)
			continue;
		close_range(hasher->batch[first]->fd, job->fd, 0);
		while (first <= i)
			hasher->batch[first++]->fd = -1;
	}
	hasher->batched = 0;
}

static void wait_until_unreported(struct hasher *hasher, unsigned int most)
{
	submit_batch(hasher);
	report(hasher);
	while (hasher->unreported > most)
		enter(hasher, (hasher->in_flight + 1) / 2);
}

void hasher_finish(struct hasher *hasher)
{
	wait_until_unreported(hasher, 0);
	progress_clear();
	flush_output();
}

int hasher_open(struct hasher *hasher, int dir, const char *path, int flags)
{
	int fd = openat(dir, path, flags | O_RDONLY | O_NOCTTY);

	if (fd >= 0)
		return fd;
	if (errno != EMFILE || !hasher->batched)
		return -errno;
	submit_batch(hasher);
	return hasher_open(hasher, dir, path, flags);
}

static struct job *add_job(struct hasher *hasher, const char *name, int fd,
			   const unsigned char *expected)
{
	size_t size = strlen(name) + 1;
	struct job *job = must(malloc(sizeof(*job) + size));

	if (hasher->unreported >= MAX_UNREPORTED)
		wait_until_unreported(hasher, MAX_UNREPORTED / 2);
	job->outcome = (struct outcome){ .done = fd < 0, .error = fd < 0 ? -fd : 0 };
	job->next = NULL;
	job->fd = fd;
	memcpy(job->name, name, size);
	if (expected)
		memcpy(job->expected, expected, sizeof(job->expected));
	*hasher->end = job;
	hasher->end = &job->next;
	hasher->unreported++;
	return job;
}

static void add_to_batch(struct hasher *hasher, struct job *job)
{
	struct wsx_sqe *sqe;

	if (job->fd < 0)
		return;
	sqe = wsx_get_sqe(&hasher->ring);
	wsx_prep_hash_file(sqe, algorithm->opcode, job->fd, 0, WSX_TO_EOF, job->digest);
	wsx_sqe_set_data(sqe, &job->outcome);
	hasher->batch[hasher->batched++] = job;
	if (hasher->batched == HASHER_BATCH)
		submit_batch(hasher);
}

void hasher_add_fd(struct hasher *hasher, const char *name, int fd)
{
	add_to_batch(hasher, add_job(hasher, name, fd, NULL));
}

static int open_name(struct hasher *hasher, const char *name)
{
	int fd;

	/* Such a name must not find one of the batch's descriptors. */
	if (!strncmp(name, "/dev/", 5) || !strncmp(name, "/proc/", 6))
		submit_batch(hasher);
	if (strcmp(name, "-"))
		return hasher_open(hasher, AT_FDCWD, name, 0);

	/* If it was closed, the device has taken its number. */
	if (hasher->ring.fd == STDIN_FILENO)
		return -EBADF;
	submit_batch(hasher);
	fd = dup(STDIN_FILENO);
	return fd < 0 ? -errno : fd;
}

void hasher_add_name(struct hasher *hasher, const char *name, const unsigned char *expected)
{
	int fd = open_name(hasher, name);
	struct job *job = add_job(hasher, name, fd, expected);
	struct stat st;

	if (fd < 0 || (strcmp(name, "-") && !fstat(fd, &st) &&
		       (S_ISREG(st.st_mode) || S_ISBLK(st.st_mode)))) {
		add_to_batch(hasher, job);
		return;
	}
	/* At once: a pipe's writer may be waiting to move on to the next name. */
	submit_batch(hasher);
	flush_output();
	stream(hasher, job);
	close(job->fd);
	job->fd = -1;
}
