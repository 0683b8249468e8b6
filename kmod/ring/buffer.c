// SPDX-License-Identifier: GPL-2.0-only
/* Registered buffers: the owner's memory, pinned and counted against RLIMIT_MEMLOCK. */

#include <linux/bvec.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "ring/ring.h"

/*
 * @pages may be negative. The count is the user's, as for io_uring, so that more
 * processes get no more memory.
 */
static int wsx_charge(struct wsx_ring *ring, long pages)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	atomic_long_t *locked = &ring->owner.cred->user->locked_vm;
	long old = atomic_long_read(locked);

	do {
		if (pages > 0 && old + pages > limit)
			return -ENOMEM;
	} while (!atomic_long_try_cmpxchg(locked, &old, old + pages));
	ring->charged_pages += pages;
	return 0;
}

/* One pinned page holds its whole folio. @seen has the large ones that are paid for. */
static long wsx_pages_held(const struct wsx_pinned *pinned, struct xarray *seen)
{
	struct folio *folio;
	unsigned int i;
	long held = 0;
	int err;

	for (i = 0; i < pinned->nr_pages; i++) {
		folio = page_folio(pinned->pages[i]);
		err = 0;
		if (folio_test_large(folio))
			err = xa_insert(seen, folio_pfn(folio), xa_mk_value(0), GFP_KERNEL_ACCOUNT);
		if (!err)
			held += folio_nr_pages(folio);
		else if (err != -EBUSY)
			return err;
	}
	return held;
}

/* @seen is NULL if the caller is exempt from the limit. Leaves cleaning up to the caller. */
static int wsx_pin(struct wsx_ring *ring, const struct wsx_buffer *buffer, struct xarray *seen)
{
	struct wsx_pinned *pinned = &ring->pinned[ring->nr_pinned++];
	long nr_pages, ret;

	if (!buffer->len)
		return -EINVAL;
	if (buffer->len > WSX_MAX_BUFFER_LEN)
		return -E2BIG;
	if (buffer->addr > ULONG_MAX - buffer->len)
		return -EFAULT;
	pinned->addr = buffer->addr;
	pinned->len = buffer->len;
	nr_pages = PFN_UP(offset_in_page(buffer->addr) + buffer->len);
	if (seen && wsx_charge(ring, nr_pages))
		return -ENOMEM;

	pinned->pages = wsx_alloc(ring->user, array_size(nr_pages, sizeof(struct page *)));
	pinned->bvecs = wsx_alloc(ring->user, array_size(nr_pages, sizeof(struct bio_vec)));
	if (!pinned->pages || !pinned->bvecs)
		return -ENOMEM;
	ret = pin_user_pages_fast(buffer->addr & PAGE_MASK, nr_pages, FOLL_WRITE | FOLL_LONGTERM,
				  pinned->pages);
	pinned->nr_pages = max(ret, 0);
	if (ret != nr_pages)
		return ret < 0 ? ret : -EFAULT;
	while (ret--)
		bvec_set_page(&pinned->bvecs[ret], pinned->pages[ret], PAGE_SIZE, 0);
	if (!seen)
		return 0;
	ret = wsx_pages_held(pinned, seen);
	return ret < 0 ? ret : wsx_charge(ring, ret - nr_pages);
}

/* No request that uses them is in flight. */
void wsx_buffers_free(struct wsx_ring *ring)
{
	struct wsx_pinned *pinned;

	while (ring->nr_pinned) {
		pinned = &ring->pinned[--ring->nr_pinned];
		unpin_user_pages_dirty_lock(pinned->pages, pinned->nr_pages, true);
		wsx_free(pinned->pages);
		wsx_free(pinned->bvecs);
		cond_resched();
	}
	kvfree(ring->pinned);
	ring->pinned = NULL;
	wsx_charge(ring, -ring->charged_pages);
}

static int wsx_pin_all(struct wsx_ring *ring, const struct wsx_buffer __user *from, u32 count)
{
	bool exempt = ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK);
	struct wsx_buffer buffer;
	struct xarray seen;
	int err = 0;

	ring->pinned = kvcalloc(count, sizeof(*ring->pinned), GFP_KERNEL_ACCOUNT);
	if (!ring->pinned)
		return -ENOMEM;
	xa_init(&seen);
	while (count-- && !err) {
		if (fatal_signal_pending(current))
			err = -EINTR;
		else if (copy_from_user(&buffer, from++, sizeof(buffer)))
			err = -EFAULT;
		else
			err = wsx_pin(ring, &buffer, exempt ? NULL : &seen);
		cond_resched();
	}
	xa_destroy(&seen);
	if (err)
		wsx_buffers_free(ring);
	return err;
}

int wsx_buffers_register(struct wsx_ring *ring, const struct wsx_register *reg)
{
	if (!reg->count || reg->reserved)
		return -EINVAL;
	if (reg->count > WSX_MAX_BUFFERS)
		return -E2BIG;
	if (ring->pinned)
		return -EEXIST;
	return wsx_pin_all(ring, u64_to_user_ptr(reg->buffers), reg->count);
}

int wsx_buffers_unregister(struct wsx_ring *ring)
{
	int err = ring->pinned ? wsx_ring_check_idle(ring) : -ENOENT;

	if (!err)
		wsx_buffers_free(ring);
	return err;
}
