// SPDX-License-Identifier: GPL-2.0-only
/* How an operation reaches the bytes of its operands. */

#include <linux/bvec.h>
#include <linux/export.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

#define WSX_PIN_PAGES	16
/* Up to this, copying costs less than pinning. */
#define WSX_COPY_BYTES	256

/* Which page of a registered buffer holds @addr. */
static unsigned long wsx_page_index(const struct wsx_pinned *pinned, u64 addr)
{
	return (addr >> PAGE_SHIFT) - (pinned->addr >> PAGE_SHIFT);
}

/*
 * Points @iter at @len bytes from @offset of @req's input, for ITER_SOURCE, or
 * else its output. That is memory, and has them. @vec lives as long as @iter.
 */
int wsx_memory_iter(struct wsx_request *req, int direction, u64 offset, size_t len,
		    struct iov_iter *iter, struct kvec *vec)
{
	bool source = direction == ITER_SOURCE;
	const struct wsx_operand *operand = source ? &req->entry.sqe.in : &req->entry.sqe.out;
	const struct wsx_resource *resource = source ? &req->in : &req->out;
	u64 start = operand->start + offset;
	size_t skip = offset_in_page(start);

	if (operand->kind == WSX_OPERAND_MEMORY)
		return import_ubuf(direction, u64_to_user_ptr(start), len, iter);
	if (operand->kind == WSX_OPERAND_KERNEL) {
		*vec = (struct kvec){ resource->data->bytes + start, len };
		iov_iter_kvec(iter, direction, vec, 1, len);
		return 0;
	}
	iov_iter_bvec(iter, direction,
		      resource->pinned->bvecs + wsx_page_index(resource->pinned, start),
		      PFN_UP(skip + len), skip + len);
	iov_iter_advance(iter, skip);
	return 0;
}

void wsx_count_input(struct wsx_request *req, size_t len)
{
	atomic64_add(len, &req->ring->bytes_read);
}

/* Consumes @len bytes that start @offset into the first of @pages. */
static ssize_t wsx_read_pages(struct wsx_entry *entry, struct page **pages, size_t offset,
			      size_t len, wsx_consume_fn *consume)
{
	size_t done, part;
	void *page;
	int err;

	for (done = 0; done < len; done += part, offset = 0) {
		part = min_t(size_t, len - done, PAGE_SIZE - offset);
		page = kmap_local_page(*pages++);
		err = consume(entry, page + offset, part);
		kunmap_local(page);
		if (err)
			return err;
	}
	return len;
}

static noinline ssize_t wsx_read_copy(struct wsx_entry *entry, u64 addr, size_t len,
				      wsx_consume_fn *consume)
{
	u64 copy[WSX_COPY_BYTES / sizeof(u64)] __uninitialized;

	if (len > sizeof(copy) || copy_from_user(copy, u64_to_user_ptr(addr), len))
		return -EFAULT;
	return consume(entry, copy, len) ?: (ssize_t)len;
}

/* Reads in place: the pages are pinned for a moment, as in direct I/O. */
static ssize_t wsx_read_memory(struct wsx_entry *entry, unsigned long addr, size_t len,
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
	ret = wsx_read_pages(entry, pages, offset, len, consume);
	unpin_user_pages(pages, pinned);
	return ret;
}

static ssize_t wsx_read_chunk(struct wsx_request *req, u64 pos, size_t len, wsx_consume_fn *consume)
{
	const struct wsx_pinned *pinned = req->in.pinned;
	struct wsx_entry *entry = &req->entry;

	switch (entry->sqe.in.kind) {
	case WSX_OPERAND_MEMORY:
		return len <= WSX_COPY_BYTES ? wsx_read_copy(entry, pos, len, consume) :
					       wsx_read_memory(entry, pos, len, consume);
	case WSX_OPERAND_BUFFER:
		return wsx_read_pages(entry, pinned->pages + wsx_page_index(pinned, pos),
				      offset_in_page(pos), len, consume);
	case WSX_OPERAND_KERNEL:
		return consume(entry, req->in.data->bytes + pos, len) ?: (ssize_t)len;
	default:
		return wsx_file_read(req, pos, len, consume);
	}
}

/**
 * wsx_read_input - give a function the next chunk of an entry's input, with no copy
 * @entry: the entry
 * @consume: is called for each contiguous part
 *
 * Context: From &wsx_op.run; may sleep.
 * Return: WSX_AGAIN or a negative errno, for the caller to return; or, at the
 * end, the number of bytes that there were.
 */
s64 wsx_read_input(struct wsx_entry *entry, wsx_consume_fn *consume)
{
	struct wsx_request *req = wsx_request_of(entry);
	const struct wsx_operand *in = &entry->sqe.in;
	size_t len = min_t(u64, in->len - entry->progress, WSX_CHUNK);
	u64 pos = in->start + entry->progress;
	ssize_t got = len ? wsx_read_chunk(req, pos, len, consume) : 0;

	if (got < 0)
		return got;
	entry->progress += got;
	wsx_count_input(req, got);

	if (!got || entry->progress == in->len ||
	    (req->in.class == WSX_STORAGE && got < len &&
	     wsx_file_ends_at(req->in.file, pos + got)))
		return entry->progress;
	return WSX_AGAIN;
}
EXPORT_SYMBOL_GPL(wsx_read_input);

/**
 * wsx_write_output - append to an entry's output
 * @entry: the entry
 * @data: the bytes
 * @len: how many, up to MAX_RW_COUNT
 *
 * Context: From &wsx_op.run; may sleep.
 * Return: 0, -ENOBUFS if they do not fit, or -EFAULT.
 */
int wsx_write_output(struct wsx_entry *entry, const void *data, size_t len)
{
	struct wsx_request *req = wsx_request_of(entry);
	struct iov_iter iter;
	struct kvec vec;

	if (len > entry->sqe.out.len - req->written)
		return -ENOBUFS;
	if (len && (wsx_memory_iter(req, ITER_DEST, req->written, len, &iter, &vec) ||
		    copy_to_iter(data, len, &iter) != len))
		return -EFAULT;
	req->written += len;
	return 0;
}
EXPORT_SYMBOL_GPL(wsx_write_output);

/**
 * wsx_output_len - how many bytes wsx_write_output() has appended
 * @entry: the entry
 *
 * Context: From &wsx_op.run.
 * Return: That number.
 */
u64 wsx_output_len(struct wsx_entry *entry)
{
	return wsx_request_of(entry)->written;
}
EXPORT_SYMBOL_GPL(wsx_output_len);
