/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Forced into a module's build with -include, this moves the workqueues that the
 * module allocates to wsx; Documentation/porting.rst is the guide.
 *
 * It only renames symbols for the linker. So it includes no kernel header ahead of
 * the module's own pr_fmt, and <linux/workqueue.h> declares and inlines as ever.
 */
#ifndef _WSX_WORKQUEUE_H
#define _WSX_WORKQUEUE_H

#ifdef _LINUX_WORKQUEUE_H
#error "wsx/workqueue.h must come before every other header: use -include"
#endif

#ifndef __ASSEMBLER__

#include "stamp.h"

#pragma redefine_extname alloc_workqueue wsx_alloc_workqueue
#pragma redefine_extname alloc_workqueue_noprof wsx_alloc_workqueue
#pragma redefine_extname destroy_workqueue wsx_destroy_workqueue
#pragma redefine_extname drain_workqueue wsx_drain_workqueue
#pragma redefine_extname __flush_workqueue wsx_flush_workqueue
#pragma redefine_extname workqueue_set_max_active wsx_workqueue_set_max_active

#pragma redefine_extname queue_work_on wsx_queue_work_on
#pragma redefine_extname queue_work_node wsx_queue_work_node
#pragma redefine_extname queue_delayed_work_on wsx_queue_delayed_work_on
#pragma redefine_extname mod_delayed_work_on wsx_mod_delayed_work_on
#pragma redefine_extname flush_work wsx_flush_work
#pragma redefine_extname flush_delayed_work wsx_flush_delayed_work
#pragma redefine_extname work_busy wsx_work_busy

#pragma redefine_extname cancel_work wsx_cancel_work
#pragma redefine_extname cancel_work_sync wsx_cancel_work_sync
#pragma redefine_extname cancel_delayed_work wsx_cancel_delayed_work
#pragma redefine_extname cancel_delayed_work_sync wsx_cancel_delayed_work_sync
#pragma redefine_extname disable_work wsx_disable_work
#pragma redefine_extname disable_work_sync wsx_disable_work_sync
#pragma redefine_extname disable_delayed_work wsx_disable_delayed_work
#pragma redefine_extname disable_delayed_work_sync wsx_disable_delayed_work_sync
#pragma redefine_extname enable_work wsx_enable_work
#pragma redefine_extname enable_delayed_work wsx_enable_delayed_work

struct rcu_work;
struct work_struct;
struct workqueue_struct;

/* These would answer for the kernel's workers, or bypass a queue's order and limit. */
#define __wsx_lacks __compiletime_error("wsx/workqueue.h cannot honour this call")

__wsx_lacks struct work_struct *current_work(void);
__wsx_lacks _Bool current_is_workqueue_rescuer(void);
__wsx_lacks _Bool current_is_workqueue_mem_reclaim(void);
__wsx_lacks _Bool workqueue_congested(int cpu, struct workqueue_struct *wq);
__wsx_lacks _Bool queue_rcu_work(struct workqueue_struct *wq, struct rcu_work *rwork);

#endif /* __ASSEMBLER__ */
#endif /* _WSX_WORKQUEUE_H */
