// SPDX-License-Identifier: GPL-2.0-only
/* Which files a worker may touch. */

#include <linux/eventfd.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <net/sock.h>

#include "compat.h"
#include "ring/ring.h"

/* These filesystems keep their magic numbers to themselves. */
#define WSX_ZFS_MAGIC	0x2fc12fc1
#define WSX_UBIFS_MAGIC	0x24051905

static bool wsx_stores_data(const struct super_block *sb)
{
	switch (sb->s_magic) {
	case FUSE_SUPER_MAGIC:
		/* A server can make files up, and misstate their size, even on a device. */
		return false;
	case TMPFS_MAGIC:
	case RAMFS_MAGIC:
	case NFS_SUPER_MAGIC:
	case CEPH_SUPER_MAGIC:
	case CIFS_SUPER_MAGIC:
	case SMB2_SUPER_MAGIC:
	case WSX_ZFS_MAGIC:
	case WSX_UBIFS_MAGIC:
		return true;
	default:
		return sb->s_type->fs_flags & FS_REQUIRES_DEV;
	}
}

static bool wsx_is_storage(struct file *file)
{
	umode_t mode = file_inode(file)->i_mode;

	if (!file->f_op->splice_read || !(file->f_mode & FMODE_LSEEK))
		return false;
	if (S_ISBLK(mode))
		return true;
	/* On overlayfs, the layer that holds the file decides. */
	return S_ISREG(mode) && wsx_stores_data(d_real(file->f_path.dentry, D_REAL_METADATA)->d_sb);
}

static bool wsx_is_eventfd(struct file *file)
{
	struct eventfd_ctx *eventfd = eventfd_ctx_fileget(file);

	if (!IS_ERR(eventfd))
		eventfd_ctx_put(eventfd);
	return !IS_ERR(eventfd);
}

static int wsx_socket_class(struct socket *sock)
{
	int family = READ_ONCE(sock->sk->sk_family);

	if ((family != AF_INET && family != AF_INET6 && family != AF_UNIX) ||
	    sock->type == SOCK_RAW)
		return -EOPNOTSUPP;
	/* Only the first outlasts a reset, and only the second is set for datagrams. */
	if (READ_ONCE(sock->state) == SS_UNCONNECTED &&
	    READ_ONCE(sock->sk->sk_state) != TCP_ESTABLISHED)
		return -ENOTCONN;
	return WSX_SOCKET;
}

static int wsx_file_class(struct file *file)
{
	struct socket *sock = sock_from_file(file);

	if (wsx_is_storage(file))
		return WSX_STORAGE;
	if (S_ISFIFO(file_inode(file)->i_mode) || wsx_is_eventfd(file))
		return WSX_PIPE;
	return sock ? wsx_socket_class(sock) : -EOPNOTSUPP;
}

/* In the submitter's context, since a worker has no descriptor table. */
int wsx_file_get(int fd, struct wsx_resource *resource)
{
	struct file *file = fget(fd);
	int class = file ? wsx_file_class(file) : -EBADF;

	if (class > 0)
		*resource = (struct wsx_resource){ .file = file, .class = class };
	else if (file)
		fput(file);
	return min(class, 0);
}
