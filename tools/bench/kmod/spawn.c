// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rows that queue single tasks. One body is compiled once for each
 * contestant, so that none pays for an indirect call, or for another's larger item.
 */

#include <linux/delay.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <wsx/parallel.h>

#include "bench.h"

enum shape { SHAPE_TREE, SHAPE_2US, SHAPE_CHAIN, SHAPE_FLAT, SHAPE_MANY, SHAPE_MIXED,
	     SHAPE_ROUNDTRIP, SHAPE_TRICKLE, SHAPE_GROUP };

static const char * const shape_names[] = {
	"spawn.tree", "spawn.2us", "spawn.chain", "spawn.flat", "spawn.many", "block.mixed",
	"spawn.roundtrip", "spawn.trickle", "fork.roundtrip",
};

/* An item is a count of its runs, followed by what its executor queues. */
struct item {
	unsigned long runs;
	union {
		struct wsx_task task;
		struct work_struct work;
		struct kthread_work kwork;
	};
};

static struct {
	enum shape shape;
	enum bench_contestant who;
	unsigned int count;
	void *items, *end;
	struct completion ran ____cacheline_aligned;
} run;

static DEFINE_PER_CPU_ALIGNED(unsigned int, finished);

static __always_inline size_t item_size(enum bench_contestant who)
{
	if (who == BENCH_WSX || who == BENCH_SERIAL)
		return offsetofend(struct item, task);
	if (who == BENCH_PERCPU || who == BENCH_UNBOUND)
		return offsetofend(struct item, work);
	return offsetofend(struct item, kwork);
}

static __always_inline struct item *item_at(enum bench_contestant who, unsigned long index)
{
	return run.items + index * item_size(who);
}

static __always_inline void queue(enum bench_contestant who, struct item *item)
{
	if (who == BENCH_WSX)
		wsx_spawn(wsx_system, &item->task);
	else if (who == BENCH_PERCPU)
		queue_work(bench_percpu, &item->work);
	else if (who == BENCH_UNBOUND)
		queue_work(bench_unbound, &item->work);
	else if (who == BENCH_KTHREAD)
		kthread_queue_work(this_cpu_read(bench_kthread), &item->kwork);
	else if (who == BENCH_KTHREAD_FAR)
		kthread_queue_work(bench_far_kthread, &item->kwork);
}

static __always_inline void body(enum bench_contestant who, enum shape shape, struct item *item)
{
	size_t size = item_size(who);
	void *child;

	if (shape == SHAPE_MIXED && ((void *)item - run.items) % (1000 * size) == 0)
		usleep_range(1000, 1001);
	else if (shape == SHAPE_MIXED)
		bench_compute(bench_steps_per_us);
	item->runs++;
	this_cpu_inc(finished);
	if (shape == SHAPE_2US)
		bench_compute(2 * bench_steps_per_us);
	if (shape == SHAPE_ROUNDTRIP)
		complete(&run.ran);
	if (shape > SHAPE_CHAIN)
		return;

	/* In a tree, which has an odd number of items, item i has 2i + 1 and 2i + 2. */
	child = (void *)item + size + (shape == SHAPE_CHAIN ? 0 : (void *)item - run.items);
	if (child >= run.end)
		return;
	if (shape != SHAPE_CHAIN) {
		queue(who, child);
		child += size;
	}
	queue(who, child);
}

#define DEFINE_BODY(who, shape, type, member)					\
static void who##_##shape(struct type *member)					\
{										\
	body(BENCH_##who, SHAPE_##shape, container_of(member, struct item, member));	\
}

#define DEFINE_BODIES(who, type, member)					\
DEFINE_BODY(who, TREE, type, member)						\
DEFINE_BODY(who, 2US, type, member)						\
DEFINE_BODY(who, CHAIN, type, member)						\
DEFINE_BODY(who, FLAT, type, member)						\
DEFINE_BODY(who, MIXED, type, member)						\
DEFINE_BODY(who, ROUNDTRIP, type, member)					\
static void (* const who##_bodies[])(struct type *member) = {			\
	who##_TREE, who##_2US, who##_CHAIN, who##_FLAT, who##_FLAT, who##_MIXED,	\
	who##_ROUNDTRIP, who##_FLAT, who##_ROUNDTRIP					\
}

DEFINE_BODIES(WSX, wsx_task, task);
DEFINE_BODIES(PERCPU, work_struct, work);
DEFINE_BODIES(UNBOUND, work_struct, work);
DEFINE_BODIES(KTHREAD, kthread_work, kwork);
DEFINE_BODIES(KTHREAD_FAR, kthread_work, kwork);

static void init_item(struct item *item)
{
	item->runs = 0;
	if (run.who == BENCH_WSX)
		wsx_task_init(&item->task, WSX_bodies[run.shape]);
	else if (run.who == BENCH_PERCPU)
		INIT_WORK(&item->work, PERCPU_bodies[run.shape]);
	else if (run.who == BENCH_UNBOUND)
		INIT_WORK(&item->work, UNBOUND_bodies[run.shape]);
	else if (run.who == BENCH_KTHREAD)
		kthread_init_work(&item->kwork, KTHREAD_bodies[run.shape]);
	else if (run.who == BENCH_KTHREAD_FAR)
		kthread_init_work(&item->kwork, KTHREAD_FAR_bodies[run.shape]);
}

static __always_inline void produce_as(enum bench_contestant who, unsigned int from,
				       unsigned int to)
{
	bool paced = run.shape >= SHAPE_ROUNDTRIP;
	void *item = item_at(who, from), *burst_end;
	u64 began;

	while (from < to) {
		began = paced && run.shape != SHAPE_TRICKLE ? bench_begin_call() : 0;
		from = min(from + (paced ? 1 : 1024), to);
		for (burst_end = item_at(who, from); item < burst_end; item += item_size(who)) {
			if (who == BENCH_SERIAL)
				body(who, SHAPE_2US, item);
			else
				queue(who, item);
		}
		if (run.shape == SHAPE_ROUNDTRIP || run.shape == SHAPE_GROUP)
			wait_for_completion(&run.ran);
		else if (run.shape == SHAPE_TRICKLE)
			usleep_range(1000, 1000);
		else
			cond_resched();
		bench_end_call(began);
	}
}

struct item_job {
	struct wsx_job job;
	struct item *item;
};

static int run_item_job(struct wsx_job *job)
{
	body(BENCH_WSX, SHAPE_FLAT, container_of(job, struct item_job, job)->item);
	return 0;
}

static void produce_in_groups(unsigned int from, unsigned int to)
{
	struct wsx_group group;
	struct item_job one;
	u64 began;

	for (; from < to; from++) {
		began = bench_begin_call();
		one.item = item_at(BENCH_WSX, from);
		wsx_group_init(&group, wsx_system);
		wsx_group_spawn(&group, &one.job, run_item_job);
		wsx_group_wait(&group);
		bench_end_call(began);
	}
}

static void produce(unsigned int from, unsigned int to)
{
	if (run.who == BENCH_WSX && run.shape == SHAPE_GROUP)
		produce_in_groups(from, to);
	else if (run.who == BENCH_SERIAL)
		produce_as(BENCH_SERIAL, from, to);
	else if (run.who == BENCH_WSX)
		produce_as(BENCH_WSX, from, to);
	else if (run.who == BENCH_PERCPU)
		produce_as(BENCH_PERCPU, from, to);
	else if (run.who == BENCH_UNBOUND)
		produce_as(BENCH_UNBOUND, from, to);
	else if (run.who == BENCH_KTHREAD)
		produce_as(BENCH_KTHREAD, from, to);
	else
		produce_as(BENCH_KTHREAD_FAR, from, to);
}

struct producer {
	struct task_struct *thread;
	unsigned int from, to;
};

static DEFINE_PER_CPU(struct producer, producers);
static DECLARE_COMPLETION(go);
static DECLARE_COMPLETION(produced);

static int producer_thread(void *data)
{
	struct producer *producer = data;

	wait_for_completion(&go);
	produce(producer->from, producer->to);
	complete(&produced);
	/* Or cpu_used() would lose this thread. */
	while (!kthread_should_stop())
		schedule_timeout_idle(HZ);
	return 0;
}

/* Shares the first @roots items among @wanted pinned threads. Returns how many started. */
static unsigned int start_producers(unsigned int wanted, u64 roots)
{
	struct producer *producer;
	unsigned int i;

	reinit_completion(&go);
	for (i = 0; i < wanted; i++) {
		producer = &per_cpu(producers, cpumask_nth(i, cpu_online_mask));
		producer->from = div_u64(roots * i, wanted);
		producer->to = div_u64(roots * (i + 1), wanted);
		producer->thread = kthread_run_on_cpu(producer_thread, producer,
						      cpumask_nth(i, cpu_online_mask), "bench/%u");
		if (IS_ERR(producer->thread))
			break;
		get_task_struct(producer->thread);
	}
	return i;
}

static unsigned int count_finished(void)
{
	unsigned int cpu, sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(finished, cpu));
	return sum;
}

/* Polling spares every task a shared counter. It gets more frequent towards the end. */
static void await_finished(unsigned int target)
{
	unsigned int before = count_finished(), now, us = 200;

	while (before != target) {
		usleep_range(us, us + 1);
		now = count_finished();
		us = clamp_t(u64, div_u64((u64)us * (target - now), 2 * (now - before) + 1), 200,
			     2 * us);
		before = now;
	}
}

/* The scheduler's account of every kernel thread. */
static u64 cpu_used(void)
{
	struct task_struct *thread;
	u64 sum = 0;

	rcu_read_lock();
	for_each_process(thread) {
		if (thread->flags & PF_KTHREAD)
			sum += READ_ONCE(thread->se.sum_exec_runtime);
	}
	rcu_read_unlock();
	return sum;
}

static s64 measure(void)
{
	bool everywhere = run.shape == SHAPE_MANY || run.shape == SHAPE_MIXED ||
			  run.who == BENCH_SERIAL;
	unsigned int wanted = everywhere ? num_online_cpus() : 1, started, i;
	unsigned int target = count_finished() + run.count;
	u64 used, took;

	started = start_producers(wanted, everywhere || run.shape > SHAPE_CHAIN ? run.count : 1);
	for (i = 0; i < started && started < wanted; i++)
		per_cpu(producers, cpumask_nth(i, cpu_online_mask)).to = 0;
	msleep(20);
	used = cpu_used();
	bench_start();
	complete_all(&go);
	for (i = 0; i < started; i++)
		wait_for_completion(&produced);
	if (started == wanted)
		await_finished(target);
	took = bench_stop();
	if (run.shape == SHAPE_TRICKLE)
		took = max_t(s64, cpu_used() - used, 1);

	for (i = 0; i < started; i++)
		kthread_stop_put(per_cpu(producers, cpumask_nth(i, cpu_online_mask)).thread);
	bench_peers_flush();
	return started == wanted ? took : -EAGAIN;
}

s64 bench_spawn(const char *row, enum bench_contestant who, unsigned int count)
{
	int shape = match_string(shape_names, ARRAY_SIZE(shape_names), row);
	unsigned int i;
	s64 result;

	if (shape < 0)
		return shape;
	run.shape = shape;
	run.who = who;
	count |= shape <= SHAPE_2US;
	run.count = count;
	init_completion(&run.ran);
	run.items = vmalloc(array_size(count, item_size(who)));
	if (!run.items)
		return -ENOMEM;
	run.end = item_at(who, count);
	for (i = 0; i < count; i++)
		init_item(item_at(who, i));

	result = measure();
	for (i = 0; i < count && result >= 0; i++) {
		if (item_at(who, i)->runs != 1)
			result = -EBADE;
	}
	vfree(run.items);
	return result;
}
