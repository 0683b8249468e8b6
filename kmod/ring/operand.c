// SPDX-License-Identifier: GPL-2.0-only
/*
 * An entry's input and output: checked and resolved at submission, and checked
 * again before the first run, once its dependencies have had their say.
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/math.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

#define WSX_FILES (WSX_STORAGE | WSX_PIPE | WSX_SOCKET)

static int wsx_check_range(const struct wsx_operand *operand, const struct wsx_resource *resource)
{
	const struct wsx_pinned *pinned = resource->pinned;

	if (operand->kind == WSX_OPERAND_MEMORY)
		return operand->start > ULONG_MAX || operand->len > LONG_MAX ||
		       !access_ok(u64_to_user_ptr(operand->start), operand->len) ? -EFAULT : 0;
	if (operand->kind == WSX_OPERAND_BUFFER)
		return operand->start < pinned->addr || operand->len > pinned->len ||
		       operand->start - pinned->addr > pinned->len - operand->len ? -EFAULT : 0;
	return operand->start > LLONG_MAX ? -EINVAL : 0;
}

static int wsx_get_memory(struct wsx_request *req, const struct wsx_operand *operand,
			  struct wsx_resource *resource)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	struct wsx_ring *ring = req->ring;
	u32 index = operand->index;

	resource->class = WSX_MEMORY;
	if (operand->kind == WSX_OPERAND_BUFFER) {
		if (index >= ring->nr_pinned)
			return -ENOENT;
		resource->pinned = &ring->pinned[array_index_nospec(index, ring->nr_pinned)];
		return 0;
	}
	/* A kthread has neither the owner's memory nor its cgroup. */
	if (wsx_ring_is_system(ring))
		return -EPERM;
	if (operand->kind == WSX_OPERAND_MEMORY)
		return index ? -EINVAL : 0;
	if (operand == &sqe->in)
		return index && index <= sqe->nr_after ? 0 : -EINVAL;
	return !sqe->id || index || operand->start || operand->start_from ||
	       operand->len > WSX_MAX_KERNEL_LEN ? -EINVAL : 0;
}

static int wsx_get_file(struct wsx_request *req, const struct wsx_operand *operand,
			struct wsx_resource *resource)
{
	struct wsx_ring *ring = req->ring;
	u32 index = operand->index;

	/* Nor its identity. */
	if (wsx_ring_is_system(ring))
		return -EPERM;
	/* The polling task has no descriptors, and whether it or the caller submits is chance. */
	if (operand->kind == WSX_OPERAND_FILE)
		return ring->polled && !req->batch ? -EPERM : wsx_file_get(index, resource);
	if (index >= ring->nr_files)
		return -ENOENT;
	*resource = ring->files[array_index_nospec(index, ring->nr_files)];
	return 0;
}

static int wsx_check_file(struct wsx_request *req, const struct wsx_operand *operand,
			  const struct wsx_resource *resource)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	bool writes = operand == &sqe->out;
	struct file *file = resource->file;

	if (req->op->flags & WSX_OP_NO_ACCESS)
		return operand->start || operand->len || operand->len_from || operand->start_from ?
		       -EINVAL : 0;
	if (!(file->f_mode & (writes ? FMODE_WRITE : FMODE_READ)))
		return -EBADF;
	/* An eventfd can be written only in a way that may block. */
	if (writes && !file->f_op->write_iter)
		return -EOPNOTSUPP;
	if (resource->class != WSX_STORAGE)
		return operand->start || sqe->grain ? -ESPIPE : 0;
	return writes && sqe->grain && file->f_flags & O_APPEND ? -EINVAL : 0;
}

/* @classes is what the operation takes there. */
static int wsx_operand_get(struct wsx_request *req, const struct wsx_operand *operand,
			   struct wsx_resource *resource, unsigned int classes)
{
	int err = -EINVAL;

	if (max(operand->len_from, operand->start_from) > req->entry.sqe.nr_after)
		return err;
	switch (operand->kind) {
	case WSX_OPERAND_MEMORY:
	case WSX_OPERAND_BUFFER:
	case WSX_OPERAND_KERNEL:
		if (classes & WSX_MEMORY)
			err = wsx_get_memory(req, operand, resource);
		break;
	case WSX_OPERAND_FILE:
	case WSX_OPERAND_REGISTERED_FILE:
		if (classes & WSX_FILES)
			err = wsx_get_file(req, operand, resource);
		if (!err)
			err = classes & resource->class ? wsx_check_file(req, operand, resource) :
							  -EOPNOTSUPP;
		break;
	}
	return err ?: wsx_check_range(operand, resource);
}

static int wsx_check_room(const struct wsx_request *req)
{
	return req->out.class && req->entry.sqe.out.len < req->op->out_len ? -ENOBUFS : 0;
}

/* wsx_operands_put() follows even after an error. */
int wsx_operands_get(struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;
	const struct wsx_op *op = req->op;
	int err = 0;

	if (op->out && !(sqe->flags & WSX_SQE_MORE))
		err = wsx_operand_get(req, &sqe->out, &req->out, op->out) ?: wsx_check_room(req);
	if (!err && op->in)
		err = wsx_operand_get(req, &sqe->in, &req->in, op->in);
	return err;
}

/* A copy onto itself would read what it had written, and might never find the end. */
static bool wsx_operands_overlap(const struct wsx_request *req)
{
	const struct wsx_operand *in = &req->entry.sqe.in, *out = &req->entry.sqe.out;

	return req->in.class == WSX_STORAGE && req->out.class == WSX_STORAGE &&
	       req->in.file->f_mapping == req->out.file->f_mapping &&
	       abs_diff(in->start, out->start) < min(in->len, out->len);
}

/* Before the first run. */
int wsx_operands_begin(struct wsx_request *req)
{
	struct wsx_operand *in = &req->entry.sqe.in, *out = &req->entry.sqe.out;
	int err;

	req->end = out->start;
	if (wsx_operands_overlap(req))
		return -EINVAL;
	if (!req->linked)
		return 0;
	err = wsx_check_range(in, &req->in) ?: wsx_check_range(out, &req->out) ?:
	      wsx_check_room(req);
	if (err)
		return err;
	if (in->kind == WSX_OPERAND_KERNEL) {
		if (!req->in.data)
			return -ENODATA;
		in->start = min_t(u64, in->start, req->in.data->len);
		in->len = min_t(u64, in->len, req->in.data->len - in->start);
	}
	if (out->kind == WSX_OPERAND_KERNEL) {
		req->out.data = wsx_alloc(req->ring->user, sizeof(*req->out.data) + out->len);
		if (!req->out.data)
			return -ENOMEM;
	}
	return 0;
}

/* A kernel buffer that it wrote is left to wsx_graph_leave(). */
void wsx_operands_put(struct wsx_request *req)
{
	const struct wsx_sqe *sqe = &req->entry.sqe;

	if (sqe->in.kind == WSX_OPERAND_FILE && req->in.file)
		fput(req->in.file);
	else if (sqe->in.kind == WSX_OPERAND_KERNEL)
		wsx_free(req->in.data);
	if (sqe->out.kind == WSX_OPERAND_FILE && req->out.file)
		fput(req->out.file);
	else if (sqe->out.kind == WSX_OPERAND_KERNEL && req->out.data)
		req->out.data->len = req->written;
}
