// SPDX-License-Identifier: GPL-2.0-only

#include <endian.h>
#include <libwsx.h>
#include <stdlib.h>

#include "bench.h"
#include "libraries.h"

#define LZ4F_VERSION 100

/* Not SHA256(), which looks its implementation up on every call. */
static int (*sha256_init)(void *state);
static int (*sha256_update)(void *state, const void *data, size_t len);
static int (*sha256_final)(void *digest, void *state);
static uint32_t (*crc32c)(const void *data, int len, uint32_t start);
uint64_t (*xxh64)(const void *data, size_t len, uint64_t seed);
static void *(*zstd_new)(void);
static ssize_t (*zstd_compress)(void *state, void *out, size_t room, const void *in, size_t len, int level);
static ssize_t (*zstd_decompress)(void *out, size_t room, const void *in, size_t len);
static ssize_t (*lz4_compress)(void *out, size_t room, const void *in, size_t len, const void *options);
static ssize_t (*lz4_new)(void **state, unsigned int version);
static ssize_t (*lz4_free)(void *state);
static ssize_t (*lz4_decompress)(void *state, void *out, size_t *room, const void *in, size_t *len,
				 const void *options);

static const struct function {
	unsigned int opcode;
	const char *library, *name;
	void *pointer;
} functions[] = {
	{ WSX_OP_SHA256, "libcrypto.so.3", "SHA256_Init", &sha256_init },
	{ WSX_OP_SHA256, "libcrypto.so.3", "SHA256_Update", &sha256_update },
	{ WSX_OP_SHA256, "libcrypto.so.3", "SHA256_Final", &sha256_final },
	{ WSX_OP_CRC32C, "libisal.so.2", "crc32_iscsi", &crc32c },
	{ WSX_OP_XXH64, "libxxhash.so.0", "XXH64", &xxh64 },
	{ WSX_OP_ZSTD, "libzstd.so.1", "ZSTD_createCCtx", &zstd_new },
	{ WSX_OP_ZSTD, "libzstd.so.1", "ZSTD_compressCCtx", &zstd_compress },
	{ WSX_OP_ZSTD, "libzstd.so.1", "ZSTD_decompress", &zstd_decompress },
	{ WSX_OP_LZ4, "liblz4.so.1", "LZ4F_compressFrame", &lz4_compress },
	{ WSX_OP_LZ4, "liblz4.so.1", "LZ4F_createDecompressionContext", &lz4_new },
	{ WSX_OP_LZ4, "liblz4.so.1", "LZ4F_freeDecompressionContext", &lz4_free },
	{ WSX_OP_LZ4, "liblz4.so.1", "LZ4F_decompress", &lz4_decompress },
	{}
};

const char *load_library(unsigned int opcode)
{
	for (const struct function *function = functions; function->name; function++) {
		void **pointer = function->pointer;

		if (function->opcode != opcode || *pointer)
			continue;
		*pointer = library_function(function->library, function->name);
		if (!*pointer)
			return function->library;
	}
	return NULL;
}

ssize_t apply_library(unsigned int opcode, const void *in, size_t len, void *out, size_t room)
{
	static _Thread_local void *zstd_state;
	uint64_t state[16];

	switch (opcode) {
	case WSX_OP_SHA256:
		return sha256_init(state) && sha256_update(state, in, len) && sha256_final(out, state) ?
		       WSX_SHA256_SIZE : -1;
	case WSX_OP_CRC32C:
		*(uint32_t *)out = htole32(~crc32c(in, len, ~0U));
		return WSX_CRC32C_SIZE;
	case WSX_OP_XXH64:
		*(uint64_t *)out = htole64(xxh64(in, len, 0));
		return WSX_XXH64_SIZE;
	case WSX_OP_ZSTD:
		zstd_state = zstd_state ?: must(zstd_new());
		return zstd_compress(zstd_state, out, room, in, len, 3);
	default:
		return lz4_compress(out, room, in, len, NULL);
	}
}

static ssize_t decompress_lz4(char *out, size_t room, const char *frames, size_t size)
{
	size_t done = 0, put, taken = 1;
	ssize_t ret;
	void *state;

	if (lz4_new(&state, LZ4F_VERSION) < 0)
		return -1;
	for (ret = 0; size && taken && ret >= 0; frames += taken, size -= taken, done += put) {
		put = room - done;
		taken = size;
		ret = lz4_decompress(state, out + done, &put, frames, &taken, NULL);
	}
	lz4_free(state);
	return ret ? -1 : (ssize_t)done;
}

bool decompresses_to(unsigned int opcode, const char *frames, size_t size, const void *data, size_t len)
{
	char *out = must(malloc(len + 1));
	ssize_t got = (opcode == WSX_OP_ZSTD ? zstd_decompress(out, len + 1, frames, size) :
					       decompress_lz4(out, len + 1, frames, size));
	bool same = got == (ssize_t)len && !memcmp(out, data, len);

	free(out);
	return same;
}
