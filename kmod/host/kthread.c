// SPDX-License-Identifier: GPL-2.0-only
/* Executors whose workers are kthreads, and how they follow CPUs that come and go. */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>
#include <uapi/linux/sched/types.h>

#include "host/kthread.h"
#include "host/roster.h"
#include "host/service.h"
#include "sched/sched.h"

#define WSX_EXECUTOR_FLAGS \
	(WSX_EXECUTOR_STEAL_FIRST | WSX_EXECUTOR_NO_FREEZE | WSX_EXECUTOR_NO_WEIGHTS)
/* The least that the kernel grants. */
#define WSX_SHORT_SLICE_NS	100000

struct wsx_kthreads {
	struct wsx_executor *ex;
	int nice;
	cpumask_var_t cpus;		/* workers read it without the lock */
	cpumask_var_t housekeeping;	/* a copy, since the kernel's can be freed */
	struct hlist_node hotplug;
	struct delayed_work tend;
	struct mutex lock;	/* for starting, moving and reaping threads */
	int err;		/* the first failure to start a P */
};

static enum cpuhp_state wsx_hotplug_state;

/* Where a thread waits while its own CPU is away: never on an isolated one that is not ours. */
static const struct cpumask *wsx_refuge(struct wsx_kthreads *kthreads)
{
	unsigned int cpu = cpumask_first_and(kthreads->cpus, cpu_active_mask);

	return cpu < nr_cpu_ids ? cpumask_of(cpu) : kthreads->housekeeping;
}

static const struct cpumask *wsx_home(struct wsx_p *p)
{
	if (READ_ONCE(p->offline) || cpu_dying(p->cpu))
		return wsx_refuge(p->ex->host);
	return cpumask_of(p->cpu);
}

/* The loop repairs a move that raced with a CPU's return. */
static noinline void wsx_go_home(struct wsx_p *p)
{
	while (!cpumask_subset(current->cpus_ptr, wsx_home(p)) &&
	       !set_cpus_allowed_ptr(current, wsx_home(p)))
		;
}

static int wsx_kthread(void *data)
{
	struct wsx_worker *w = data;
	struct wsx_p *p = w->p;

	if (!(p->ex->flags & WSX_EXECUTOR_NO_FREEZE))
		set_freezable();
	wsx_host_begin(&w->host);
	while (likely(!wsx_p_stopped(p))) {
		if (unlikely(current->nr_cpus_allowed != 1 || wsx_host_cpu() != p->cpu))
			wsx_go_home(p);
		if (unlikely(freezing(current))) {
			if (!wsx_is_spare(w))
				wsx_p_pause(p);
			try_to_freeze();
		} else if (unlikely(wsx_is_spare(w))) {
			if (!wsx_stand_by(w))
				break;
		} else if (unlikely(wsx_may_retire(p))) {
			wsx_p_retire(p);
		} else if (wsx_p_run(w)) {
			cond_resched();
		}
	}
	wsx_host_end(&w->host);
	if (!wsx_p_stopped(p))
		p->ex->tend(p->ex);
	return 0;
}

/* The thread is inactive until it is woken. */
static int wsx_create_kthread(struct wsx_worker *w)
{
	struct wsx_kthreads *kthreads = w->p->ex->host;
	struct sched_attr attr = {
		.sched_policy	= SCHED_NORMAL,
		.sched_nice	= kthreads->nice,
		.sched_runtime	= kthreads->nice < 0 ? WSX_SHORT_SLICE_NS : 0,
	};
	unsigned int cpu = w->p->cpu;
	struct task_struct *thread;

	thread = kthread_create_on_node(wsx_kthread, w, cpu_to_node(cpu), "%.15s/%u",
					w->p->ex->name, cpu);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	WARN_ON_ONCE(sched_setattr_nocheck(thread, &attr));
	kthread_bind(thread, cpu);
	w->host.handle = get_task_struct(thread);
	return 0;
}

static int wsx_start_spare(struct wsx_worker *w)
{
	int err = wsx_create_kthread(w);

	if (!err)
		wake_up_process(w->host.handle);
	return err;
}

static void wsx_stop_kthread(void *thread)
{
	kthread_stop_put(thread);
}

static void wsx_tend_work(struct work_struct *work)
{
	struct wsx_kthreads *kthreads = container_of(work, struct wsx_kthreads, tend.work);

	guard(mutex)(&kthreads->lock);
	wsx_reap(kthreads->ex, wsx_stop_kthread);
	if (wsx_start_spares(kthreads->ex, wsx_start_spare))
		queue_delayed_work(wsx_host_queue, &kthreads->tend, WSX_RETRY_JIFFIES);
}

static void wsx_tend(struct wsx_executor *ex)
{
	struct wsx_kthreads *kthreads = ex->host;

	queue_delayed_work(wsx_host_queue, &kthreads->tend, 0);
}

/* Gives @cpu a P and its reserve, if it lacks them. wsx_apply_mask() follows. */
static int wsx_provide_p(struct wsx_executor *ex, unsigned int cpu)
{
	struct wsx_p *p = wsx_find_p(ex, cpu);
	int err = 0;

	if (!p) {
		err = wsx_add_p(ex, cpu, wsx_create_kthread, &p);
		if (err)
			return err;
		wake_up_process(p->worker->host.handle);
	}
	/* No spare expires below this number. */
	while (!err && wsx_nr_workers(p) <= ex->reserved_spares)
		err = wsx_add_spare(p, wsx_start_spare);
	return err;
}

static void wsx_apply_mask(struct wsx_kthreads *kthreads)
{
	struct wsx_executor *ex = kthreads->ex;
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++)
		ex->ps[i]->wanted = cpumask_test_cpu(ex->ps[i]->cpu, kthreads->cpus);
	wsx_review_ps(ex, synchronize_rcu_expedited);
}

/*
 * Moves the threads at once. Left alone, the kernel would push them to any CPU,
 * an isolated one included, and a pinned task could start before its worker is back.
 */
static void wsx_note_hotplug(struct wsx_executor *ex, unsigned int cpu, bool offline)
{
	struct wsx_worker *w;
	struct wsx_p *p;
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++) {
		p = ex->ps[i];
		if (p->cpu == cpu)
			WRITE_ONCE(p->offline, offline);
		wsx_for_each_worker(w, p) {
			if (w->host.handle && (p->cpu == cpu || p->offline))
				set_cpus_allowed_ptr(w->host.handle, wsx_home(p));
		}
	}
}

/* Never fails: a CPU without a P is no reason to keep the CPU offline. */
static int wsx_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct wsx_kthreads *kthreads = container_of(node, struct wsx_kthreads, hotplug);
	int err;

	guard(mutex)(&kthreads->lock);
	wsx_note_hotplug(kthreads->ex, cpu, false);
	if (cpumask_test_cpu(cpu, kthreads->cpus)) {
		err = wsx_provide_p(kthreads->ex, cpu);
		kthreads->err = kthreads->err ?: err;
	}
	wsx_apply_mask(kthreads);
	return 0;
}

static int wsx_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct wsx_kthreads *kthreads = container_of(node, struct wsx_kthreads, hotplug);

	guard(mutex)(&kthreads->lock);
	wsx_note_hotplug(kthreads->ex, cpu, true);
	wsx_apply_mask(kthreads);
	return 0;
}

/**
 * wsx_executor_set_cpus - change a running executor's CPUs
 * @ex: the executor
 * @cpus: its new mask, or NULL for the default
 *
 * Loses no task. A P that is dropped runs the tasks pinned to it, and within a
 * tick of that leaves the rest to the others. Its thread then sleeps until its
 * CPU is wanted again.
 *
 * Context: Process context; sleeps. Not under cpus_read_lock().
 * Return: 0; or, with the mask unchanged, -EINVAL if @cpus has no online CPU, or
 * whatever allocating and starting threads gave.
 */
int wsx_executor_set_cpus(struct wsx_executor *ex, const struct cpumask *cpus)
{
	struct wsx_kthreads *kthreads = ex->host;
	unsigned int cpu;
	int err;

	cpus = cpus ?: kthreads->housekeeping;
	guard(cpus_read_lock)();
	guard(mutex)(&kthreads->lock);
	err = cpumask_intersects(cpus, cpu_online_mask) ? 0 : -EINVAL;
	for_each_cpu_and(cpu, cpus, cpu_online_mask)
		err = err ?: wsx_provide_p(ex, cpu);
	if (!err)
		cpumask_copy(kthreads->cpus, cpus);
	wsx_apply_mask(kthreads);
	return err;
}
EXPORT_SYMBOL_GPL(wsx_executor_set_cpus);

int __init wsx_kthreads_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "wsx:online", wsx_cpu_online,
					    wsx_cpu_offline);

	if (state < 0)
		return state;
	wsx_hotplug_state = state;
	return 0;
}

void wsx_kthreads_exit(void)
{
	cpuhp_remove_multi_state(wsx_hotplug_state);
}

static void wsx_kthreads_discard(struct wsx_kthreads *kthreads)
{
	if (kthreads->ex) {
		wsx_roster_remove(kthreads->ex);
		kvfree(kthreads->ex->lanes);
		wsx_executor_free(kthreads->ex);
	}
	free_cpumask_var(kthreads->cpus);
	free_cpumask_var(kthreads->housekeeping);
	kfree(kthreads);
}

static void wsx_kthreads_free(struct wsx_kthreads *kthreads)
{
	struct wsx_executor *ex = kthreads->ex;
	struct wsx_worker *w;
	unsigned int i;

	if (!hlist_unhashed(&kthreads->hotplug))
		cpuhp_state_remove_instance_nocalls(wsx_hotplug_state, &kthreads->hotplug);
	disable_delayed_work_sync(&kthreads->tend);
	for (i = 0; i < ex->nr_ps; i++) {
		wsx_p_stop(ex->ps[i]);
		wsx_for_each_worker(w, ex->ps[i]) {
			if (w->host.handle)
				wsx_stop_kthread(w->host.handle);
		}
	}
	wsx_executor_silence(ex);
	wsx_kthreads_discard(kthreads);
}

static struct wsx_kthreads *wsx_kthreads_alloc(const char *name,
					       const struct wsx_executor_attr *attr)
{
	struct wsx_kthreads *kthreads = kzalloc(sizeof(*kthreads), GFP_KERNEL);
	struct wsx_executor *ex;

	if (!kthreads)
		return NULL;
	ex = wsx_executor_alloc(attr->flags);
	kthreads->ex = ex;
	if (ex)
		ex->lanes = kvcalloc(nr_cpu_ids, sizeof(*ex->lanes), GFP_KERNEL);
	if (!ex || !ex->lanes || !zalloc_cpumask_var(&kthreads->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&kthreads->housekeeping, GFP_KERNEL) ||
	    wsx_roster_add(ex, name, NULL)) {
		wsx_kthreads_discard(kthreads);
		return NULL;
	}
	ex->max_spares = attr->max_spares ?: WSX_DEFAULT_SPARES;
	ex->reserved_spares = attr->reserved_spares;
	ex->seed = attr->seed ?: ex->seed;
	ex->tend = wsx_tend;
	ex->host = kthreads;
	kthreads->nice = attr->nice;
	mutex_init(&kthreads->lock);
	INIT_DELAYED_WORK(&kthreads->tend, wsx_tend_work);

	rcu_read_lock();
	cpumask_and(kthreads->housekeeping, housekeeping_cpumask(HK_TYPE_DOMAIN),
		    housekeeping_cpumask(HK_TYPE_WQ));
	rcu_read_unlock();
	cpumask_copy(kthreads->cpus, attr->cpus ?: kthreads->housekeeping);
	return kthreads;
}

/**
 * wsx_executor_create - start an executor with its own kthreads
 * @name: its threads are called "name/CPU"
 * @attr: its CPUs, flags, priority and spares, or NULL for the defaults
 *
 * A CPU of the mask that is offline gets its P when it comes online.
 *
 * Context: Process context; sleeps. Not under cpus_read_lock().
 * Return: The executor, or an ERR_PTR(): -EINVAL for an unknown flag or nice
 * level, a mask with no online CPU or more reserved spares than the most, -E2BIG
 * above WSX_MAX_SPARES, or whatever allocating and starting threads gave.
 */
struct wsx_executor *wsx_executor_create(const char *name, const struct wsx_executor_attr *attr)
{
	static const struct wsx_executor_attr defaults;
	struct wsx_kthreads *kthreads;
	int err;

	attr = attr ?: &defaults;
	if (attr->flags & ~WSX_EXECUTOR_FLAGS || attr->nice < MIN_NICE || attr->nice > MAX_NICE ||
	    attr->reserved_spares > (attr->max_spares ?: WSX_DEFAULT_SPARES))
		return ERR_PTR(-EINVAL);
	if (attr->max_spares > WSX_MAX_SPARES)
		return ERR_PTR(-E2BIG);
	kthreads = wsx_kthreads_alloc(name, attr);
	if (!kthreads)
		return ERR_PTR(-ENOMEM);

	err = cpuhp_state_add_instance(wsx_hotplug_state, &kthreads->hotplug) ?: kthreads->err;
	if (!err && wsx_nr_ps(kthreads->ex))
		return kthreads->ex;
	wsx_kthreads_free(kthreads);
	return ERR_PTR(err ?: -EINVAL);
}
EXPORT_SYMBOL_GPL(wsx_executor_create);

/**
 * wsx_executor_destroy - run what is left, then free an executor
 * @ex: from wsx_executor_create(), with no timer pending, no task parked and no
 *	caller in a group
 *
 * Its own tasks may go on spawning. Nothing else may start to.
 *
 * Context: Process context; sleeps. Not from a task of @ex, or under cpus_read_lock().
 */
void wsx_executor_destroy(struct wsx_executor *ex)
{
	/* A task can finish before the wsx_spawn() that queued it has returned. */
	wsx_executor_drain(ex);
	synchronize_rcu_expedited();
	wsx_kthreads_free(ex->host);
}
EXPORT_SYMBOL_GPL(wsx_executor_destroy);
