// SPDX-License-Identifier: GPL-2.0-only
/* /dev/wsx: copies arguments in and out, checks who is asking, and dispatches. */

#include <linux/compat.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "ring/ring.h"

/* An ioctl's number without its size, which grows with its argument. */
#define WSX_IOC_ID(cmd) ((cmd) & ~IOCSIZE_MASK)

union wsx_argument {
	struct wsx_params params;
	struct wsx_run run;
	struct wsx_enter enter;
	struct wsx_register reg;
	struct wsx_stats stats;
	struct wsx_files files;
	struct wsx_setting setting;
	struct wsx_opcodes opcodes;
};

static const unsigned int wsx_commands[] = {
	WSX_IOC_ENTER, WSX_IOC_RUN, WSX_IOC_SETUP, WSX_IOC_REGISTER_BUFFERS,
	WSX_IOC_UNREGISTER_BUFFERS, WSX_IOC_STATS, WSX_IOC_SHUTDOWN, WSX_IOC_REGISTER_FILES,
	WSX_IOC_UNREGISTER_FILES, WSX_IOC_SET_EVENTFD, WSX_IOC_SET_MAX_WORKERS, WSX_IOC_PROBE,
	WSX_IOC_RESTRICT, WSX_IOC_GAUGES,
};

/* Returns the command as this module spells it, or 0. */
static unsigned int wsx_find_command(unsigned int cmd)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(wsx_commands); i++) {
		if (WSX_IOC_ID(wsx_commands[i]) == WSX_IOC_ID(cmd))
			return wsx_commands[i];
	}
	return 0;
}

/* A ring that is used without WSX_IOC_SETUP gets the defaults and no mapping. */
static int wsx_claim(struct wsx_ring *ring, unsigned int cmd, const union wsx_argument *arg)
{
	if (unlikely(!wsx_ring_ready(ring))) {
		struct wsx_params defaults = {};
		int err;

		if (cmd == WSX_IOC_ENTER)
			return -ENXIO;
		err = wsx_ring_setup(ring, &defaults, NULL);
		if (err && err != -EEXIST)
			return err;
	}
	/* A process that has dropped its privileges must still be able to wait for its buffers. */
	if (cmd == WSX_IOC_SHUTDOWN || (cmd == WSX_IOC_RUN && arg->run.restart))
		return wsx_owner_is_process(&ring->owner) ? 0 : -EPERM;
	return wsx_owner_is_caller(&ring->owner) ? 0 : -EPERM;
}

static int wsx_setup(struct file *file, struct wsx_params *params)
{
	struct wsx_ring *ring = file->private_data;
	struct file *other __free(fput) = NULL;

	if (!(params->flags & WSX_SETUP_ATTACH))
		return params->attach_fd ? -EINVAL : wsx_ring_setup(ring, params, NULL);
	other = fget(params->attach_fd);
	if (!other || other->f_op != file->f_op)
		return -EBADF;
	return wsx_ring_setup(ring, params, other->private_data);
}

/* The commands that need submit_lock throughout. */
static int wsx_configure(struct wsx_ring *ring, unsigned int cmd, union wsx_argument *arg)
{
	switch (cmd) {
	case WSX_IOC_REGISTER_BUFFERS:
		return wsx_buffers_register(ring, &arg->reg);
	case WSX_IOC_UNREGISTER_BUFFERS:
		return wsx_buffers_unregister(ring);
	case WSX_IOC_REGISTER_FILES:
		return wsx_files_register(ring, &arg->files);
	case WSX_IOC_UNREGISTER_FILES:
		return wsx_files_unregister(ring);
	case WSX_IOC_SET_EVENTFD:
		return arg->setting.reserved ? -EINVAL :
					       wsx_mapped_set_eventfd(ring, arg->setting.value);
	case WSX_IOC_SET_MAX_WORKERS:
		return wsx_crew_limit(ring->crew, &arg->setting);
	case WSX_IOC_PROBE:
		return wsx_opcodes_probe(ring, &arg->opcodes);
	case WSX_IOC_RESTRICT:
		return wsx_opcodes_restrict(ring, &arg->opcodes);
	default:
		return wsx_ring_stats(ring, &arg->stats, cmd == WSX_IOC_GAUGES);
	}
}

static int wsx_dispatch(struct file *file, unsigned int cmd, union wsx_argument *arg)
{
	struct wsx_ring *ring = file->private_data;
	int err;

	if (cmd == WSX_IOC_SETUP)
		return wsx_setup(file, &arg->params);
	err = wsx_claim(ring, cmd, arg);
	if (err)
		return err;

	switch (cmd) {
	case WSX_IOC_ENTER:
		return wsx_mapped_enter(ring, &arg->enter);
	case WSX_IOC_RUN:
		return wsx_batch_run(ring, &arg->run);
	case WSX_IOC_SHUTDOWN:
		return wsx_ring_shutdown(ring);
	}
	err = wsx_ring_lock(ring);
	if (err)
		return err;
	err = wsx_configure(ring, cmd, arg);
	mutex_unlock(&ring->submit_lock);
	return err;
}

static long wsx_ioctl(struct file *file, unsigned int user_cmd, unsigned long address)
{
	unsigned int cmd = wsx_find_command(user_cmd), size = _IOC_SIZE(cmd);
	void __user *user_arg = (void __user *)address;
	bool answers = _IOC_DIR(cmd) & _IOC_READ;
	union wsx_argument arg;
	int ret;

	if (!cmd)
		return -ENOTTY;
	if (_IOC_SIZE(user_cmd) < size || (!size && (address || user_cmd != cmd)))
		return -EINVAL;
	ret = copy_struct_from_user(&arg, size, user_arg, _IOC_SIZE(user_cmd));
	if (ret)
		return ret;
	/* Fail before acting if the answer could not be delivered. */
	if (answers && copy_to_user(user_arg, &arg, size))
		return -EFAULT;

	ret = wsx_dispatch(file, cmd, &arg);
	if (answers && (!ret || cmd == WSX_IOC_RUN) && copy_to_user(user_arg, &arg, size))
		return -EFAULT;
	return ret;
}

static int wsx_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct wsx_ring *ring = file->private_data;

	if (!wsx_ring_ready(ring))
		return -ENXIO;
	if (!wsx_owner_is_caller(&ring->owner))
		return -EPERM;
	return wsx_mapped_mmap(&ring->mapped, vma);
}

static __poll_t wsx_poll(struct file *file, poll_table *table)
{
	struct wsx_ring *ring = file->private_data;

	poll_wait(file, &ring->poll_wait, table);
	if (!wsx_ring_ready(ring))
		return 0;
	if (!wsx_owner_is_caller(&ring->owner))
		return EPOLLERR;
	return wsx_mapped_poll(ring);
}

static int wsx_open(struct inode *inode, struct file *file)
{
	file->private_data = wsx_ring_alloc();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

/* A child may keep the file open, and a system ring has no worker to die with its owner. */
static int wsx_flush(struct file *file, fl_owner_t id)
{
	struct wsx_ring *ring = file->private_data;

	if (wsx_ring_ready(ring) && wsx_owner_is_gone(&ring->owner))
		wsx_ring_abandon(ring);
	return 0;
}

static int wsx_release(struct inode *inode, struct file *file)
{
	wsx_ring_release(file->private_data);
	return 0;
}

static const struct file_operations wsx_fops = {
	.owner		= THIS_MODULE,
	.open		= wsx_open,
	.flush		= wsx_flush,
	.release	= wsx_release,
	.unlocked_ioctl	= wsx_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.mmap		= wsx_mmap,
	.poll		= wsx_poll,
};

static struct miscdevice wsx_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "wsx",
	.fops	= &wsx_fops,
	.mode	= 0600,
};

int __init wsx_device_init(void)
{
	return misc_register(&wsx_device);
}

void wsx_device_exit(void)
{
	misc_deregister(&wsx_device);
}
