// SPDX-License-Identifier: GPL-2.0-only
/*
 * The graph of wsx compress. Each block of the input becomes a frame:
 *
 *   compress 0    compress 1    compress 2       read in place, into kernel buffers
 *       |             |             |
 *    write 0 ----> write 1 ----> write 2 ----> fsync
 *
 * A write starts where the last one ended. Only a few frames are submitted
 * ahead, which bounds the memory. An input or output that workers may not
 * touch is read or written here instead.
 */

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "compress.h"
#include "device.h"
#include "progress.h"
#include "text.h"

/* Frames of this size cost zstd's default level about 1% over one frame. */
#define ZSTD_BLOCK	(8 << 20)
#define LZ4_BLOCK	(1 << 20)
/* Of RAM, well within a user's quota. */
#define MEMORY_SHARE	32

/* Consecutive, so that a write can wait for both. Each frame takes them over. */
enum { ID_FRAME = 1, ID_WRITE };

struct step {
	bool done, writes;
	int64_t res;
};

struct frame {
	struct step compress, write;
	char *input, *output;	/* NULL where the workers do it */
};

static struct {
	struct wsx_ring *ring;
	const struct compression *job;
	struct stat source;
	size_t block;
	off_t size;		/* of an input that the workers read, or -1 */
	bool workers_write;
	uint64_t submitted, retired;
	unsigned int window;
	struct frame frames[MAX_FRAMES];
} run;

static _Noreturn void fail(bool writing, int err)
{
	if (err == ENOMEM)
		die("out of kernel memory: raise memory.max, or wsx's user_memory_percent");
	die("%s: %s", quote(writing ? run.job->output.name : run.job->name), strerror(err));
}

static unsigned int choose_window(void)
{
	uint64_t ram = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	/* The frame, and the compressor's tables. */
	uint64_t cost = run.block * (run.job->level > 7 ? 6 : 2);
	int cpus = MAX_FRAMES, quota = wsx_cpu_quota(0);
	cpu_set_t set;

	if (!sched_getaffinity(0, sizeof(set), &set))
		cpus = CPU_COUNT(&set);
	if (quota > 0)
		cpus = MIN(cpus, quota);
	return MAX(MIN(ram / MEMORY_SHARE / cost, (uint64_t)MIN(cpus + 2, MAX_FRAMES)), 2);
}

static bool workers_take(const struct wsx_sqe *sqe)
{
	struct wsx_cqe cqe;

	return !device_check(wsx_run(run.ring, sqe, &cqe, 1)) && cqe.res >= 0;
}

/* Tries both files with entries of no length. The write also stands for "ends at 0". */
static void choose_ways(void)
{
	unsigned char digest[WSX_SHA256_SIZE];
	struct wsx_sqe sqe;

	wsx_prep_sha256_file(&sqe, run.job->fd, 0, 0, digest);
	run.size = run.job->fd != STDIN_FILENO && workers_take(&sqe) ?
		   lseek(run.job->fd, 0, SEEK_END) : -1;
	wsx_prep_write(&sqe, run.job->output.fd, "", 0, 0);
	sqe.id = ID_WRITE;
	run.workers_write = run.job->output.is_new && workers_take(&sqe);
}

static size_t read_block(char *data)
{
	size_t len = 0;
	ssize_t got = 1;

	for (; got && len < run.block; len += got) {
		got = TEMP_FAILURE_RETRY(read(run.job->fd, data + len, run.block - len));
		if (got < 0)
			fail(false, errno);
	}
	return len;
}

static void write_all(const char *data, size_t len)
{
	for (ssize_t put; len; len -= put, data += put) {
		put = TEMP_FAILURE_RETRY(write(run.job->output.fd, data, len));
		if (put <= 0)
			fail(true, put ? errno : ENOSPC);
	}
}

static void track(struct wsx_sqe *sqe, struct step *step, bool writes)
{
	*step = (struct step){ .writes = writes };
	wsx_sqe_set_data(sqe, step);
}

/* Returns whether more input follows. Even an empty input gets a frame. */
static bool submit_frame(struct frame *frame)
{
	uint64_t offset = run.submitted * run.block;
	size_t len, room;
	struct wsx_sqe *sqe;

	if (run.size < 0 && !frame->input)
		frame->input = must(malloc(run.block));
	if (!run.workers_write && !frame->output)
		frame->output = must(malloc(WSX_COMPRESS_BOUND(run.block)));
	len = frame->input ? read_block(frame->input) : MIN(run.size - offset, run.block);
	if (!len && run.submitted)
		return false;
	room = WSX_COMPRESS_BOUND(len);

	sqe = wsx_get_sqe(run.ring);
	wsx_prep_compress(sqe, run.job->opcode, run.job->level, frame->input, len, frame->output, room);
	if (!frame->input)
		wsx_set_file(&sqe->in, run.job->fd, offset, len);
	track(sqe, &frame->compress, false);
	frame->write.done = true;
	if (run.workers_write) {
		sqe->id = ID_FRAME;
		wsx_sqe_set_output_kernel(sqe, room);

		sqe = wsx_get_sqe(run.ring);
		wsx_prep_write(sqe, run.job->output.fd, NULL, 0, 0);
		wsx_sqe_after(sqe, ID_FRAME, 2);
		wsx_sqe_set_input_kernel(sqe, 1);
		sqe->out.start_from = 2;
		sqe->id = ID_WRITE;
		track(sqe, &frame->write, true);
	}
	run.submitted++;
	device_enter(run.ring, 0);
	return len == run.block;
}

/* A failure comes before the cancellations that it causes. */
static void await(const struct step *awaited)
{
	struct wsx_cqe *cqe;

	while (!awaited->done) {
		device_enter(run.ring, 1);
		for (; !wsx_peek_cqe(run.ring, &cqe); wsx_cqe_seen(run.ring, cqe)) {
			struct step *step = wsx_cqe_get_data(cqe);

			if (cqe->res < 0)
				fail(step->writes, -cqe->res);
			step->res = cqe->res;
			step->done = true;
		}
		progress_update(run.ring, run.size > 0 ? 100 * run.retired * run.block / run.size : 0,
				run.size > 0 ? "% done, " : NULL);
	}
}

/* Blocks are read in no order, so they would make a file that never was. */
static void check_unchanged(void)
{
	struct stat now;

	if (run.size >= 0 && S_ISREG(run.source.st_mode) && !fstat(run.job->fd, &now) &&
	    (now.st_size != run.size || now.st_mtim.tv_sec != run.source.st_mtim.tv_sec ||
	     now.st_mtim.tv_nsec != run.source.st_mtim.tv_nsec))
		die("%s changed while it was read; to take it as it comes, use 'wsx compress - <FILE'",
		    quote(run.job->name));
}

static void retire_frame(struct frame *frame)
{
	await(&frame->compress);
	await(&frame->write);
	check_unchanged();
	if (frame->output)
		write_all(frame->output, frame->compress.res);
	run.retired++;
}

void write_frames(struct wsx_ring *ring, const struct compression *job)
{
	struct step sync = { .done = true };
	struct wsx_sqe *sqe;

	run.ring = ring;
	run.job = job;
	run.block = job->opcode == WSX_OP_LZ4 ? LZ4_BLOCK : ZSTD_BLOCK;
	run.window = choose_window();
	if (fstat(job->fd, &run.source))
		fail(false, errno);
	choose_ways();

	while (submit_frame(&run.frames[run.submitted % run.window])) {
		if (run.submitted - run.retired == run.window)
			retire_frame(&run.frames[run.retired % run.window]);
	}
	if (run.workers_write) {
		sqe = wsx_get_sqe(ring);
		wsx_prep_fsync(sqe, job->output.fd, 0);
		wsx_sqe_after(sqe, ID_WRITE, 1);
		track(sqe, &sync, true);
	}
	while (run.retired < run.submitted)
		retire_frame(&run.frames[run.retired % run.window]);
	await(&sync);
	/* A pipe or a terminal has nothing to sync. */
	if (!run.workers_write && fsync(job->output.fd) && errno != EINVAL && errno != EROFS)
		fail(true, errno);
}
