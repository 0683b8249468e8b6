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

/* Moves a state from the stack to the entry. */
static int wsx_hash_keep(struct wsx_entry *entry, struct shash_desc *from)
{
	size_t size = ALIGN(sizeof(*from) + crypto_shash_descsize(from->tfm), sizeof(u64));
	int err = wsx_alloc_state(entry, size + crypto_shash_statesize(from->tfm));
	struct shash_desc *desc = entry->state;

	if (err)
		return err;
	desc->tfm = from->tfm;
	return crypto_shash_export(from, entry->state + size) ?:
	       crypto_shash_import(desc, entry->state + size);
}

static int wsx_hash_update(struct wsx_entry *entry, const void *data, size_t len)
{
	return crypto_shash_update(entry->state, data, len);
}

static s64 wsx_hash_on(struct wsx_entry *entry)
{
	s64 hashed = wsx_read_input(entry, wsx_hash_update);
	struct shash_desc *desc = entry->state;
	u8 digest[HASH_MAX_DIGESTSIZE];

	if (hashed < 0 || entry->sqe.flags & WSX_SQE_MORE)
		return hashed;
	return crypto_shash_final(desc, digest) ?:
	       wsx_write_output(entry, digest, crypto_shash_digestsize(desc->tfm)) ?: hashed;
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
	SHASH_DESC_ON_STACK(first, shash);
	s64 res;

	if (entry->state)
		return wsx_hash_on(entry);
	/* Most inputs take one run, and so need no allocation. */
	first->tfm = shash;
	entry->state = first;
	res = crypto_shash_init(first) ?: wsx_hash_on(entry);
	entry->state = NULL;
	if (res == WSX_AGAIN || (res >= 0 && entry->sqe.flags & WSX_SQE_MORE))
		return wsx_hash_keep(entry, first) ?: res;
	return res;
}
EXPORT_SYMBOL_GPL(wsx_run_shash);

s64 wsx_sha256_run(struct wsx_entry *entry)
{
	return wsx_run_shash(entry, wsx_sha256);
}
