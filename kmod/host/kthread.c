// SPDX-License-Identifier: GPL-2.0-only
/* Executors whose workers are kthreads. */

#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "sched/sched.h"

static int wsx_kthread(void *data)
{
	struct wsx_p *p = data;

	while (likely(!wsx_p_stopped(p)) || !kthread_should_stop()) {
		/* A CPU that goes offline unpins its threads, and they work on elsewhere. */
		if (unlikely(current->nr_cpus_allowed != 1 || wsx_host_cpu() != p->cpu) &&
		    cpu_active(p->cpu))
			set_cpus_allowed_ptr(current, cpumask_of(p->cpu));
		if (wsx_p_run(p))
			cond_resched();
	}
	return 0;
}

static int wsx_add_kthread(struct wsx_executor *ex, const char *name, unsigned int cpu)
{
	struct wsx_p *p = wsx_p_alloc(ex, cpu);
	struct task_struct *thread;

	if (!p)
		return -ENOMEM;
	thread = kthread_create_on_node(wsx_kthread, p, cpu_to_node(cpu), "%s/%u", name, cpu);
	if (IS_ERR(thread)) {
		kfree(p);
		return PTR_ERR(thread);
	}
	kthread_bind(thread, cpu);
	p->host.thread = thread;
	wsx_p_attach(p);
	wake_up_process(thread);
	return 0;
}

static void wsx_free_with_kthreads(struct wsx_executor *ex)
{
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++) {
		wsx_p_stop(ex->ps[i]);
		kthread_stop(ex->ps[i]->host.thread);
	}
	wsx_executor_free(ex);
}

static bool wsx_wants_cpu(const struct wsx_executor_attr *attr, unsigned int cpu)
{
	if (attr->cpus)
		return cpumask_test_cpu(cpu, attr->cpus);
	return housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_WQ);
}

/**
 * wsx_executor_create - start an executor with its own kthreads
 * @name: its threads are called "name/CPU"
 * @attr: its CPUs and flags, or NULL for the defaults
 *
 * Context: Process context; sleeps.
 * Return: The executor, or an ERR_PTR(): -EINVAL for an unknown flag or a mask
 * with no online CPU, or whatever allocating and starting threads gave.
 */
struct wsx_executor *wsx_executor_create(const char *name, const struct wsx_executor_attr *attr)
{
	static const struct wsx_executor_attr defaults;
	struct wsx_executor *ex;
	int err = -EINVAL;
	unsigned int cpu;

	attr = attr ?: &defaults;
	if (attr->flags & ~WSX_EXECUTOR_STEAL_FIRST)
		return ERR_PTR(-EINVAL);
	ex = wsx_executor_alloc(attr->flags);
	if (!ex)
		return ERR_PTR(-ENOMEM);

	for_each_online_cpu(cpu) {
		if (!wsx_wants_cpu(attr, cpu))
			continue;
		err = wsx_add_kthread(ex, name, cpu);
		if (err)
			break;
	}
	if (err) {
		wsx_free_with_kthreads(ex);
		return ERR_PTR(err);
	}
	return ex;
}
EXPORT_SYMBOL_GPL(wsx_executor_create);

/**
 * wsx_executor_destroy - run what is left, then free an executor
 * @ex: from wsx_executor_create()
 *
 * Its own tasks may go on spawning. Nothing else may start to.
 *
 * Context: Process context; sleeps. Not from a task of @ex.
 */
void wsx_executor_destroy(struct wsx_executor *ex)
{
	/* A task can finish before the wsx_spawn() that queued it has returned. */
	wsx_executor_drain(ex);
	synchronize_rcu();
	wsx_free_with_kthreads(ex);
}
EXPORT_SYMBOL_GPL(wsx_executor_destroy);
