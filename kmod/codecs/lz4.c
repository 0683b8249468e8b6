// SPDX-License-Identifier: GPL-2.0-only
/*
 * LZ4 frames; the kernel has only the block format. Input is copied first, since
 * it may change meanwhile.
 *
 * Each block gets a frame, so that its checksum is the frame's: newer kernels
 * cannot stream XXH32. Checksums on blocks alone will not do, since lz4 1.9.4
 * silently stops after the first such frame.
 */

#include <asm/byteorder.h>
#include <linux/errno.h>
#include <linux/lz4.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/xxhash.h>

#include "codecs/codecs.h"

#define WSX_LZ4_BLOCK		SZ_256K
#define WSX_LZ4_MAGIC		0x184d2204
#define WSX_LZ4_FLAGS		0x64	/* version 1, independent blocks, a checksum */
#define WSX_LZ4_BLOCK_CODE	0x50	/* blocks of up to 256 KiB */
#define WSX_LZ4_STORED		BIT(31)	/* in a block's length */

struct wsx_lz4 {
	u64 workspace[LZ4_MEM_COMPRESS / sizeof(u64)];
	size_t gathered;
	size_t block;
	u8 input[];	/* a block, and then as much for its output */
};

static int wsx_lz4_put_word(struct wsx_entry *entry, u32 value)
{
	__le32 word = cpu_to_le32(value);

	return wsx_write_output(entry, &word, sizeof(word));
}

static int wsx_lz4_begin(struct wsx_entry *entry)
{
	size_t block = clamp_t(u64, entry->sqe.in.len, 1, WSX_LZ4_BLOCK);
	struct wsx_lz4 *lz4;

	if (wsx_alloc_state(entry, struct_size(lz4, input, 2 * block)))
		return -ENOMEM;
	lz4 = entry->state;
	lz4->gathered = 0;
	lz4->block = block;
	return 0;
}

/* A block that does not shrink is stored. */
static int wsx_lz4_put_block(struct wsx_entry *entry, struct wsx_lz4 *lz4, size_t len)
{
	u8 *output = lz4->input + lz4->block;
	int packed = LZ4_compress_default(lz4->input, output, len, len - 1, lz4->workspace);

	return wsx_lz4_put_word(entry, packed ?: len | WSX_LZ4_STORED) ?:
	       wsx_write_output(entry, packed ? output : lz4->input, packed ?: len);
}

static int wsx_lz4_put_frame(struct wsx_entry *entry, struct wsx_lz4 *lz4)
{
	u8 descriptor[] = { WSX_LZ4_FLAGS, WSX_LZ4_BLOCK_CODE, 0 };
	size_t len = lz4->gathered;

	lz4->gathered = 0;
	descriptor[2] = xxh32(descriptor, 2, 0) >> 8;
	return wsx_lz4_put_word(entry, WSX_LZ4_MAGIC) ?:
	       wsx_write_output(entry, descriptor, sizeof(descriptor)) ?:
	       (len ? wsx_lz4_put_block(entry, lz4, len) : 0) ?:
	       wsx_lz4_put_word(entry, 0) ?: wsx_lz4_put_word(entry, xxh32(lz4->input, len, 0));
}

static int wsx_lz4_consume(struct wsx_entry *entry, const void *data, size_t len)
{
	struct wsx_lz4 *lz4 = entry->state;
	size_t part;
	int err = 0;

	for (; len && !err; len -= part, data += part) {
		part = min_t(size_t, len, lz4->block - lz4->gathered);
		memcpy(lz4->input + lz4->gathered, data, part);
		lz4->gathered += part;
		if (lz4->gathered == lz4->block)
			err = wsx_lz4_put_frame(entry, lz4);
	}
	return err;
}

s64 wsx_lz4_run(struct wsx_entry *entry)
{
	s64 res = (entry->state ? 0 : wsx_lz4_begin(entry)) ?:
		  wsx_read_input(entry, wsx_lz4_consume);
	struct wsx_lz4 *lz4 = entry->state;

	/* Even an empty input gets a frame. */
	if (res == 0 || (res > 0 && lz4->gathered))
		res = wsx_lz4_put_frame(entry, lz4);
	return res < 0 ? res : wsx_output_len(entry);
}
