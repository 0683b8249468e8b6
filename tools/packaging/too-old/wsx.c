// SPDX-License-Identifier: GPL-2.0-only
/*
 * What DKMS builds for a kernel before 6.12. Debian 12's DKMS takes a module
 * that excludes a kernel for a failure, and so would break that kernel's updates.
 */

#include <linux/module.h>

static int __init wsx_refuse(void)
{
	pr_err("wsx needs Linux 6.12 or later\n");
	return -EOPNOTSUPP;
}
module_init(wsx_refuse);

MODULE_DESCRIPTION("Says that this kernel is too old for wsx");
MODULE_LICENSE("GPL");
