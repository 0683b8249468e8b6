// SPDX-License-Identifier: GPL-2.0-only
/*
 * Executors whose workers are kernel-mode threads of a process. They share its
 * credentials, memory, limits and cgroup because they are part of it.
 */

#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "compat.h"
#include "host/owned.h"
#include "sched/sched.h"

#define WSX_RECALL (_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL | _TIF_NOTIFY_RESUME)

struct wsx_owned_worker {
	struct wsx_owned *owned;
	struct wsx_p *p;
	struct vhost_task *thread;
	struct list_head node;
	bool left;
};

static bool wsx_same_cgroups(struct task_struct *a, struct task_struct *b)
{
#ifdef CONFIG_CGROUPS
	return rcu_access_pointer(a->cgroups) == rcu_access_pointer(b->cgroups);
#else
	return true;
#endif
}

/*
 * set_cpus_allowed_ptr() ignores cpusets, and a module cannot read one. The
 * owner's mask stands in for it while the kernel keeps that mask current and
 * the two share a cgroup; otherwise the worker keeps what the kernel gives it.
 * The loop repairs a change that raced with ours.
 */
static void wsx_follow_owner(struct task_struct *owner, unsigned int cpu)
{
	const struct cpumask *mask;

	while (!(READ_ONCE(owner->flags) & PF_EXITING) && wsx_same_cgroups(owner, current)) {
		mask = &owner->cpus_mask;
		if (cpumask_test_cpu(cpu, mask) && cpu_active(cpu))
			mask = cpumask_of(cpu);
		if (likely(cpumask_subset(&current->cpus_mask, mask)) ||
		    set_cpus_allowed_ptr(current, mask))
			return;
	}
}

/*
 * Older vhost_task loops ignore resume work, so a file that we put last would
 * never be released. All of them run task work on a notify signal.
 */
static bool wsx_divert_resume_work(void)
{
	if (likely(!test_thread_flag(TIF_NOTIFY_RESUME)))
		return false;
	test_and_clear_thread_flag(TIF_NOTIFY_RESUME);
	if (task_work_pending(current))
		set_thread_flag(TIF_NOTIFY_SIGNAL);
	return true;
}

static void wsx_owned_put(struct wsx_owned *owned)
{
	if (refcount_dec_and_test(&owned->working))
		owned->ops->stopped(owned);
}

static void wsx_worker_left(struct wsx_owned_worker *worker)
{
	if (worker->left)
		return;
	worker->left = true;
	WRITE_ONCE(worker->p->host.thread, NULL);
	wsx_owned_put(worker->owned);
}

/* Called in a loop, in TASK_INTERRUPTIBLE; the loop sleeps if we return false. */
static bool wsx_worker_turn(void *data)
{
	struct wsx_owned_worker *worker = data;
	struct wsx_p *p = worker->p;

	if (unlikely(wsx_p_stopped(p))) {
		wsx_worker_left(worker);
		return false;
	}
	__set_current_state(TASK_RUNNING);
	if (wsx_divert_resume_work())
		return true;
	if (unlikely(!p->host.thread))
		WRITE_ONCE(p->host.thread, current);
	wsx_follow_owner(worker->owned->owner, p->cpu);
	if (wsx_p_run(p))
		cond_resched();
	if (unlikely(task_sigpending(current)))
		wsx_p_pause(p);
	return true;
}

static void wsx_worker_killed(void *data)
{
	struct wsx_owned_worker *worker = data;

	worker->owned->ops->killed(worker->owned);
	wsx_p_flush(worker->p);
	wsx_worker_left(worker);
}

static int wsx_add_worker(struct wsx_owned *owned, unsigned int cpu)
{
	struct wsx_owned_worker *worker __free(kfree) = NULL;
	struct wsx_p *p __free(kfree) = NULL;
	char name[TASK_COMM_LEN];

	worker = kzalloc(sizeof(*worker), GFP_KERNEL_ACCOUNT);
	p = wsx_p_alloc(owned->ex, cpu);
	if (!worker || !p)
		return -ENOMEM;
	scnprintf(name, sizeof(name), "wsx-ring/%u", cpu);
	worker->thread = wsx_vhost_task_create(wsx_worker_turn, wsx_worker_killed, worker, name);
	if (IS_ERR(worker->thread))
		return PTR_ERR(worker->thread);

	p->host.recall = WSX_RECALL;
	worker->owned = owned;
	worker->p = no_free_ptr(p);
	refcount_inc(&owned->working);
	list_add(&worker->node, &owned->workers);
	wsx_p_attach(worker->p);
	vhost_task_start(no_free_ptr(worker)->thread);
	return 0;
}

/* The CPU that should get a worker next: the caller's own, then others up to @wanted. */
static unsigned int wsx_next_cpu(struct wsx_owned *owned, unsigned int wanted)
{
	struct task_struct *owner = owned->owner;
	struct wsx_executor *ex = owned->ex;
	unsigned int cpu = wsx_host_cpu();

	if (READ_ONCE(owner->flags) & PF_EXITING)
		owner = current;
	if (!ex->by_cpu[cpu] && cpumask_test_cpu(cpu, &owner->cpus_mask))
		return cpu;
	if (ex->nr_ps < min_t(unsigned int, wanted, READ_ONCE(owner->nr_cpus_allowed))) {
		for_each_cpu_and(cpu, &owner->cpus_mask, cpu_online_mask) {
			if (!ex->by_cpu[cpu])
				return cpu;
		}
	}
	return ex->nr_ps ? nr_cpu_ids : wsx_host_cpu();
}

/*
 * Starts workers for @wanted tasks, as clones of the caller. Fails only if the
 * executor is left with none. One caller at a time.
 */
int wsx_owned_grow(struct wsx_owned *owned, unsigned int wanted)
{
	unsigned int cpu;
	int err;

	while ((cpu = wsx_next_cpu(owned, wanted)) < nr_cpu_ids) {
		if (owned->retry_at && time_before(jiffies, owned->retry_at))
			break;
		owned->retry_at = 0;
		err = wsx_add_worker(owned, cpu);
		if (err && !owned->ex->nr_ps)
			return err;
		/* At a thread limit, do not pay for a failed clone in every call. */
		if (err && err != -ERESTARTNOINTR)
			owned->retry_at = (jiffies + HZ) | 1;
		if (err)
			break;
	}
	return 0;
}

/* The caller becomes the owner. @flags are WSX_EXECUTOR_* bits. */
int wsx_owned_init(struct wsx_owned *owned, unsigned int flags, const struct wsx_owned_ops *ops)
{
	owned->ex = wsx_executor_alloc(flags);
	if (!owned->ex)
		return -ENOMEM;
	owned->owner = get_task_struct(current);
	owned->ops = ops;
	INIT_LIST_HEAD(&owned->workers);
	refcount_set(&owned->working, 1);
	return 0;
}

/*
 * Once no task is queued and nobody spawns. Does not wait: the workers of a
 * stopped or frozen process may take days.
 */
void wsx_owned_stop(struct wsx_owned *owned)
{
	struct wsx_owned_worker *worker;

	list_for_each_entry(worker, &owned->workers, node)
		wsx_p_stop(worker->p);
	wsx_owned_put(owned);
}

/* After &wsx_owned_ops.stopped, and not on a worker. */
void wsx_owned_destroy(struct wsx_owned *owned)
{
	struct wsx_owned_worker *worker, *next;

	list_for_each_entry_safe(worker, next, &owned->workers, node) {
		vhost_task_stop(worker->thread);
		kfree(worker);
	}
	wsx_executor_free(owned->ex);
	put_task_struct(owned->owner);
}
