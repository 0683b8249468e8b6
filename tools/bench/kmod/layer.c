// SPDX-License-Identifier: GPL-2.0-only
/* wq.queue and wq.flush: the same calls, on the kernel's workqueues and through wsx's layer. */

#include <linux/vmalloc.h>

#include "bench.h"
#include "compat.h"
#include "wq/wq.h"

static DEFINE_PER_CPU(unsigned int, runs);

static void count_run(struct work_struct *work)
{
	this_cpu_inc(runs);
}

static unsigned int take_runs(void)
{
	unsigned int cpu, sum = 0;

	for_each_possible_cpu(cpu)
		sum += xchg(per_cpu_ptr(&runs, cpu), 0);
	return sum;
}

static __always_inline void drive(struct workqueue_struct *wq, struct work_struct *works,
				  unsigned int count, bool flush_each, bool layer)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		(layer ? wsx_queue_work_on : queue_work_on)(WORK_CPU_UNBOUND, wq, &works[i]);
		if (flush_each)
			(layer ? wsx_flush_work : flush_work)(&works[i]);
	}
	(layer ? wsx_flush_workqueue : __flush_workqueue)(wq);
}

s64 bench_layer(const char *row, enum bench_contestant who, unsigned int count)
{
	bool flush_each = !strcmp(row, "wq.flush"), layer = who == BENCH_WSX;
	struct workqueue_struct *wq = who == BENCH_PERCPU ? bench_percpu : bench_unbound;
	struct work_struct *works = vmalloc_array(count, sizeof(*works));
	unsigned int i;
	s64 took;

	if (layer)
		wq = wsx_alloc_workqueue("bench_layer", WQ_PERCPU, 0);
	if (!works || !wq) {
		took = -ENOMEM;
		goto free;
	}
	for (i = 0; i < count; i++)
		INIT_WORK(&works[i], count_run);
	took = ktime_get_ns();
	if (layer)
		drive(wq, works, count, flush_each, true);
	else
		drive(wq, works, count, flush_each, false);
	took = ktime_get_ns() - took;
	if (take_runs() != count)
		took = -EBADE;
free:
	if (layer && wq)
		wsx_destroy_workqueue(wq);
	vfree(works);
	return took;
}
