// SPDX-License-Identifier: GPL-2.0-only
/* A worker's thread, of either kind: noticing that it sleeps, and looking at it from outside. */

#include <linux/moduleparam.h>
#include <linux/ratelimit.h>
#include <linux/smp.h>
#include <linux/string_helpers.h>
#include <linux/topology.h>

#include "compat.h"
#include "sched/sched.h"

/* Starts, stops and frees threads. */
struct workqueue_struct *wsx_host_queue;

/* Tests turn this off while they make an executor, as if the kernel had no notifiers. */
bool wsx_host_notifies = IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS);
EXPORT_SYMBOL_IF_KUNIT(wsx_host_notifies);

static unsigned int stall_ms = 10000;
module_param(stall_ms, uint, 0644);
MODULE_PARM_DESC(stall_ms, "Log a task that holds up a queue for this long; 0 for never (10000)");

static void wsx_worker_blocked(struct irq_work *work)
{
	wsx_call_spare(container_of(work, struct wsx_worker, host.blocked)->p);
}

#ifdef CONFIG_PREEMPT_NOTIFIERS
static void wsx_sched_in(struct preempt_notifier *notifier, int cpu)
{
}

/* Under the runqueue's lock, and for preemption too. */
static void wsx_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct wsx_worker *w = container_of(notifier, struct wsx_worker, host.notifier);

	if (w->turn & 1 && !wsx_is_spare(w) && !task_is_runnable(current))
		irq_work_queue(&w->host.blocked);
}

static struct preempt_ops wsx_preempt_ops = {
	.sched_in	= wsx_sched_in,
	.sched_out	= wsx_sched_out,
};

static void wsx_notify(struct wsx_host *host, bool on)
{
	guard(preempt)();
	wsx_host_listen(host, false);
	preempt_notifier_init(&host->notifier, on ? &wsx_preempt_ops : NULL);
	wsx_host_listen(host, true);
}
#else
static void preempt_notifier_inc(void)
{
}

static void preempt_notifier_dec(void)
{
}

static void wsx_notify(struct wsx_host *host, bool on)
{
}
#endif

int __init wsx_hosts_init(void)
{
	wsx_host_queue = alloc_workqueue("wsx_host", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!wsx_host_queue)
		return -ENOMEM;
	preempt_notifier_inc();
	return 0;
}

/* Also waits for a ring's teardown that has dropped its module reference but not returned. */
void wsx_hosts_exit(void)
{
	destroy_workqueue(wsx_host_queue);
	preempt_notifier_dec();
}

void wsx_host_init(struct wsx_host *host)
{
	init_swait_queue_head(&host->wait);
	host->blocked = IRQ_WORK_INIT_HARD(wsx_worker_blocked);
}

/* The calling thread becomes the worker's. */
void wsx_host_begin(struct wsx_host *host)
{
	WRITE_ONCE(host->thread, current);
	wsx_notify(host, wsx_host_notifies);
}

/* From now on wsx_reap() may stop the calling thread. */
void wsx_host_end(struct wsx_host *host)
{
	wsx_notify(host, false);
	irq_work_sync(&host->blocked);
	WRITE_ONCE(host->thread, NULL);
	/* Pairs with wsx_reap(). */
	smp_store_release(&host->left, true);
}

bool wsx_host_asleep(struct wsx_host *host)
{
	struct task_struct *thread;
	bool asleep;

	rcu_read_lock();
	thread = READ_ONCE(host->thread);
	asleep = thread && !task_is_running(thread);
	rcu_read_unlock();
	return asleep;
}

u64 wsx_host_runtime(struct wsx_host *host)
{
	struct task_struct *thread;
	u64 runtime;

	rcu_read_lock();
	thread = READ_ONCE(host->thread);
	runtime = thread ? READ_ONCE(thread->se.sum_exec_runtime) : 0;
	rcu_read_unlock();
	return runtime;
}

unsigned long wsx_host_switches(struct wsx_host *host)
{
	struct task_struct *thread;
	unsigned long switches;

	rcu_read_lock();
	thread = READ_ONCE(host->thread);
	switches = thread ? READ_ONCE(thread->nvcsw) + READ_ONCE(thread->nivcsw) : 0;
	rcu_read_unlock();
	return switches;
}

u64 wsx_host_stall_ns(void)
{
	unsigned int ms = READ_ONCE(stall_ms);

	/* Its alarm may ring again and again, in a hard interrupt. */
	return ms ? max(ms, 10U) * (u64)NSEC_PER_MSEC : 0;
}

/* A ring's owner chooses the name, and can cause stalls at will, so rings have their own limit. */
void wsx_host_report_stall(struct wsx_worker *w, const char *queue)
{
	static DEFINE_RATELIMIT_STATE(of_modules, 5 * HZ, 10);
	static DEFINE_RATELIMIT_STATE(of_rings, 5 * HZ, 10);
	struct wsx_executor *ex = w->p->ex;
	char name[4 * WSX_NAME_LEN] = "";

	string_escape_str(ex->name, name, sizeof(name), ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND,
			  "\\");
	if (!__ratelimit(ex->lanes ? &of_modules : &of_rings))
		return;
	pr_warn("wsx: executor %u (%s), CPU %u: %ps has been %s for over %u ms, and holds up %s; no spare has taken over (%u threads, of at most %u)\n",
		ex->id, name, w->p->cpu, READ_ONCE(w->fn),
		wsx_host_asleep(&w->host) ? "asleep" : "running", READ_ONCE(stall_ms),
		queue, wsx_nr_workers(w->p), ex->max_spares + 1);
}

static void wsx_barrier(void *unused)
{
	/* Stands in for the barriers that the interrupted thread leaves out. */
	smp_mb();
}

/* As membarrier() does. A thread that is switched out or moved passes a barrier anyway. */
void wsx_host_fence(void *thread)
{
	/* Orders the caller's store before the look at the thread's CPU. */
	smp_mb();
	smp_call_function_single(task_cpu(thread), wsx_barrier, NULL, true);
	/* And the interrupt before the caller's loads. */
	smp_mb();
}

void wsx_host_fence_worker(struct wsx_host *host)
{
	struct task_struct *thread;

	rcu_read_lock();
	thread = READ_ONCE(host->thread);
	if (thread)
		wsx_host_fence(thread);
	rcu_read_unlock();
}

unsigned int wsx_host_distance(unsigned int cpu, unsigned int other)
{
	if (cpu == other || cpumask_test_cpu(other, topology_sibling_cpumask(cpu)))
		return 0;
	if (cpu_to_node(cpu) != cpu_to_node(other))
		return 3;
	return wsx_cpus_share_cache(cpu, other) ? 1 : 2;
}

void wsx_host_sleep_for(struct wsx_host *host, const int *word, int value, u64 ns)
{
	wsx_host_wait(host, word, value,
		      ns == U64_MAX ? MAX_SCHEDULE_TIMEOUT : nsecs_to_jiffies(ns) + 1);
}
