// SPDX-License-Identifier: GPL-2.0-only
/* Values that are wrong, or nearly so. */

#include <wsx.h>

#include "random.h"

__thread uint64_t random_state;

/* Mostly at a limit of the ABI or of a type, or next to one. */
uint64_t odd_number(void)
{
	if (one_in(4))
		return one_in(2) ? random64() : below(300);
	return ONE_OF(0, 1, WSX_MAX_ZSTD_LEVEL, WSX_OP_PRIVATE, WSX_MAX_STREAMS, WSX_MAX_BUFFERS,
		      4096, WSX_MAX_AFTER, WSX_MAX_ID, WSX_MAX_KERNEL_LEN, WSX_MAX_BUFFER_LEN,
		      1ULL << 31, 1ULL << 32, WSX_MAX_SPIN_NS, 1ULL << 63, -4096ULL) + below(3) - 1;
}

static uint64_t spoilt(uint64_t value, unsigned int bits)
{
	switch (below(4)) {
	case 0:
		return value ^ 1ULL << below(bits);
	case 1:
		return value + below(9) - 4;
	default:
		return odd_number();
	}
}

#define SPOIL(type, at) (*(volatile type *)(at) = spoilt(*(volatile type *)(at), 8 * sizeof(type)))

void spoil(void *object, struct field field)
{
	void *at = (char *)object + field.offset;

	if (field.size == 1)
		SPOIL(uint8_t, at);
	else if (field.size == 2)
		SPOIL(uint16_t, at);
	else if (field.size == 4)
		SPOIL(uint32_t, at);
	else
		SPOIL(uint64_t, at);
}

void fill_randomly(void *bytes, size_t len)
{
	for (unsigned char *byte = bytes; len--; byte++)
		*byte = random64();
}
