// SPDX-License-Identifier: GPL-2.0-only
/* An entry's input and output: checked and resolved at submission, then read and written. */

#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sizes.h>

#include "ring/ring.h"

/* What a task reads before it lets others run: at most a few milliseconds of hashing. */
#define WSX_CHUNK	SZ_256K
#define WSX_PIN_PAGES	16

static int wsx_check_memory(const struct wsx_operand *operand)
{
	if (operand->index)
		return -EINVAL;
	if (operand->start > ULONG_MAX || operand->len > LONG_MAX ||
	    !access_ok(u64_to_user_ptr(operand->start), operand->len))
		return -EFAULT;
	return 0;
}

static int wsx_get_buffer(struct wsx_ring *ring, const struct wsx_operand *operand,
			  union wsx_resource *resource)
{
	const struct wsx_pinned *pinned;
	u32 index = operand->index;

	if (index >= ring->nr_pinned)
		return -ENOENT;
	pinned = &ring->pinned[array_index_nospec(index, ring->nr_pinned)];
	if (operand->start < pinned->addr || operand->len > pinned->len ||
	    operand->start - pinned->addr > pinned->len - operand->len)
		return -EFAULT;
	resource->pinned = pinned;
	return 0;
}

static int wsx_get_file(const struct wsx_operand *operand, union wsx_resource *resource)
{
	struct file *file;

	if (operand->start > LLONG_MAX)
		return -EINVAL;
	file = wsx_file_get(operand->index);
	if (IS_ERR(file))
		return PTR_ERR(file);
	resource->file = file;
	return 0;
}

static int wsx_operand_get(struct wsx_ring *ring, const struct wsx_operand *operand,
			   union wsx_resource *resource)
{
	if (operand->reserved)
		return -EINVAL;
	if (operand->kind == WSX_OPERAND_BUFFER)
		return wsx_get_buffer(ring, operand, resource);
	if (operand->kind != WSX_OPERAND_MEMORY && operand->kind != WSX_OPERAND_FILE)
		return -EINVAL;
	/* A kthread has neither the owner's memory nor its identity. */
	if (wsx_ring_is_system(ring))
		return -EPERM;
	if (operand->kind == WSX_OPERAND_MEMORY)
		return wsx_check_memory(operand);
	return wsx_get_file(operand, resource);
}

/* wsx_operands_put() follows even after an error. */
int wsx_operands_get(struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->sqe;
	int err = 0;

	if (wsx_has_output(req->op, sqe)) {
		if (sqe->out.kind == WSX_OPERAND_FILE)
			return -EINVAL;
		err = wsx_operand_get(req->ring, &sqe->out, &req->out);
		if (!err && sqe->out.len < req->op->out_len)
			err = -ENOBUFS;
	}
	if (!err && req->op->has_input)
		err = wsx_operand_get(req->ring, &sqe->in, &req->in);
	return err;
}

void wsx_operands_put(struct wsx_request *req)
{
	if (req->sqe.in.kind == WSX_OPERAND_FILE && req->in.file)
		fput(req->in.file);
}

/* The page of a registered buffer that holds @addr. */
static struct page **wsx_pinned_page(const struct wsx_pinned *pinned, u64 addr)
{
	return &pinned->pages[(addr >> PAGE_SHIFT) - (pinned->addr >> PAGE_SHIFT)];
}

/* Consumes @len bytes that start @offset into the first of @pages. */
static ssize_t wsx_read_pages(struct wsx_request *req, struct page **pages, size_t offset,
			      size_t len, wsx_consume_fn *consume)
{
	size_t done, part;
	void *page;
	int err;

	for (done = 0; done < len; done += part, offset = 0) {
		part = min_t(size_t, len - done, PAGE_SIZE - offset);
		page = kmap_local_page(*pages++);
		err = consume(req, page + offset, part);
		kunmap_local(page);
		if (err)
			return err;
	}
	return len;
}

/* Reads in place: the pages are pinned for a moment, as in direct I/O. */
static ssize_t wsx_read_memory(struct wsx_request *req, unsigned long addr, size_t len,
			       wsx_consume_fn *consume)
{
	size_t offset = offset_in_page(addr);
	struct page *pages[WSX_PIN_PAGES];
	ssize_t ret;
	int pinned;

	len = min_t(size_t, len, WSX_PIN_PAGES * PAGE_SIZE - offset);
	pinned = pin_user_pages_fast(addr - offset, DIV_ROUND_UP(offset + len, PAGE_SIZE), 0,
				     pages);
	if (pinned <= 0)
		return pinned ?: -EFAULT;
	len = min_t(size_t, len, pinned * PAGE_SIZE - offset);
	ret = wsx_read_pages(req, pages, offset, len, consume);
	unpin_user_pages(pages, pinned);
	return ret;
}

/*
 * Gives @consume the next chunk of the input, with no copy. Returns WSX_AGAIN,
 * a negative errno, or, at the end, the number of bytes that there were.
 */
s64 wsx_read_input(struct wsx_request *req, wsx_consume_fn *consume)
{
	const struct wsx_operand *in = &req->sqe.in;
	size_t len = min_t(u64, in->len - req->progress, WSX_CHUNK);
	u64 pos = in->start + req->progress;
	ssize_t got;

	if (!len)
		return req->progress;
	if (in->kind == WSX_OPERAND_FILE)
		got = wsx_file_read(req, pos, len, consume);
	else if (in->kind == WSX_OPERAND_MEMORY)
		got = wsx_read_memory(req, pos, len, consume);
	else
		got = wsx_read_pages(req, wsx_pinned_page(req->in.pinned, pos),
				     offset_in_page(pos), len, consume);

	/* The worker is being stopped, frozen or killed: none is this entry's error. */
	if ((got == -ERESTARTSYS || got == -EINTR) && signal_pending(current))
		return WSX_AGAIN;
	if (got < 0)
		return got;
	req->progress += got;
	atomic64_add(got, &req->ring->bytes_read);

	if (!got || req->progress == in->len ||
	    (in->kind == WSX_OPERAND_FILE && got < len &&
	     wsx_file_ends_at(req->in.file, pos + got)))
		return req->progress;
	return WSX_AGAIN;
}

/* @len is at most the operation's out_len. */
int wsx_write_output(struct wsx_request *req, const void *data, size_t len)
{
	u64 addr = req->sqe.out.start;
	size_t part;

	if (req->sqe.out.kind == WSX_OPERAND_MEMORY)
		return copy_to_user(u64_to_user_ptr(addr), data, len) ? -EFAULT : 0;

	for (; len; len -= part, addr += part, data += part) {
		part = min_t(size_t, len, PAGE_SIZE - offset_in_page(addr));
		memcpy_to_page(*wsx_pinned_page(req->out.pinned, addr), offset_in_page(addr),
			       data, part);
	}
	return 0;
}
