// SPDX-License-Identifier: GPL-2.0-only
/* The executors that wsx's own are compared with. */

#include <uapi/wsx.h>
#include <wsx/executor.h>

#include "bench.h"
#include "compat.h"

struct workqueue_struct *bench_percpu, *bench_unbound, *bench_ordered, *bench_highpri;
struct wsx_executor *bench_private, *bench_unweighted;
DEFINE_PER_CPU(struct kthread_worker *, bench_kthread);
struct kthread_worker *bench_far_kthread;

void bench_peers_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(bench_kthread, cpu))
			kthread_destroy_worker(per_cpu(bench_kthread, cpu));
	}
	if (bench_percpu)
		destroy_workqueue(bench_percpu);
	if (bench_unbound)
		destroy_workqueue(bench_unbound);
	if (bench_ordered)
		destroy_workqueue(bench_ordered);
	if (bench_highpri)
		destroy_workqueue(bench_highpri);
	if (!IS_ERR_OR_NULL(bench_private))
		wsx_executor_destroy(bench_private);
	if (!IS_ERR_OR_NULL(bench_unweighted))
		wsx_executor_destroy(bench_unweighted);
}

int bench_peers_init(void)
{
	static const struct wsx_executor_attr unweighted = { .flags = WSX_EXECUTOR_NO_WEIGHTS };
	struct kthread_worker *worker;
	unsigned int cpu;

	if (!bench_wsx_covers_cpus()) {
		pr_err("wsx_bench: wsx must have every online CPU; see isolcpus and wsx.cpus\n");
		return -EXDEV;
	}
	bench_percpu = alloc_workqueue("bench_percpu", WQ_PERCPU, WQ_MAX_ACTIVE);
	bench_unbound = alloc_workqueue("bench_unbound", WQ_UNBOUND, WQ_MAX_ACTIVE);
	bench_ordered = alloc_ordered_workqueue("bench_ordered", 0);
	bench_highpri = alloc_workqueue("bench_highpri", WQ_PERCPU | WQ_HIGHPRI, WQ_MAX_ACTIVE);
	bench_private = wsx_executor_create("bench", NULL);
	bench_unweighted = wsx_executor_create("unweighted", &unweighted);
	if (!bench_percpu || !bench_unbound || !bench_ordered || !bench_highpri ||
	    IS_ERR(bench_private) || IS_ERR(bench_unweighted))
		goto fail;
	for_each_online_cpu(cpu) {
		worker = kthread_run_worker_on_cpu(cpu, 0, "bench_kthread/%u");
		if (IS_ERR(worker))
			goto fail;
		per_cpu(bench_kthread, cpu) = worker;
		bench_far_kthread = worker;
	}
	return 0;
fail:
	bench_peers_exit();
	return -ENOMEM;
}

/* Rows use every online CPU. That would be unfair to wsx, and disturb CPUs that are set aside. */
bool bench_wsx_covers_cpus(void)
{
	struct wsx_gauges gauges;

	wsx_executor_gauges(wsx_system, &gauges);
	return gauges.ps == num_online_cpus();
}

/* Not if a CPU has come online since the module was loaded. */
bool bench_peers_cover_cpus(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (!per_cpu(bench_kthread, cpu))
			return false;
	}
	return true;
}

/* NULL if @who is no workqueue. */
struct workqueue_struct *bench_workqueue(enum bench_contestant who)
{
	return who == BENCH_PERCPU ? bench_percpu : who == BENCH_UNBOUND ? bench_unbound :
	       who == BENCH_ORDERED ? bench_ordered : NULL;
}

/* For items that sleep, as many threads as wsx has. For others, more than CPUs only cost. */
void bench_peers_tune(bool sleepy)
{
	unsigned int threads = 1 + WSX_DEFAULT_SPARES;
	unsigned int active = num_online_cpus() * (sleepy ? threads : 1);

	workqueue_set_max_active(bench_percpu, sleepy ? threads : WQ_MAX_ACTIVE);
	/* The two items of sync.cond wait for each other. */
	workqueue_set_max_active(bench_unbound, clamp_t(int, active, 2, WQ_MAX_ACTIVE));
}

/* Returns once no executor is inside a task that has already been counted. */
void bench_peers_flush(void)
{
	unsigned int cpu;

	wsx_synchronize(wsx_system);
	wsx_synchronize(wsx_highpri);
	wsx_synchronize(bench_private);
	wsx_synchronize(bench_unweighted);
	flush_workqueue(bench_highpri);
	flush_workqueue(bench_ordered);
	flush_workqueue(bench_percpu);
	flush_workqueue(bench_unbound);
	for_each_online_cpu(cpu)
		kthread_flush_worker(per_cpu(bench_kthread, cpu));
}
