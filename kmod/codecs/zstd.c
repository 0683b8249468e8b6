// SPDX-License-Identifier: GPL-2.0-only
/*
 * One zstd frame, with a checksum. The stream copies the input to its window
 * before it looks at it, so input that changes meanwhile cannot spoil the frame.
 */

#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/zstd.h>

#include "codecs/codecs.h"

#define WSX_ZSTD_DEFAULT_LEVEL 3

struct wsx_zstd {
	zstd_cstream *stream;
	zstd_out_buffer output;			/* empty */
	u8 workspace[] __aligned(sizeof(u64));	/* and then the output's bytes */
};

static int wsx_zstd_begin(struct wsx_entry *entry)
{
	/* To zstd a length of 0 is unknown, and needs the largest tables. */
	zstd_parameters params = zstd_get_params(entry->sqe.arg ?: WSX_ZSTD_DEFAULT_LEVEL,
						 clamp_t(u64, entry->sqe.in.len, 1, U32_MAX));
	size_t size = zstd_cstream_workspace_bound(&params.cParams);
	size_t block = min_t(u64, entry->sqe.in.len, ZSTD_BLOCKSIZE_MAX);
	/* Room for a whole block lets zstd compress straight into it. */
	size_t room = zstd_compress_bound(block) + SZ_1K;
	struct wsx_zstd *zstd;

	if (wsx_alloc_state(entry, struct_size(zstd, workspace, size + room)))
		return -ENOMEM;
	zstd = entry->state;
	zstd->output = (zstd_out_buffer){ .dst = zstd->workspace + size, .size = room };
	params.fParams.checksumFlag = 1;
	zstd->stream = zstd_init_cstream(&params, 0, zstd->workspace, size);
	return zstd->stream ? 0 : -EINVAL;
}

/* Compresses all of @input, or with NULL ends the frame. */
static int wsx_zstd_pump(struct wsx_entry *entry, zstd_in_buffer *input)
{
	struct wsx_zstd *zstd = entry->state;
	zstd_out_buffer output;
	size_t left;
	int err;

	do {
		output = zstd->output;
		left = input ? zstd_compress_stream(zstd->stream, &output, input) :
			       zstd_end_stream(zstd->stream, &output);
		err = zstd_is_error(left) ? -EIO : wsx_write_output(entry, output.dst, output.pos);
		cond_resched();
	} while (!err && (input ? input->pos < input->size : left));
	return err;
}

static int wsx_zstd_consume(struct wsx_entry *entry, const void *data, size_t len)
{
	return wsx_zstd_pump(entry, &(zstd_in_buffer){ .src = data, .size = len });
}

s64 wsx_zstd_run(struct wsx_entry *entry)
{
	s64 res = (entry->state ? 0 : wsx_zstd_begin(entry)) ?:
		  wsx_read_input(entry, wsx_zstd_consume);

	return res < 0 ? res : wsx_zstd_pump(entry, NULL) ?: (s64)wsx_output_len(entry);
}
