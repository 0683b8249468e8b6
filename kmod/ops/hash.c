// SPDX-License-Identifier: GPL-2.0-only
/* Hashes, through the crypto API, which knows the fastest one for this CPU. */

#include <crypto/hash.h>
#include <linux/export.h>

#include "ops/ops.h"

static struct crypto_shash *wsx_sha256;

int __init wsx_hash_init(void)
{
	wsx_sha256 = crypto_alloc_shash("sha256", 0, 0);
	return PTR_ERR_OR_ZERO(wsx_sha256);
}

void wsx_hash_exit(void)
{
	crypto_free_shash(wsx_sha256);
}

static int wsx_hash_begin(struct wsx_entry *entry, struct crypto_shash *shash)
{
	struct shash_desc *desc;
	int err = wsx_alloc_state(entry, sizeof(*desc) + crypto_shash_descsize(shash));

	if (err)
		return err;
	desc = entry->state;
	desc->tfm = shash;
	return crypto_shash_init(desc);
}

static int wsx_hash_update(struct wsx_entry *entry, const void *data, size_t len)
{
	return crypto_shash_update(entry->state, data, len);
}

/**
 * wsx_run_shash - be the whole of a hash operation, which may stream and split
 * @entry: the entry
 * @shash: the hash
 *
 * Context: From &wsx_op.run; may sleep.
 * Return: What that should return.
 */
s64 wsx_run_shash(struct wsx_entry *entry, struct crypto_shash *shash)
{
	int err = entry->state ? 0 : wsx_hash_begin(entry, shash);
	s64 hashed = err ?: wsx_read_input(entry, wsx_hash_update);
	u8 digest[HASH_MAX_DIGESTSIZE];

	if (hashed < 0 || entry->sqe.flags & WSX_SQE_MORE)
		return hashed;
	return crypto_shash_final(entry->state, digest) ?:
	       wsx_write_output(entry, digest, crypto_shash_digestsize(shash)) ?: hashed;
}
EXPORT_SYMBOL_GPL(wsx_run_shash);

s64 wsx_sha256_run(struct wsx_entry *entry)
{
	return wsx_run_shash(entry, wsx_sha256);
}
