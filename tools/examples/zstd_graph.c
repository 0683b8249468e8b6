// SPDX-License-Identifier: MIT
/* Compresses a small file to a new one by a graph: no data passes through this program. */
#include <err.h>
#include <fcntl.h>
#include <libwsx.h>
#include <sys/stat.h>

#define BLOCK		(256 * 1024)
#define MAX_BLOCKS	64

enum { FRAME = 1, WRITE };

static void prep_block(struct wsx_sqe *frame, struct wsx_sqe *write, int in, int out, off_t offset)
{
	wsx_prep_compress(frame, WSX_OP_ZSTD, 0, NULL, 0, NULL, 0);
	wsx_set_file(&frame->in, in, offset, BLOCK);
	wsx_sqe_set_output_kernel(frame, WSX_COMPRESS_BOUND(BLOCK));
	frame->id = FRAME;

	wsx_prep_write(write, out, NULL, 0, 0);
	wsx_sqe_after(write, FRAME, 2);		/* this frame, and the last write */
	wsx_sqe_set_input_kernel(write, 1);
	write->out.start_from = 2;
	write->id = WRITE;
}

int main(int argc, char **argv)
{
	struct wsx_sqe sqes[1 + 2 * MAX_BLOCKS];
	struct wsx_cqe cqes[1 + 2 * MAX_BLOCKS];
	struct wsx_ring ring;
	int in, out, ret, count = 1;
	struct stat source;

	if (argc != 3)
		errx(1, "usage: zstd_graph IN OUT");
	in = open(argv[1], O_RDONLY);
	if (in < 0 || fstat(in, &source))
		err(1, "%s", argv[1]);
	if (!source.st_size || source.st_size > MAX_BLOCKS * BLOCK)
		errx(1, "%s: must have 1 to %d bytes", argv[1], MAX_BLOCKS * BLOCK);
	ret = wsx_queue_init(0, &ring, 0);
	if (ret < 0)
		errx(1, "/dev/wsx: %s", strerror(-ret));
	out = open(argv[2], O_WRONLY | O_CREAT | O_EXCL, source.st_mode & 0666);
	if (out < 0)
		err(1, "%s", argv[2]);

	/* Stands for a write that ended at offset 0. */
	wsx_prep_nop(&sqes[0]);
	sqes[0].id = WRITE;
	for (off_t offset = 0; offset < source.st_size; offset += BLOCK, count += 2)
		prep_block(&sqes[count], &sqes[count + 1], in, out, offset);
	ret = wsx_run(&ring, sqes, cqes, count);
	for (int i = 0; i < count && ret >= 0; i++)
		ret = cqes[i].res;
	if (ret < 0)
		errx(1, "compressing: %s", strerror(-ret));
	wsx_queue_exit(&ring);
}
