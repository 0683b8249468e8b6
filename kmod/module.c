// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading. */

#include <linux/module.h>
#include <wsx/executor.h>

#include "host/host.h"
#include "host/kthread.h"
#include "host/params.h"
#include "host/roster.h"
#include "lib/timer.h"
#include "ops/ops.h"
#include "ring/ring.h"
#include "wq/wq.h"

struct wsx_executor *wsx_system __read_mostly;
EXPORT_SYMBOL_GPL(wsx_system);
struct wsx_executor *wsx_highpri __read_mostly;
EXPORT_SYMBOL_GPL(wsx_highpri);
const char WSX_STAMP;
EXPORT_SYMBOL_GPL(WSX_STAMP);

static int __init wsx_init(void)
{
	int err;

	wsx_timers_init();
	wsx_ops_init();
	err = wsx_hosts_init();
	if (err)
		return err;
	err = wsx_kthreads_init();
	if (err)
		goto exit_hosts;
	wsx_system = wsx_create_shared("wsx", 0, 0);
	err = PTR_ERR_OR_ZERO(wsx_system);
	if (err)
		goto exit_kthreads;
	wsx_highpri = wsx_create_shared("wsx-high", WSX_EXECUTOR_NO_FREEZE, MIN_NICE);
	err = PTR_ERR_OR_ZERO(wsx_highpri);
	if (err)
		goto destroy_system;
	err = wsx_hash_init();
	if (err)
		goto destroy_highpri;
	err = wsx_device_init();
	if (err)
		goto exit_hash;
	wsx_roster_init();
	return 0;

exit_hash:
	wsx_hash_exit();
destroy_highpri:
	wsx_executor_destroy(wsx_highpri);
destroy_system:
	wsx_executor_destroy(wsx_system);
exit_kthreads:
	wsx_kthreads_exit();
exit_hosts:
	wsx_hosts_exit();
	return err;
}
module_init(wsx_init);

static void __exit wsx_exit(void)
{
	wsx_roster_exit();
	wsx_device_exit();
	wsx_workqueues_exit();
	wsx_timers_exit();
	wsx_hash_exit();
	wsx_executor_destroy(wsx_highpri);
	wsx_executor_destroy(wsx_system);
	wsx_kthreads_exit();
	wsx_hosts_exit();
}
module_exit(wsx_exit);

MODULE_DESCRIPTION("Work-stealing executor");
MODULE_LICENSE("GPL");
