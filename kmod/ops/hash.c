// SPDX-License-Identifier: GPL-2.0-only
/* Hashes, through the crypto API, which knows the fastest one for this CPU. */

#include <crypto/hash.h>
#include <linux/slab.h>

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

void *wsx_sha256_begin(void)
{
	struct shash_desc *desc;
	int err;

	desc = kmalloc(sizeof(*desc) + crypto_shash_descsize(wsx_sha256), GFP_KERNEL_ACCOUNT);
	if (!desc)
		return ERR_PTR(-ENOMEM);
	desc->tfm = wsx_sha256;
	err = crypto_shash_init(desc);
	if (!err)
		return desc;
	kfree(desc);
	return ERR_PTR(err);
}

static int wsx_hash_update(struct wsx_request *req, const void *data, size_t len)
{
	return crypto_shash_update(req->state, data, len);
}

s64 wsx_sha256_run(struct wsx_request *req)
{
	s64 hashed = wsx_read_input(req, wsx_hash_update);
	u8 digest[WSX_SHA256_SIZE];
	int err;

	if (hashed < 0 || req->sqe.flags & WSX_SQE_MORE)
		return hashed;
	err = crypto_shash_final(req->state, digest);
	if (!err)
		err = wsx_write_output(req, digest, sizeof(digest));
	return err ?: hashed;
}
