// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps preempt notifiers on, so that loading wsx does not patch the scheduler's
 * text. QEMU 7.2 can run a stale breakpoint on another CPU when it does.
 */

#include <linux/module.h>
#include <linux/preempt.h>

static int __init anchor_init(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_inc();
#endif
	return 0;
}
module_init(anchor_init);

MODULE_DESCRIPTION("wsx test helper that keeps preempt notifiers on");
MODULE_LICENSE("GPL");
