// SPDX-License-Identifier: GPL-2.0-only
/* Registered files: resolved and checked once, and held until the ring closes. */

#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

/* No request that uses them is in flight. */
void wsx_files_free(struct wsx_ring *ring)
{
	while (ring->nr_files)
		fput(ring->files[--ring->nr_files].file);
	wsx_free(ring->files);
	ring->files = NULL;
}

int wsx_files_register(struct wsx_ring *ring, const struct wsx_files *files)
{
	const s32 __user *fds = u64_to_user_ptr(files->fds);
	int fd, err;

	if (!files->count || files->reserved)
		return -EINVAL;
	if (files->count > WSX_MAX_FILES)
		return -E2BIG;
	if (files->count > rlimit(RLIMIT_NOFILE))
		return -EMFILE;
	if (wsx_ring_is_system(ring))
		return -EPERM;
	if (ring->files)
		return -EEXIST;
	/* A socket may come to hold the ring's own file. A worker's death breaks that cycle. */
	err = wsx_owned_grow(&ring->crew->owned[0], 1);
	if (err)
		return err;

	ring->files = wsx_alloc(ring->user, array_size(files->count, sizeof(*ring->files)));
	if (!ring->files)
		return -ENOMEM;
	while (!err && ring->nr_files < files->count) {
		err = get_user(fd, fds++) ?: wsx_file_get(fd, &ring->files[ring->nr_files]);
		ring->nr_files += !err;
	}
	if (err)
		wsx_files_free(ring);
	return err;
}

int wsx_files_unregister(struct wsx_ring *ring)
{
	int err = ring->files ? wsx_ring_check_idle(ring) : -ENOENT;

	if (!err)
		wsx_files_free(ring);
	return err;
}
