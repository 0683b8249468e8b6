// SPDX-License-Identifier: GPL-2.0-only
/* task.* and group.*: empty tasks, queued and awaited in the less common ways. */

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/vmalloc.h>
#include <uapi/wsx.h>
#include <wsx/parallel.h>
#include <wsx/strand.h>

#include "bench.h"
#include "compat.h"

#define YIELDERS	200
#define SMALL_BATCH	16
#define LARGE_BATCH	10000

enum shape { PINNED, STRAND, YIELD, DRAIN, EXECUTOR, SMALL_GROUP, LARGE_GROUP, THEN };

static const char * const shape_names[] = {
	"task.pinned", "task.strand", "task.yield", "task.drain", "task.executor", "group.small",
	"group.large", "group.then",
};

struct item {
	unsigned int runs;
	union {
		struct wsx_task task;
		struct wsx_job job;
		struct work_struct work;
		struct kthread_work kwork;
	};
};

static struct {
	enum shape shape;
	enum bench_contestant who;
	unsigned int turns;	/* of each item */
	struct item *items, *awaited;	/* or NULL for all */
	struct workqueue_struct *queue;
	struct kthread_worker *worker;
	struct wsx_executor *ex;
	unsigned int far_cpu;
	struct wsx_strand strand;
	struct wsx_group group;
	struct wsx_task continuation;
} run;

static int job_fn(struct wsx_job *job)
{
	container_of(job, struct item, job)->runs++;
	return 0;
}

static __always_inline void queue(struct item *item)
{
	if (run.worker)
		kthread_queue_work(run.worker, &item->kwork);
	else if (run.queue)
		queue_work_on(run.shape == PINNED ? run.far_cpu : WORK_CPU_UNBOUND, run.queue,
			      &item->work);
	else if (run.shape >= SMALL_GROUP)
		wsx_group_spawn(&run.group, &item->job, job_fn);
	else if (run.shape == STRAND)
		wsx_strand_spawn(&run.strand, &item->task);
	else if (run.shape == YIELD)
		wsx_yield(run.ex, &item->task);
	else if (run.shape != PINNED || !wsx_spawn_on(run.ex, run.far_cpu, &item->task))
		wsx_spawn(run.ex, &item->task);
}

static __always_inline void body(struct item *item)
{
	if (++item->runs < run.turns && run.shape == YIELD)
		queue(item);
	else if (!run.awaited || item == run.awaited)
		bench_finish();
}

static void task_fn(struct wsx_task *task)
{
	body(container_of(task, struct item, task));
}

static void work_fn(struct work_struct *work)
{
	body(container_of(work, struct item, work));
}

static void kwork_fn(struct kthread_work *kwork)
{
	body(container_of(kwork, struct item, kwork));
}

static void group_ended(struct wsx_task *task)
{
	bench_finish();
}

static void flush(void)
{
	if (run.worker)
		kthread_flush_worker(run.worker);
	else if (run.queue)
		flush_workqueue(run.queue);
	else
		wsx_executor_drain(run.ex);
}

static int create(void)
{
	unsigned int flags = run.who == BENCH_UNBOUND ? WQ_UNBOUND : WQ_PERCPU;
	struct wsx_counters counters;
	struct wsx_gauges gauges;

	if (run.worker) {
		run.worker = kthread_run_worker_on_cpu(run.far_cpu, 0, "bench_kthread/%u");
		/* An item remembers its worker. */
		kthread_init_work(&run.items->kwork, kwork_fn);
		return PTR_ERR_OR_ZERO(run.worker);
	}
	if (run.queue) {
		run.queue = alloc_workqueue("bench", flags, 0);
		return run.queue ? 0 : -ENOMEM;
	}
	run.ex = wsx_executor_create("bench", NULL);
	if (IS_ERR(run.ex))
		return PTR_ERR(run.ex);
	wsx_executor_set_cpus(run.ex, NULL);
	wsx_executor_counters(run.ex, 0, &counters);
	wsx_executor_gauges(run.ex, &gauges);
	return 0;
}

static void destroy(void)
{
	if (run.worker)
		kthread_destroy_worker(run.worker);
	else if (run.queue)
		destroy_workqueue(run.queue);
	else
		wsx_executor_destroy(run.ex);
}

/* Queues the first @batch items, and waits for them. */
static int call(unsigned int batch)
{
	bool grouped = run.who == BENCH_WSX && run.shape >= SMALL_GROUP;
	int err = run.shape == EXECUTOR ? create() : 0;
	unsigned int i;

	if (err)
		return err;
	bench_expect(grouped || run.awaited ? 1 : batch);
	if (grouped)
		wsx_group_init(&run.group, run.ex);
	for (i = 0; i < batch; i++)
		queue(&run.items[i]);
	if (run.shape == EXECUTOR)
		destroy();
	else if (run.shape == DRAIN)
		flush();
	else if (grouped && run.shape != THEN)
		return wsx_group_wait(&run.group);
	else if (grouped)
		wsx_group_then(&run.group, &run.continuation);
	bench_await();
	return 0;
}

static void prepare(enum bench_contestant who, unsigned int batch)
{
	struct item *item;

	run.who = who;
	run.queue = bench_workqueue(who);
	run.ex = run.shape == DRAIN ? bench_private : wsx_system;
	run.far_cpu = cpumask_last(cpu_online_mask);
	if (run.far_cpu == smp_processor_id())
		run.far_cpu = cpumask_first(cpu_online_mask);
	run.worker = who == BENCH_KTHREAD ? this_cpu_read(bench_kthread) :
		     who == BENCH_KTHREAD_FAR ? per_cpu(bench_kthread, run.far_cpu) : NULL;
	/* These keep their order. */
	run.awaited = run.shape <= STRAND ? &run.items[batch - 1] : NULL;
	wsx_strand_init(&run.strand, run.ex);
	wsx_task_init(&run.continuation, group_ended);
	for (item = run.items; item < run.items + batch; item++) {
		if (run.worker)
			kthread_init_work(&item->kwork, kwork_fn);
		else if (run.queue)
			INIT_WORK(&item->work, work_fn);
		else
			wsx_task_init(&item->task, task_fn);
	}
}

s64 bench_tasks(const char *row, enum bench_contestant who, unsigned int count)
{
	int shape = match_string(shape_names, ARRAY_SIZE(shape_names), row), err = 0;
	unsigned int i, batch;
	u64 took, began;

	batch = shape <= STRAND ? count : shape == YIELD ? YIELDERS : shape == EXECUTOR ? 1 :
		shape == LARGE_GROUP ? LARGE_BATCH : SMALL_BATCH;
	if (shape < 0 || count % batch)
		return -EINVAL;
	run.shape = shape;
	run.turns = count / batch;
	run.items = vcalloc(batch, sizeof(*run.items));
	if (!run.items)
		return -ENOMEM;

	migrate_disable();
	prepare(who, batch);
	bench_start();
	for (i = 0; i < (shape == YIELD ? 1 : run.turns) && !err; i++) {
		began = bench_begin_call();
		err = call(batch);
		bench_end_call(began);
	}
	took = bench_stop();
	migrate_enable();

	/* They were out of order if wsx has lost the far CPU meanwhile. */
	for (i = 0; run.awaited && i < batch; i++) {
		while (!READ_ONCE(run.items[i].runs))
			msleep(20);
	}
	bench_peers_flush();
	for (i = 0; i < batch && !err; i++)
		err = run.items[i].runs == run.turns ? 0 : -EBADE;
	vfree(run.items);
	return err ?: (s64)took;
}
