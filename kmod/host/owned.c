// SPDX-License-Identifier: GPL-2.0-only
/*
 * Executors whose workers are kernel-mode threads of a process. They share its
 * credentials, memory, limits and cgroup because they are part of it.
 */

#include <linux/nospec.h>
#include <linux/sched/task.h>
#include <linux/task_work.h>

#include "compat.h"
#include "host/owned.h"
#include "host/params.h"
#include "host/roster.h"
#include "host/service.h"
#include "sched/sched.h"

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

static void wsx_worker_left(struct wsx_worker *w)
{
	struct wsx_owned *owned = w->p->ex->host;

	if (w->host.left)
		return;
	wsx_host_end(&w->host);
	wsx_owned_put(owned);
}

/* Called in a loop, in TASK_INTERRUPTIBLE; the loop sleeps if we return false. */
static bool wsx_worker_turn(void *data)
{
	struct wsx_worker *w = data;
	struct wsx_owned *owned = w->p->ex->host;

	if (unlikely(w->host.left))
		return false;
	__set_current_state(TASK_RUNNING);
	if (unlikely(wsx_p_stopped(w->p))) {
		wsx_worker_left(w);
		return true;
	}
	if (wsx_divert_resume_work())
		return true;
	if (unlikely(!w->host.thread))
		wsx_host_begin(&w->host);
	wsx_follow_owner(owned->owner, w->p->cpu);

	if (unlikely(wsx_is_spare(w))) {
		if (!wsx_stand_by(w)) {
			wsx_host_end(&w->host);
			queue_work(wsx_host_queue, &owned->reaper);
			wsx_owned_put(owned);
		}
		return true;
	}
	if (unlikely(wsx_may_retire(w->p)))
		wsx_p_retire(w->p);
	else if (wsx_p_run(w))
		cond_resched();
	if (unlikely(task_sigpending(current)) && !wsx_is_spare(w))
		wsx_p_pause(w->p);
	return true;
}

static void wsx_worker_killed(void *data)
{
	struct wsx_worker *w = data;
	struct wsx_owned *owned = w->p->ex->host;

	if (w->host.left)
		return;
	owned->ops->killed(owned);
	WRITE_ONCE(w->host.thread, NULL);
	/* Tasks may still come, from an interrupt or from another executor's last ones. */
	for (wsx_flush(w); !READ_ONCE(owned->stopping); wsx_flush(w))
		schedule_timeout_idle(1);
	wsx_worker_left(w);
}

/* Clones the caller. The thread is inactive until vhost_task_start(). */
static int wsx_clone_worker(struct wsx_worker *w)
{
	struct wsx_owned *owned = w->p->ex->host;
	struct vhost_task *thread;
	char name[TASK_COMM_LEN];

	scnprintf(name, sizeof(name), "wsx-ring/%u", w->p->cpu);
	thread = wsx_vhost_task_create(wsx_worker_turn, wsx_worker_killed, w, name);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	w->host.recall = WSX_RECALL;
	w->host.handle = thread;
	refcount_inc(&owned->working);
	return 0;
}

static int wsx_start_spare(struct wsx_worker *w)
{
	int err = wsx_clone_worker(w);

	if (!err)
		vhost_task_start(w->host.handle);
	return err;
}

static void wsx_starter_left(struct wsx_owned *owned)
{
	if (owned->starter_left)
		return;
	owned->starter_left = true;
	wsx_owned_put(owned);
}

static bool wsx_starter_wanted(struct wsx_owned *owned)
{
	return READ_ONCE(owned->stopping) || wsx_lacks_spares(owned->ex);
}

/* Only a thread of the process can clone it, and the workers may all be asleep. */
static bool wsx_starter_turn(void *data)
{
	struct wsx_owned *owned = data;

	if (owned->starter_left)
		return false;
	__set_current_state(TASK_RUNNING);
	if (wsx_divert_resume_work() ||
	    swait_event_interruptible_exclusive(owned->starter_wait, wsx_starter_wanted(owned)))
		return true;
	if (READ_ONCE(owned->stopping))
		wsx_starter_left(owned);
	else if (wsx_start_spares(owned->ex, wsx_start_spare))
		schedule_timeout_interruptible(WSX_RETRY_JIFFIES);
	return true;
}

static void wsx_starter_killed(void *data)
{
	wsx_starter_left(data);
}

static void wsx_owned_tend(struct wsx_executor *ex)
{
	struct wsx_owned *owned = ex->host;

	/* Not vhost_task_wake(), which early 6.12 releases allow only while the thread lives. */
	swake_up_one(&owned->starter_wait);
}

static bool wsx_may_clone(const struct wsx_owned *owned)
{
	return !owned->retry_at || !time_before(jiffies, owned->retry_at);
}

/* At a thread limit, do not pay for a failed clone in every call. */
static void wsx_note_clone(struct wsx_owned *owned, int err)
{
	owned->retry_at = err && err != -ERESTARTNOINTR ? (jiffies + HZ) | 1 : 0;
}

/* Before the first task that may sleep, after wsx_owned_grow(). */
void wsx_owned_allow_spares(struct wsx_owned *owned)
{
	struct vhost_task *starter;

	if (likely(READ_ONCE(owned->starter)))
		return;
	guard(mutex)(&owned->lock);
	if (owned->starter || !wsx_may_clone(owned))
		return;
	starter = wsx_vhost_task_create(wsx_starter_turn, wsx_starter_killed, owned, "wsx-starter");
	wsx_note_clone(owned, PTR_ERR_OR_ZERO(starter));
	if (IS_ERR(starter))
		return;
	refcount_inc(&owned->working);
	vhost_task_start(starter);
	WRITE_ONCE(owned->starter, starter);
}

static const struct cpumask *wsx_owners_cpus(struct wsx_owned *owned)
{
	return READ_ONCE(owned->owner->flags) & PF_EXITING ? &current->cpus_mask :
							     &owned->owner->cpus_mask;
}

/* Wants the reserved Ps, and those of the owner's mask as far as the limit allows. */
static void wsx_choose_ps(struct wsx_owned *owned)
{
	struct wsx_executor *ex = owned->ex;
	unsigned int i, serving = 0;
	struct wsx_p *p;

	lockdep_assert_held(&owned->lock);
	cpumask_copy(owned->cpus, wsx_owners_cpus(owned));
	for (i = 0; i < ex->nr_ps; i++)
		serving += ex->ps[i]->reserved && cpumask_test_cpu(ex->ps[i]->cpu, owned->cpus);
	for (i = 0; i < ex->nr_ps; i++) {
		p = ex->ps[i];
		p->wanted = serving < owned->max_workers && cpumask_test_cpu(p->cpu, owned->cpus);
		serving += p->wanted && !p->reserved;
		p->wanted |= p->reserved;
	}
	/* Its worker goes where the owner may, until a P can be added there. */
	if (!serving && ex->nr_ps)
		ex->ps[0]->wanted = true;
	WRITE_ONCE(owned->nr_serving, serving);
	/* Not expedited, or any user could keep interrupting other CPUs. */
	wsx_review_ps(ex, synchronize_rcu);
}

/* The CPU that should get a P next: the caller's own, then others up to @wanted. */
static unsigned int wsx_next_cpu(struct wsx_owned *owned, unsigned int wanted)
{
	unsigned int cpu = wsx_host_cpu(), serving = READ_ONCE(owned->nr_serving);
	struct wsx_executor *ex = owned->ex;

	if (serving >= READ_ONCE(owned->max_workers))
		return nr_cpu_ids;
	if (!wsx_cpu_p(ex, cpu) && cpumask_test_cpu(cpu, owned->cpus))
		return cpu;
	if (serving < min(wanted, num_online_cpus())) {
		for_each_cpu_and(cpu, owned->cpus, cpu_online_mask) {
			if (!wsx_cpu_p(ex, cpu))
				return cpu;
		}
	}
	return wsx_nr_ps(ex) ? nr_cpu_ids : wsx_host_cpu();
}

static int wsx_start_p(struct wsx_owned *owned, unsigned int cpu)
{
	struct wsx_p *p;
	int err = wsx_add_p(owned->ex, cpu, wsx_clone_worker, &p);

	if (!err)
		vhost_task_start(p->worker->host.handle);
	return err;
}

/*
 * Follows the owner's CPU mask, and starts workers for @wanted tasks, as clones
 * of the caller. Fails only if the executor is left with none.
 */
int wsx_owned_grow(struct wsx_owned *owned, unsigned int wanted)
{
	unsigned int cpu;
	int err = 0;

	if (likely(cpumask_equal(owned->cpus, wsx_owners_cpus(owned)) &&
		   wsx_next_cpu(owned, wanted) >= nr_cpu_ids))
		return 0;

	guard(mutex)(&owned->lock);
	wsx_choose_ps(owned);
	while (!err && (cpu = wsx_next_cpu(owned, wanted)) < nr_cpu_ids && wsx_may_clone(owned)) {
		err = wsx_start_p(owned, cpu);
		if (!owned->ex->nr_ps)
			return err;
		wsx_note_clone(owned, err);
		wsx_choose_ps(owned);
	}
	return 0;
}

/* Keeps a P on @cpu in service for good, whatever the limit, so that tasks can be pinned to it. */
int wsx_owned_reserve(struct wsx_owned *owned, unsigned int cpu)
{
	struct wsx_p *p;
	int err;

	if (cpu >= nr_cpu_ids || !cpu_online(cpu) || !cpumask_test_cpu(cpu, wsx_owners_cpus(owned)))
		return -ENODEV;
	cpu = array_index_nospec(cpu, nr_cpu_ids);
	p = wsx_cpu_p(owned->ex, cpu);
	if (likely(p && READ_ONCE(p->reserved)))
		return 0;

	guard(mutex)(&owned->lock);
	err = wsx_find_p(owned->ex, cpu) ? 0 : wsx_start_p(owned, cpu);
	if (err)
		return err;
	WRITE_ONCE(wsx_find_p(owned->ex, cpu)->reserved, true);
	wsx_choose_ps(owned);
	return 0;
}

/* @max_workers is 0 for no limit. */
void wsx_owned_limit(struct wsx_owned *owned, unsigned int max_workers)
{
	guard(mutex)(&owned->lock);
	WRITE_ONCE(owned->max_workers, max_workers ?: UINT_MAX);
	wsx_choose_ps(owned);
}

static void wsx_stop_thread(void *thread)
{
	vhost_task_stop(thread);
}

static void wsx_owned_reap(struct work_struct *work)
{
	wsx_reap(container_of(work, struct wsx_owned, reaper)->ex, wsx_stop_thread);
}

/* The caller becomes the owner. @flags are WSX_EXECUTOR_* bits. */
int wsx_owned_init(struct wsx_owned *owned, unsigned int flags, const struct wsx_owned_ops *ops,
		   void *user)
{
	char name[TASK_COMM_LEN];

	get_task_comm(name, current);
	if (!zalloc_cpumask_var(&owned->cpus, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;
	owned->ex = wsx_executor_alloc(flags);
	if (!owned->ex || wsx_roster_add(owned->ex, name, task_tgid(current))) {
		if (owned->ex)
			wsx_executor_free(owned->ex);
		free_cpumask_var(owned->cpus);
		return -ENOMEM;
	}
	mutex_init(&owned->lock);
	owned->max_workers = UINT_MAX;
	owned->owner = get_task_struct(current);
	owned->ops = ops;
	owned->user = user;
	owned->ex->max_spares = wsx_ring_spares();
	owned->ex->tend = wsx_owned_tend;
	owned->ex->host = owned;
	init_swait_queue_head(&owned->starter_wait);
	INIT_WORK(&owned->reaper, wsx_owned_reap);
	refcount_set(&owned->working, 1);
	return 0;
}

/*
 * Once no task is queued and nobody spawns. Does not wait: the workers of a
 * stopped or frozen process may take days.
 */
void wsx_owned_stop(struct wsx_owned *owned)
{
	unsigned int i;

	WRITE_ONCE(owned->stopping, true);
	for (i = 0; i < owned->ex->nr_ps; i++)
		wsx_p_stop(owned->ex->ps[i]);
	wsx_owned_tend(owned->ex);
	wsx_owned_put(owned);
}

/* After &wsx_owned_ops.stopped, and not on a worker. */
void wsx_owned_destroy(struct wsx_owned *owned)
{
	cancel_work_sync(&owned->reaper);
	wsx_reap(owned->ex, wsx_stop_thread);
	wsx_executor_silence(owned->ex);
	if (owned->starter)
		vhost_task_stop(owned->starter);
	wsx_roster_remove(owned->ex);
	wsx_executor_free(owned->ex);
	free_cpumask_var(owned->cpus);
	put_task_struct(owned->owner);
}
