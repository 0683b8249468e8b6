// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading. */

#include <linux/module.h>
#include <wsx/executor.h>

#include "ops/ops.h"
#include "ring/ring.h"

struct wsx_executor *wsx_system __read_mostly;
EXPORT_SYMBOL_GPL(wsx_system);

static int __init wsx_init(void)
{
	int err;

	wsx_system = wsx_executor_create("wsx", NULL);
	if (IS_ERR(wsx_system))
		return PTR_ERR(wsx_system);
	err = wsx_hash_init();
	if (err)
		goto destroy_executor;
	err = wsx_rings_init();
	if (err)
		goto exit_hash;
	err = wsx_device_init();
	if (err)
		goto exit_rings;
	return 0;

exit_rings:
	wsx_rings_exit();
exit_hash:
	wsx_hash_exit();
destroy_executor:
	wsx_executor_destroy(wsx_system);
	return err;
}
module_init(wsx_init);

static void __exit wsx_exit(void)
{
	wsx_device_exit();
	wsx_rings_exit();
	wsx_hash_exit();
	wsx_executor_destroy(wsx_system);
}
module_exit(wsx_exit);

MODULE_DESCRIPTION("Work-stealing executor");
MODULE_LICENSE("GPL");
