// SPDX-License-Identifier: GPL-2.0-only
/*
 * The submission and completion rings in shared memory.
 *
 * Each side publishes its index with release order and reads the other's with
 * acquire order. The kernel works from private copies of its own two indices,
 * and checks the program's two before each use.
 */

#include <linux/anon_inodes.h>
#include <linux/eventfd.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring/ring.h"

void wsx_mapped_free(struct wsx_mapped *mapped)
{
	if (mapped->indices)
		vunmap(mapped->indices);
	while (mapped->nr_pages)
		put_page(mapped->pages[--mapped->nr_pages]);
	kvfree(mapped->pages);
	wsx_free(mapped->requests);
	mapped->indices = NULL;
	mapped->pages = NULL;
	mapped->requests = NULL;
}

/* Page by page, since vmalloc_user() would not charge the memory cgroup. */
static void *wsx_alloc_shared(struct wsx_mapped *mapped, unsigned int nr_pages)
{
	struct page *page;

	mapped->pages = kvmalloc_array(nr_pages, sizeof(page), GFP_KERNEL_ACCOUNT);
	if (!mapped->pages)
		return NULL;
	while (mapped->nr_pages < nr_pages) {
		page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
		if (!page)
			return NULL;
		mapped->pages[mapped->nr_pages++] = page;
	}
	return vmap(mapped->pages, nr_pages, VM_MAP, PAGE_KERNEL);
}

/* Sizes the rings by @params, if it asks for any, and writes their layout back. */
int wsx_mapped_alloc(struct wsx_ring *ring, struct wsx_params *params)
{
	u32 sq_entries = params->sq_entries, cq_entries = params->cq_entries, i;
	struct wsx_mapped *mapped = &ring->mapped;
	void *shared = NULL;

	if (sq_entries > WSX_MAX_ENTRIES || cq_entries > WSX_MAX_CQ_ENTRIES)
		return -E2BIG;
	if (cq_entries && (!sq_entries || cq_entries < sq_entries))
		return -EINVAL;
	if (!sq_entries)
		return 0;
	sq_entries = roundup_pow_of_two(sq_entries);
	cq_entries = cq_entries ? roundup_pow_of_two(cq_entries) : 2 * sq_entries;

	params->sq_entries = sq_entries;
	params->cq_entries = cq_entries;
	params->sq_offset = sizeof(struct wsx_indices);
	params->cq_offset = ALIGN(params->sq_offset + sq_entries * sizeof(struct wsx_sqe), 128);
	params->map_size = PAGE_ALIGN(params->cq_offset + cq_entries * sizeof(struct wsx_cqe));

	mapped->requests = wsx_alloc(ring->user, array_size(cq_entries, sizeof(*mapped->requests)));
	if (mapped->requests)
		shared = wsx_alloc_shared(mapped, PFN_DOWN(params->map_size));
	mapped->indices = shared;
	if (!shared) {
		wsx_mapped_free(mapped);
		return -ENOMEM;
	}
	mapped->sqes = shared + params->sq_offset;
	mapped->cqes = shared + params->cq_offset;
	mapped->sq_entries = sq_entries;
	mapped->cq_entries = cq_entries;
	mapped->indices->sq_flags = params->flags & WSX_SETUP_POLLED ? WSX_SQ_NEED_ENTER : 0;
	mapped->spare = NULL;
	for (i = cq_entries; i--; mapped->spare = &mapped->requests[i].task)
		mapped->requests[i].task.next = mapped->spare;
	return 0;
}

static const struct file_operations wsx_mapping_fops = { .owner = THIS_MODULE };

/*
 * The workers keep the owner's mappings alive, so a mapping that held the
 * ring's file would be a cycle. It gets a file of its own, and holds the pages.
 */
int wsx_mapped_mmap(struct wsx_mapped *mapped, struct vm_area_struct *vma)
{
	struct file *stand_in;
	int err;

	if (!mapped->indices)
		return -ENXIO;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff || vma_pages(vma) != mapped->nr_pages)
		return -EINVAL;
	stand_in = anon_inode_getfile("[wsx]", &wsx_mapping_fops, NULL, O_RDWR);
	if (IS_ERR(stand_in))
		return PTR_ERR(stand_in);

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND);
	err = vm_map_pages(vma, mapped->pages, mapped->nr_pages);
	if (!err)
		vma_set_file(vma, stand_in);
	fput(stand_in);
	return err;
}

static u32 wsx_cq_head(struct wsx_mapped *mapped)
{
	/* Pairs with the program's release: it has read the slots before the head. */
	return smp_load_acquire(&mapped->indices->cq_head);
}

/* Shows the program the @count results that wsx_mapped_post() has written. */
void wsx_mapped_publish(struct wsx_ring *ring, u32 count)
{
	struct wsx_mapped *mapped = &ring->mapped;

	lockdep_assert_held(&ring->lock);
	/* Pairs with the program's acquire. */
	smp_store_release(&mapped->indices->cq_tail, mapped->posted.count + count);
	wsx_tally_add(&mapped->posted, count);
	/* wsx_mapped_poll() takes the lock after its caller has joined the queue. */
	if (waitqueue_active(&ring->poll_wait))
		wake_up_poll(&ring->poll_wait, EPOLLIN | EPOLLRDNORM);
	if (mapped->eventfd)
		eventfd_signal(mapped->eventfd);
}

/* @fd is -1 for none. The caller holds submit_lock, or is the teardown. */
int wsx_mapped_set_eventfd(struct wsx_ring *ring, int fd)
{
	struct eventfd_ctx *eventfd = fd == -1 ? NULL : eventfd_ctx_fdget(fd);

	if (IS_ERR(eventfd))
		return PTR_ERR(eventfd);
	spin_lock(&ring->lock);
	swap(ring->mapped.eventfd, eventfd);
	spin_unlock(&ring->lock);
	if (eventfd)
		eventfd_ctx_put(eventfd);
	return 0;
}

/* There is one for each free completion slot. */
static struct wsx_request *wsx_spare_request(struct wsx_ring *ring)
{
	struct wsx_mapped *mapped = &ring->mapped;
	struct wsx_task *task;

	if (!mapped->spare) {
		spin_lock(&ring->lock);
		swap(mapped->spare, mapped->returned);
		spin_unlock(&ring->lock);
	}
	task = mapped->spare;
	mapped->spare = task->next;
	return container_of(task, struct wsx_request, task);
}

/* Returns a list of requests. From then on only these copies may be read. */
static struct wsx_request *wsx_copy_entries(struct wsx_ring *ring, unsigned int count)
{
	struct wsx_mapped *mapped = &ring->mapped;
	u32 head = mapped->sq_head, mask = mapped->sq_entries - 1;
	const struct wsx_sqe *sqes = mapped->sqes;
	struct wsx_request *req;
	struct wsx_list list;

	for (wsx_list_init(&list); count--; wsx_list_add(&list, req)) {
		req = wsx_spare_request(ring);
		req->entry.sqe = sqes[head++ & mask];
	}
	/* The polling task reads it without the lock. */
	WRITE_ONCE(mapped->sq_head, head);
	barrier();
	return list.first;
}

/* The program sees a result just before it is counted, so a no takes the lock. */
static bool wsx_has_posted(struct wsx_ring *ring, u32 count)
{
	bool posted = wsx_tally_reached(&ring->mapped.posted, count);

	if (unlikely(!posted)) {
		spin_lock(&ring->lock);
		posted = wsx_tally_reached(&ring->mapped.posted, count);
		spin_unlock(&ring->lock);
	}
	return posted;
}

/* How many entries are ready and have a completion slot to reserve. */
static int wsx_admissible(struct wsx_ring *ring)
{
	struct wsx_mapped *mapped = &ring->mapped;
	u32 ready, reserved;

	/* Pairs with the program's release: it has written the entries before the tail. */
	ready = smp_load_acquire(&mapped->indices->sq_tail) - mapped->sq_head;
	reserved = mapped->sq_head - wsx_cq_head(mapped);

	if (ready > mapped->sq_entries || reserved > mapped->cq_entries ||
	    !wsx_has_posted(ring, mapped->sq_head - reserved))
		return -ERANGE;
	return ready ? min(ready, mapped->cq_entries - reserved) ?: -EBUSY : 0;
}

/* Returns how many entries it accepted. @own is as in &struct wsx_submission. */
int wsx_mapped_submit(struct wsx_ring *ring, bool will_wait, u32 target, struct wsx_task **own)
{
	struct wsx_mapped *mapped = &ring->mapped;
	int count = wsx_admissible(ring), left, err;
	struct wsx_submission sub;

	if (count <= 0)
		return count;
	err = wsx_submit_begin(&sub, ring, count, will_wait);
	if (err)
		return err;
	sub.own = own;

	for (left = count; left > 0; left -= WSX_SPAWN_EVERY_BRISK)
		wsx_submit(&sub, wsx_copy_entries(ring, min(left, WSX_SPAWN_EVERY_BRISK)), NULL);
	/* Pairs with the program's acquire, before it reuses the slots. */
	smp_store_release(&mapped->indices->sq_head, mapped->sq_head);
	wsx_submit_end(&sub, &mapped->posted, target);
	return count;
}

/* Returns the number of entries accepted; if there were none, the wait's error. */
int wsx_mapped_enter(struct wsx_ring *ring, const struct wsx_enter *enter)
{
	bool timed = enter->flags & WSX_ENTER_TIMEOUT;
	struct wsx_mapped *mapped = &ring->mapped;
	ktime_t deadline = KTIME_MAX;
	int accepted, err;
	u32 target;

	if (!mapped->indices)
		return -ENXIO;
	if (enter->flags & ~WSX_ENTER_TIMEOUT || (!timed && enter->timeout_ns) ||
	    enter->wait_nr > mapped->cq_entries)
		return -EINVAL;
	if (timed)
		deadline = ktime_add_safe(ktime_get(), min_t(u64, enter->timeout_ns, KTIME_MAX));
	target = wsx_cq_head(mapped) + enter->wait_nr;

	err = wsx_ring_lock(ring);
	if (err)
		return err;
	accepted = ring->polled ? wsx_polled_enter(ring, enter->wait_nr, target) :
				  wsx_mapped_submit(ring, enter->wait_nr, target, NULL);
	mutex_unlock(&ring->submit_lock);

	/* With every slot reserved, waiting is just what will make room. */
	if (accepted == -EBUSY && enter->wait_nr)
		accepted = 0;
	if (accepted < 0 || !enter->wait_nr)
		return accepted;
	err = wsx_tally_wait(ring, &mapped->posted, target, deadline);
	/* A restart would begin the timeout again. */
	if (err == -ERESTARTSYS && timed)
		err = -EINTR;
	return accepted ?: err;
}

__poll_t wsx_mapped_poll(struct wsx_ring *ring)
{
	struct wsx_mapped *mapped = &ring->mapped;
	__poll_t events = 0;

	spin_lock(&ring->lock);
	if (mapped->indices && mapped->posted.count != wsx_cq_head(mapped))
		events |= EPOLLIN | EPOLLRDNORM;
	if (ring->closing)
		events |= EPOLLHUP;
	spin_unlock(&ring->lock);
	return events;
}
