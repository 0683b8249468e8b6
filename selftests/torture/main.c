// SPDX-License-Identifier: GPL-2.0-only
/* The callers: threads, each with a soft and a hard timer. They run until the module unloads. */

#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "torture.h"

#define NR_ARENAS	2
#define NR_CALLERS	4

static unsigned int seed = 1;
module_param(seed, uint, 0444);
unsigned int deadline_s = 60;
module_param(deadline_s, uint, 0444);
MODULE_PARM_DESC(deadline_s, "After this, whatever has not run is lost");
bool cpus_stay;
module_param(cpus_stay, bool, 0444);
MODULE_PARM_DESC(cpus_stay, "No CPU will go offline, so check where pinned tasks run");

struct workqueue_struct *kernel_queue;

struct interrupter {
	struct hrtimer timer;
	enum context context;
	u64 random;
};

struct caller {
	struct task_struct *thread;
	u64 random;
	struct interrupter interrupters[2];
};

static struct arena *arenas;
static struct task_struct *owners[NR_ARENAS];
static struct caller callers[NR_CALLERS];
static DEFINE_PER_CPU(atomic_long_t, tasks);
static atomic_long_t calls[NR_CONTEXTS], rounds;

void count_tasks(unsigned long count)
{
	atomic_long_add(count, raw_cpu_ptr(&tasks));
}

void count_call(enum context context)
{
	atomic_long_inc(&calls[context]);
}

/* Tasks, rounds, and the calls from each context. */
static int show_progress(char *buffer, const struct kernel_param *param)
{
	unsigned long total = 0;
	unsigned int i;
	int len;

	for_each_possible_cpu(i)
		total += atomic_long_read(per_cpu_ptr(&tasks, i));
	len = sysfs_emit(buffer, "%lu %ld", total, atomic_long_read(&rounds));
	for (i = 0; i < NR_CONTEXTS; i++)
		len += sysfs_emit_at(buffer, len, " %ld", atomic_long_read(&calls[i]));
	return len + sysfs_emit_at(buffer, len, "\n");
}

static const struct kernel_param_ops progress_ops = { .get = show_progress };
module_param_cb(progress, &progress_ops, NULL, 0444);

static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct interrupter *self = container_of(timer, struct interrupter, timer);

	act(&arenas[roll(&self->random, NR_ARENAS)], self->context, &self->random, 4);
	return HRTIMER_NORESTART;
}

static enum hrtimer_mode mode_for(enum context context)
{
	return context == IN_HARDIRQ ? HRTIMER_MODE_REL_HARD : HRTIMER_MODE_REL_SOFT;
}

/* Not freezable, so that the calls go on while the workers are frozen. */
static int call(void *data)
{
	struct caller *caller = data;
	struct interrupter *interrupter;
	u64 *random = &caller->random;

	while (!kthread_should_stop()) {
		interrupter = &caller->interrupters[roll(random, 2)];
		if (!hrtimer_active(&interrupter->timer))
			hrtimer_start(&interrupter->timer, roll(random, 300 * NSEC_PER_USEC),
				      mode_for(interrupter->context));
		act(&arenas[roll(random, NR_ARENAS)], IN_THREAD, random, 1 + roll(random, 8));
		fsleep(20 + roll(random, 500));
		/* This fails, harmlessly, for a CPU that is offline. */
		if (!roll(random, 32))
			set_cpus_allowed_ptr(current, cpumask_of(roll(random, nr_cpu_ids)));
	}
	return 0;
}

static int own(void *data)
{
	struct arena *arena = data;
	struct actor owner = { arena, IN_THREAD, (u64)seed << 8 | (arena - arenas) };

	while (!kthread_should_stop()) {
		run_round(&owner, arena == arenas);
		atomic_long_inc(&rounds);
	}
	return 0;
}

static struct task_struct *start(int (*fn)(void *), void *data)
{
	struct task_struct *thread = kthread_run(fn, data, "wsx_torture");

	return expect(!IS_ERR(thread)) ? thread : NULL;
}

static int __init torture_init(void)
{
	struct interrupter *interrupter;
	unsigned int i, context;

	arenas = vcalloc(NR_ARENAS, sizeof(*arenas));
	kernel_queue = alloc_workqueue("wsx_torture", WQ_UNBOUND, 0);
	if (!expect(arenas && kernel_queue))
		return -ENOMEM;
	for (i = 0; i < NR_ARENAS; i++)
		owners[i] = start(own, &arenas[i]);
	for (i = 0; i < NR_CALLERS; i++) {
		callers[i].random = (u64)seed << 8 | (i + 1) << 4;
		for (context = IN_HARDIRQ; context <= IN_SOFTIRQ; context++) {
			interrupter = &callers[i].interrupters[context];
			interrupter->context = context;
			interrupter->random = callers[i].random + 1 + context;
			hrtimer_setup(&interrupter->timer, interrupt, CLOCK_MONOTONIC,
				      mode_for(context));
		}
		callers[i].thread = start(call, &callers[i]);
	}
	return 0;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
	unsigned int i;

	for (i = 0; i < NR_ARENAS; i++) {
		if (owners[i])
			kthread_stop(owners[i]);
	}
	for (i = 0; i < NR_CALLERS; i++) {
		if (callers[i].thread)
			kthread_stop(callers[i].thread);
		hrtimer_cancel(&callers[i].interrupters[IN_HARDIRQ].timer);
		hrtimer_cancel(&callers[i].interrupters[IN_SOFTIRQ].timer);
	}
	destroy_workqueue(kernel_queue);
	vfree(arenas);
}
module_exit(torture_exit);

MODULE_DESCRIPTION("wsx torture test");
MODULE_LICENSE("GPL");
