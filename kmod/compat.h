/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the supported kernels. Kbuild probes the WSX_HAVE_* features. */
#ifndef _WSX_COMPAT_H
#define _WSX_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/sched/signal.h>
#include <linux/sched/vhost_task.h>
#include <linux/workqueue.h>

#ifndef WSX_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef WSX_HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#ifndef CONFIG_NET
#define sock_from_file(file) ((void)(file), (struct socket *)NULL)
#endif

/* Where kthread_run_worker() is missing, creating a worker starts it. */
#ifndef kthread_run_worker
#define kthread_run_worker_on_cpu(cpu, flags, format) \
	kthread_create_worker_on_cpu(cpu, flags, format, cpu)
#endif

/* Early 6.12 releases return NULL for every failure. */
static inline struct vhost_task *wsx_vhost_task_create(bool (*fn)(void *), void (*killed)(void *),
						       void *data, const char *name)
{
	return vhost_task_create(fn, killed, data, name) ?:
	       ERR_PTR(signal_pending(current) ? -ERESTARTNOINTR : -EAGAIN);
}

/* No kernel exports last-level cache masks. Elsewhere than on x86, a package stands in. */
static inline bool wsx_cpus_share_cache(unsigned int a, unsigned int b)
{
#ifdef CONFIG_X86
	return cpu_data(a).topo.llc_id == cpu_data(b).topo.llc_id;
#else
	return cpumask_test_cpu(b, topology_core_cpumask(a));
#endif
}

/* MODULE_IMPORT_NS() takes a bare word in some kernels and a string in others. */
#define WSX_IMPORT_KUNIT_SYMBOLS() MODULE_INFO(import_ns, "EXPORTED_FOR_KUNIT_TESTING")

#endif /* _WSX_COMPAT_H */
