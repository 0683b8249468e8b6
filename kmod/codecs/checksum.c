// SPDX-License-Identifier: GPL-2.0-only
/* CRC-32C and XXH64. */

#include <crypto/hash.h>
#include <linux/xxhash.h>

#include "codecs/codecs.h"

static struct crypto_shash *wsx_crc32c;

int __init wsx_checksums_init(void)
{
	wsx_crc32c = crypto_alloc_shash("crc32c", 0, 0);
	return PTR_ERR_OR_ZERO(wsx_crc32c);
}

void wsx_checksums_exit(void)
{
	crypto_free_shash(wsx_crc32c);
}

s64 wsx_crc32c_run(struct wsx_entry *entry)
{
	return wsx_run_shash(entry, wsx_crc32c);
}

static int wsx_xxh64_update(struct wsx_entry *entry, const void *data, size_t len)
{
	return xxh64_update(entry->state, data, len);
}

/* From the library, since fewer kernels have it as a shash. */
s64 wsx_xxh64_run(struct wsx_entry *entry)
{
	bool first = !entry->state, more = entry->sqe.flags & WSX_SQE_MORE;
	struct xxh64_state state;
	__le64 digest;
	s64 hashed;

	/* Most inputs take one run, and so need no allocation. */
	if (first) {
		entry->state = &state;
		xxh64_reset(&state, 0);
	}
	hashed = wsx_read_input(entry, wsx_xxh64_update);
	if (hashed >= 0 && !more) {
		digest = cpu_to_le64(xxh64_digest(entry->state));
		hashed = wsx_write_output(entry, &digest, sizeof(digest)) ?: hashed;
	}
	if (!first)
		return hashed;
	entry->state = NULL;
	if (hashed == WSX_AGAIN || (more && hashed >= 0)) {
		if (wsx_alloc_state(entry, sizeof(state)))
			return -ENOMEM;
		memcpy(entry->state, &state, sizeof(state));
	}
	return hashed;
}
