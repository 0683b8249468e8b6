// SPDX-License-Identifier: GPL-2.0-only
/* wsx_codecs.ko: the operations that depend on other modules. */

#include <linux/module.h>

#include "codecs/codecs.h"

#define WSX_CODEC .owner = THIS_MODULE, .in = WSX_MEMORY | WSX_STORAGE, .out = WSX_MEMORY
#define WSX_CHECKSUM_FLAGS (WSX_OP_STREAMS | WSX_OP_SPLITS | WSX_OP_BRIEF)

static const struct wsx_op wsx_codecs[] = {
	{ WSX_CODEC, .opcode = WSX_OP_CRC32C, .run = wsx_crc32c_run, .out_len = WSX_CRC32C_SIZE,
	  .flags = WSX_CHECKSUM_FLAGS },
	{ WSX_CODEC, .opcode = WSX_OP_XXH64, .run = wsx_xxh64_run, .out_len = WSX_XXH64_SIZE,
	  .flags = WSX_CHECKSUM_FLAGS },
	{ WSX_CODEC, .opcode = WSX_OP_ZSTD, .run = wsx_zstd_run, .max_arg = WSX_MAX_ZSTD_LEVEL },
	{ WSX_CODEC, .opcode = WSX_OP_LZ4, .run = wsx_lz4_run },
};

static int __init wsx_codecs_init(void)
{
	int err = wsx_checksums_init();

	if (err)
		return err;
	err = wsx_ops_register(wsx_codecs, ARRAY_SIZE(wsx_codecs));
	if (err)
		wsx_checksums_exit();
	return err;
}
module_init(wsx_codecs_init);

static void __exit wsx_codecs_exit(void)
{
	wsx_ops_unregister(wsx_codecs, ARRAY_SIZE(wsx_codecs));
	wsx_checksums_exit();
}
module_exit(wsx_codecs_exit);

MODULE_DESCRIPTION("Checksums and compression for wsx");
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: crc32c");
