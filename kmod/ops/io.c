// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading and writing. Storage blocks the worker, which hands its P over, and
 * goes a chunk at a time. Pipes and sockets never block: the request parks.
 *
 * The SIGPIPE or SIGXFSZ that a write raises goes to the worker's thread, which
 * blocks it, so the program sees only the error.
 */

#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/splice.h>
#include <net/sock.h>
#include <wsx/poll.h>

#include "compat.h"
#include "ops/ops.h"

/* More than any datagram, which must go in one call. */
#define WSX_STREAM_CHUNK SZ_16M

static u64 wsx_transfer_len(const struct wsx_entry *entry)
{
	return min(entry->sqe.in.len, entry->sqe.out.len);
}

/* Not vfs_iocb_iter_write(), which would wait for a named pipe's filesystem to thaw. */
static ssize_t wsx_write_stream(struct kiocb *kiocb, struct iov_iter *iter)
{
	struct file *file = kiocb->ki_filp;
	ssize_t put = rw_verify_area(WRITE, file, NULL, iov_iter_count(iter)) ?:
		      file->f_op->write_iter(kiocb, iter);

	if (put > 0)
		fsnotify_modify(file);
	return put;
}

/* One call of the VFS, for the next chunk. @direction is that of the memory. */
static ssize_t wsx_transfer(struct wsx_request *req, int direction, loff_t *pos)
{
	bool writes = direction == ITER_SOURCE;
	const struct wsx_resource *resource = writes ? &req->out : &req->in;
	u64 len = wsx_transfer_len(&req->entry) - req->entry.progress;
	bool storage = resource->class == WSX_STORAGE;
	struct file *file = resource->file;
	struct iov_iter iter;
	struct kiocb kiocb;
	struct kvec vec;
	int err;

	len = min_t(u64, len, storage ? WSX_CHUNK : WSX_STREAM_CHUNK);
	if (storage && !writes)
		len = min_t(u64, len, LLONG_MAX - *pos);
	err = wsx_memory_iter(req, direction, req->entry.progress, len, &iter, &vec);
	if (err)
		return err;
	if (storage)
		return writes ? vfs_iter_write(file, &iter, pos, 0) :
				vfs_iter_read(file, &iter, pos, 0);

	/* Not RWF_NOWAIT, which a named pipe refuses although it honours the flag. */
	init_sync_kiocb(&kiocb, file);
	kiocb.ki_flags |= IOCB_NOWAIT;
	return writes ? wsx_write_stream(&kiocb, &iter) : vfs_iocb_iter_read(file, &kiocb, &iter);
}

/* A datagram socket that is shut down says EAGAIN, where a blocking read would say 0. */
static bool wsx_is_shut_down(struct file *file)
{
	struct socket *sock = sock_from_file(file);

	return sock && READ_ONCE(sock->sk->sk_shutdown) & RCV_SHUTDOWN;
}

/* From storage, up to the end of the file; otherwise whatever there is, as read(2) does. */
s64 wsx_read_run(struct wsx_entry *entry)
{
	struct wsx_request *req = wsx_request_of(entry);
	loff_t pos = entry->sqe.in.start + entry->progress;
	bool storage = req->in.class == WSX_STORAGE;
	bool shut_down = wsx_is_shut_down(req->in.file);
	ssize_t got = wsx_transfer(req, ITER_DEST, &pos);

	if (got == -EAGAIN && !storage)
		return shut_down ? 0 : wsx_wait_for(req, req->in.file, EPOLLIN, WSX_NO_TIMEOUT);
	if (got < 0)
		return got;
	entry->progress += got;
	req->written = entry->progress;
	wsx_count_input(req, got);
	if (!storage || !got || entry->progress == wsx_transfer_len(entry) ||
	    (got < WSX_CHUNK && wsx_file_ends_at(req->in.file, pos)))
		return entry->progress;
	return WSX_AGAIN;
}

/* All or an error, since dependants would take a short count for success. */
s64 wsx_write_run(struct wsx_entry *entry)
{
	struct wsx_request *req = wsx_request_of(entry);
	loff_t pos = entry->sqe.out.start + entry->progress;
	ssize_t put = wsx_transfer(req, ITER_SOURCE, &pos);

	if (put == -EAGAIN && req->out.class != WSX_STORAGE)
		return wsx_wait_for(req, req->out.file, EPOLLOUT, WSX_NO_TIMEOUT);
	if (put < 0)
		return put;
	entry->progress += put;
	req->end = pos;
	if (entry->progress == wsx_transfer_len(entry))
		return entry->progress;
	return put ? WSX_AGAIN : -EIO;
}

s64 wsx_copy_run(struct wsx_entry *entry)
{
	struct wsx_request *req = wsx_request_of(entry);
	loff_t from = entry->sqe.in.start + entry->progress;
	loff_t to = entry->sqe.out.start + entry->progress;
	size_t len = min_t(u64, wsx_transfer_len(entry) - entry->progress, WSX_CHUNK);
	struct file *in = req->in.file, *out = req->out.file;
	ssize_t moved;

	len = min_t(u64, len, LLONG_MAX - from);
	if (!len)
		return entry->progress;
	/* do_splice_direct() leaves the hooks to its caller. */
	moved = rw_verify_area(READ, in, &from, len) ?: rw_verify_area(WRITE, out, &to, len) ?:
		do_splice_direct(in, &from, out, &to, len, 0);
	if (moved <= 0)
		return moved ?: entry->progress;
	fsnotify_access(in);
	fsnotify_modify(out);
	entry->progress += moved;
	req->end = entry->sqe.out.start + entry->progress;
	wsx_count_input(req, moved);
	return entry->progress < wsx_transfer_len(entry) ? WSX_AGAIN : entry->progress;
}

s64 wsx_fsync_run(struct wsx_entry *entry)
{
	return vfs_fsync(wsx_request_of(entry)->in.file, entry->sqe.arg);
}

s64 wsx_poll_run(struct wsx_entry *entry)
{
	__poll_t wanted = demangle_poll(entry->sqe.arg) | EPOLLERR | EPOLLHUP;
	struct wsx_request *req = wsx_request_of(entry);
	poll_table table = { ._key = wanted };
	__poll_t events = vfs_poll(req->in.file, &table) & wanted;

	if (events)
		return mangle_poll(events);
	return wsx_wait_for(req, req->in.file, wanted, WSX_NO_TIMEOUT);
}
