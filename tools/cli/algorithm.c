// SPDX-License-Identifier: GPL-2.0-only
/* The checksums that wsx sum knows. */

#include <strings.h>
#include <wsx.h>

#include "algorithm.h"
#include "text.h"

static const struct algorithm algorithms[] = {
	{ "SHA256", WSX_OP_SHA256, WSX_SHA256_SIZE, false },
	{ "CRC32C", WSX_OP_CRC32C, WSX_CRC32C_SIZE, true },
	{ "XXH64", WSX_OP_XXH64, WSX_XXH64_SIZE, true },
	{}
};

const struct algorithm *algorithm = algorithms;

void algorithm_choose(const char *name)
{
	for (algorithm = algorithms; algorithm->tag; algorithm++) {
		if (!strcasecmp(name, algorithm->tag))
			return;
	}
	die("%s is not an algorithm: choose sha256, crc32c or xxh64", quote(name));
}
