// SPDX-License-Identifier: GPL-2.0-only
/* Showing an operation a file's bytes where they lie: in the page cache, or else by a splice. */

#include <linux/fsnotify.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/pipe_fs_i.h>
#include <linux/splice.h>
#include <linux/swap.h>

#include "ring/ring.h"

struct wsx_reader {
	struct wsx_request *req;
	wsx_consume_fn *consume;
	ssize_t done;
	int err;
};

static int wsx_splice_buffer(struct pipe_inode_info *pipe, struct pipe_buffer *buf,
			     struct splice_desc *desc)
{
	struct wsx_reader *reader = desc->u.data;
	size_t offset = offset_in_page(buf->offset);
	size_t len = min_t(size_t, desc->len, PAGE_SIZE - offset);
	void *page = kmap_local_page(buf->page + buf->offset / PAGE_SIZE);

	reader->err = reader->consume(&reader->req->entry, page + offset, len);
	kunmap_local(page);
	if (reader->err)
		return reader->err;
	reader->done += len;
	return len;
}

static int wsx_splice_pipe(struct pipe_inode_info *pipe, struct splice_desc *direct)
{
	/* A descriptor of its own, or the count of bytes spliced would carry over. */
	struct splice_desc desc = { .total_len = direct->total_len, .u.data = direct->u.data };

	return __splice_from_pipe(pipe, &desc, wsx_splice_buffer);
}

/* Whether reading @file is no more than reading its page cache. */
static bool wsx_is_plain(struct file *file)
{
	struct inode *inode = file->f_mapping->host;

	return !IS_DAX(inode) && !(file->f_flags & O_DIRECT) &&
	       (file->f_op->splice_read == filemap_splice_read ||
		inode->i_sb->s_magic == EXT4_SUPER_MAGIC);
}

/* Consumes up to @len bytes of one page. Returns false if that must be left to a splice. */
static bool wsx_read_cached_page(struct wsx_reader *reader, struct address_space *mapping,
				 loff_t pos, size_t len)
{
	struct folio *folio = filemap_get_folio(mapping, pos >> PAGE_SHIFT);
	bool good;
	void *data;

	if (IS_ERR(folio))
		return false;
	good = folio_test_uptodate(folio) && !folio_test_readahead(folio) &&
	       !mapping_writably_mapped(mapping);
	/* The size counts only once the folio is known to be good, as in filemap_read(). */
	len = clamp_t(loff_t, i_size_read(mapping->host) - pos, 0, good ? len : 0);
	if (len) {
		data = kmap_local_folio(folio, offset_in_folio(folio, pos));
		reader->err = reader->consume(&reader->req->entry, data, len);
		kunmap_local(data);
		reader->done += len;
		/* Once for each folio, or reading a large one would count as using it again. */
		if (reader->done == len || !offset_in_folio(folio, pos))
			folio_mark_accessed(folio);
	}
	folio_put(folio);
	return len;
}

/* A splice costs as much as checksumming a page. Returns whether it read anything. */
static bool wsx_read_cached(struct wsx_reader *reader, struct file *file, loff_t pos, size_t len)
{
	loff_t end = min_t(loff_t, pos + len, i_size_read(file->f_mapping->host)), at;

	if (!wsx_is_plain(file))
		return false;
	while ((at = pos + reader->done) < end && !reader->err &&
	       wsx_read_cached_page(reader, file->f_mapping, at,
				    min_t(loff_t, end - at, PAGE_SIZE - offset_in_page(at))))
		;
	if (reader->done)
		file_accessed(file);
	return reader->done;
}

/* Returns the bytes consumed, which may be short of @len; 0 at the end of the file. */
ssize_t wsx_file_read(struct wsx_request *req, loff_t pos, size_t len, wsx_consume_fn *consume)
{
	struct wsx_reader reader = { .req = req, .consume = consume };
	struct splice_desc desc = { .pos = pos, .u.data = &reader };
	struct file *file = req->in.file;
	ssize_t ret;

	desc.total_len = min_t(u64, len, LLONG_MAX - pos);
	/* splice_direct_to_actor() leaves the permission hooks to its caller. */
	ret = rw_verify_area(READ, file, &pos, desc.total_len);
	if (ret < 0)
		return ret;
	if (!wsx_read_cached(&reader, file, pos, desc.total_len))
		ret = splice_direct_to_actor(file, &desc, wsx_splice_pipe);
	if (reader.done)
		fsnotify_access(file);
	return reader.err ?: reader.done ?: ret;
}

/* Tells a short read that met the end from one that met an error, without another. */
bool wsx_file_ends_at(struct file *file, loff_t pos)
{
	return pos == i_size_read(file->f_mapping->host);
}
