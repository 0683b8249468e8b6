// SPDX-License-Identifier: GPL-2.0-only
/* wq.*: the same calls, on the kernel's workqueues and through wsx's layer. */

#include <linux/vmalloc.h>

#include "bench.h"
#include "compat.h"
#include "wq/wq.h"

enum shape { QUEUE, UNBOUND, ORDERED, FLUSH, DELAYED, CANCEL, LIFE };

static const char * const shape_names[] = {
	"wq.queue", "wq.unbound", "wq.ordered", "wq.flush", "wq.delayed", "wq.cancel", "wq.life",
};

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

#define CALL(name) (layer ? wsx_##name : name)

static __always_inline struct workqueue_struct *create(enum shape shape, bool layer)
{
	unsigned int flags = shape == ORDERED ? WQ_UNBOUND | __WQ_ORDERED :
			     shape == UNBOUND ? WQ_UNBOUND : WQ_PERCPU;

	return layer ? wsx_alloc_workqueue("bench_layer", flags, shape == ORDERED) :
		       alloc_workqueue("bench_layer", flags, shape == ORDERED);
}

/* Returns whether the item will never run. */
static __always_inline bool call(enum shape shape, struct workqueue_struct *wq,
				 struct work_struct *work, bool layer)
{
	struct delayed_work *dwork = to_delayed_work(work);

	if (shape == DELAYED) {
		CALL(queue_delayed_work_on)(WORK_CPU_UNBOUND, wq, dwork, 60 * HZ);
		CALL(mod_delayed_work_on)(WORK_CPU_UNBOUND, wq, dwork, 30 * HZ);
		return CALL(cancel_delayed_work)(dwork);
	}
	wq = shape == LIFE ? create(shape, layer) : wq;
	if (!wq)
		return false;
	CALL(queue_work_on)(WORK_CPU_UNBOUND, wq, work);
	if (shape == FLUSH)
		CALL(flush_work)(work);
	else if (shape == LIFE)
		CALL(destroy_workqueue)(wq);
	return shape == CANCEL && CALL(cancel_work_sync)(work);
}

static __always_inline unsigned int drive(enum shape shape, struct workqueue_struct *wq,
					  void *works, unsigned int count, bool layer)
{
	size_t size = shape == DELAYED ? sizeof(struct delayed_work) : sizeof(struct work_struct);
	unsigned int cancelled = 0;
	u64 began;

	for (; shape < FLUSH && count; count--, works += size)
		CALL(queue_work_on)(WORK_CPU_UNBOUND, wq, works);
	for (; count; count--, works += size) {
		began = bench_begin_call();
		cancelled += call(shape, wq, works, layer);
		bench_end_call(began);
	}
	(layer ? wsx_flush_workqueue : __flush_workqueue)(wq);
	return cancelled;
}

s64 bench_layer(const char *row, enum bench_contestant who, unsigned int count)
{
	int shape = match_string(shape_names, ARRAY_SIZE(shape_names), row);
	bool layer = who == BENCH_WSX;
	struct workqueue_struct *wq;
	unsigned int i, cancelled;
	s64 took = -ENOMEM;
	void *works;

	if (shape < 0)
		return shape;
	works = vmalloc_array(count, sizeof(struct delayed_work));
	wq = layer ? create(shape, true) : bench_workqueue(who);
	if (!works || !wq)
		goto free;
	for (i = 0; i < count; i++) {
		if (shape == DELAYED)
			INIT_DELAYED_WORK((struct delayed_work *)works + i, count_run);
		else
			INIT_WORK((struct work_struct *)works + i, count_run);
	}
	bench_start();
	cancelled = layer ? drive(shape, wq, works, count, true) :
			    drive(shape, wq, works, count, false);
	took = bench_stop();
	if (take_runs() + cancelled != count)
		took = -EBADE;
free:
	if (layer && wq)
		wsx_destroy_workqueue(wq);
	vfree(works);
	return took;
}
