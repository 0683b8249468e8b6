// SPDX-License-Identifier: GPL-2.0-only
/* Registered buffers: the owner's memory, pinned and counted against RLIMIT_MEMLOCK. */

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

/* The count is the user's, as for io_uring, so that more processes get no more memory. */
static int wsx_charge(struct wsx_pinned *pinned)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	struct user_struct *user = current_user();
	long locked = atomic_long_read(&user->locked_vm);

	if (capable(CAP_IPC_LOCK))
		return 0;
	do {
		if (locked + pinned->nr_pages > limit)
			return -ENOMEM;
	} while (!atomic_long_try_cmpxchg(&user->locked_vm, &locked, locked + pinned->nr_pages));
	pinned->payer = get_uid(user);
	return 0;
}

static void wsx_unpin(struct wsx_pinned *pinned, unsigned int nr_pages)
{
	unpin_user_pages_dirty_lock(pinned->pages, nr_pages, true);
	kvfree(pinned->pages);
	if (pinned->payer) {
		atomic_long_sub(pinned->nr_pages, &pinned->payer->locked_vm);
		free_uid(pinned->payer);
	}
}

static int wsx_pin(struct wsx_pinned *pinned, const struct wsx_buffer __user *from)
{
	struct wsx_buffer buffer;
	int ret;

	if (copy_from_user(&buffer, from, sizeof(buffer)))
		return -EFAULT;
	if (!buffer.len)
		return -EINVAL;
	if (buffer.len > WSX_MAX_BUFFER_LEN)
		return -E2BIG;
	if (buffer.addr > ULONG_MAX - buffer.len)
		return -EFAULT;
	pinned->addr = buffer.addr;
	pinned->len = buffer.len;
	pinned->nr_pages = PFN_UP(offset_in_page(buffer.addr) + buffer.len);

	ret = wsx_charge(pinned);
	if (ret)
		return ret;
	pinned->pages = kvmalloc_array(pinned->nr_pages, sizeof(struct page *), GFP_KERNEL_ACCOUNT);
	ret = -ENOMEM;
	if (pinned->pages)
		ret = pin_user_pages_fast(buffer.addr & PAGE_MASK, pinned->nr_pages,
					  FOLL_WRITE | FOLL_LONGTERM, pinned->pages);
	if (ret == pinned->nr_pages)
		return 0;
	wsx_unpin(pinned, max(ret, 0));
	return ret < 0 ? ret : -EFAULT;
}

static void wsx_unpin_all(struct wsx_pinned *table, unsigned int count)
{
	while (count--) {
		wsx_unpin(&table[count], table[count].nr_pages);
		cond_resched();
	}
	kvfree(table);
}

/* No request is in flight. */
void wsx_buffers_free(struct wsx_ring *ring)
{
	wsx_unpin_all(ring->pinned, ring->nr_pinned);
	ring->pinned = NULL;
	ring->nr_pinned = 0;
}

static int wsx_pin_all(struct wsx_ring *ring, const struct wsx_buffer __user *from, u32 count)
{
	struct wsx_pinned *table = kvcalloc(count, sizeof(*table), GFP_KERNEL_ACCOUNT);
	unsigned int i;
	int err;

	if (!table)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		err = fatal_signal_pending(current) ? -EINTR : wsx_pin(&table[i], &from[i]);
		if (err) {
			wsx_unpin_all(table, i);
			return err;
		}
		cond_resched();
	}
	ring->pinned = table;
	ring->nr_pinned = count;
	return 0;
}

int wsx_buffers_register(struct wsx_ring *ring, const struct wsx_register *reg)
{
	int err;

	if (!reg->count || reg->reserved)
		return -EINVAL;
	if (reg->count > WSX_MAX_BUFFERS)
		return -E2BIG;
	err = wsx_ring_lock(ring);
	if (err)
		return err;
	err = ring->pinned ? -EEXIST : wsx_pin_all(ring, u64_to_user_ptr(reg->buffers), reg->count);
	mutex_unlock(&ring->submit_lock);
	return err;
}

int wsx_buffers_unregister(struct wsx_ring *ring)
{
	int err = wsx_ring_lock(ring);

	if (err)
		return err;
	spin_lock(&ring->lock);
	if (!ring->pinned)
		err = -ENOENT;
	else if (ring->in_flight)
		err = -EBUSY;
	spin_unlock(&ring->lock);
	if (!err)
		wsx_buffers_free(ring);
	mutex_unlock(&ring->submit_lock);
	return err;
}
