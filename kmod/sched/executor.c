// SPDX-License-Identifier: GPL-2.0-only
/* An executor's memory, and the calls that watch it from outside. */

#include <linux/minmax.h>
#include <linux/slab.h>

#include "sched/sched.h"

static_assert(sizeof(struct wsx_task) == 2 * sizeof(void *));
static_assert(sizeof(struct wsx_p) <= 16 * 1024);

struct wsx_executor *wsx_executor_alloc(unsigned int flags)
{
	unsigned int i, words = BITS_TO_LONGS(nr_cpu_ids);
	struct wsx_executor *ex;

	/* With a cache line between the two maps. */
	ex = kzalloc(struct_size(ex, by_cpu, 2 * nr_cpu_ids + 2 * words) + SMP_CACHE_BYTES,
		     GFP_KERNEL_ACCOUNT);
	if (!ex)
		return NULL;
	ex->flags = flags;
	ex->ps = &ex->by_cpu[nr_cpu_ids];
	ex->parked = (unsigned long *)&ex->by_cpu[2 * nr_cpu_ids];
	ex->stocked = ex->parked + words + SMP_CACHE_BYTES / sizeof(long);
	ex->seed = wsx_host_random();
	ex->mean_weight = WSX_FULL_WEIGHT;
	for (i = 0; i < WSX_NR_SHARED; i++)
		wsx_fifo_init(&ex->shared[i].fifo);
	return ex;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_executor_alloc);

static void wsx_p_free(struct wsx_p *p)
{
	struct wsx_worker *w, *sibling;

	for (w = p->workers; w; w = sibling) {
		sibling = w->sibling;
		kfree(w);
	}
	kfree(p);
}

/* Stops every alarm, once every worker has exited and nobody is spawning. */
void wsx_executor_silence(struct wsx_executor *ex)
{
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++) {
		WRITE_ONCE(ex->ps[i]->unwatched, true);
		wsx_alarm_destroy(&ex->ps[i]->next_watch.alarm);
		wsx_alarm_destroy(&ex->ps[i]->forks_watch.alarm);
		wsx_lazy_alarm_destroy(&ex->ps[i]->tick_alarm);
		wsx_alarm_destroy(&ex->ps[i]->stall_alarm);
	}
}
EXPORT_SYMBOL_IF_KUNIT(wsx_executor_silence);

/* After wsx_executor_silence(). */
void wsx_executor_free(struct wsx_executor *ex)
{
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++)
		wsx_p_free(ex->ps[i]);
	kfree(ex);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_executor_free);

struct wsx_p *wsx_p_alloc(struct wsx_executor *ex, unsigned int cpu)
{
	struct wsx_p *p;

	p = kzalloc_node(struct_size(p, near, BITS_TO_LONGS(nr_cpu_ids)), GFP_KERNEL_ACCOUNT,
			 cpu_to_node(cpu));
	if (!p)
		return NULL;
	p->ex = ex;
	p->cpu = cpu;
	p->count.cpu = cpu;
	p->random = ex->seed + cpu;
	p->weight = WSX_FULL_WEIGHT;
	p->tick_tasks = WSX_TICK_TASKS;
	p->budget = WSX_TICK_TASKS;
	p->tick_jiffies = wsx_host_jiffies();
	p->streak = WSX_NEXT_STREAK;
	p->paused = true;
	p->phase = WSX_RESTING;
	p->phase_since = wsx_host_clock();
	p->woke_at_task = ~0UL;
	p->unwatched = true;
	raw_spin_lock_init(&p->spares_lock);
	INIT_LIST_HEAD(&p->spares);
	raw_spin_lock_init(&p->forks_lock);
	INIT_LIST_HEAD(&p->stacks);
	wsx_fifo_init(&p->pinned.fifo);
	wsx_fifo_init(&p->inbox.fifo);
	if (!wsx_worker_get(p)) {
		kfree(p);
		return NULL;
	}
	wsx_alarm_init(&p->next_watch.alarm, wsx_next_alarm);
	wsx_alarm_init(&p->forks_watch.alarm, wsx_forks_alarm);
	wsx_alarm_init(&p->stall_alarm, wsx_stall_alarm);
	wsx_lazy_alarm_init(&p->tick_alarm, cpu, wsx_tick_alarm);
	return p;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_p_alloc);

/* Has each P find out anew how far away the others are. One caller at a time. */
void wsx_layout_changed(struct wsx_executor *ex)
{
	/* Pairs with wsx_steal(). */
	smp_store_release(&ex->layout, ex->layout + 1);
}

/* Adds @p to its executor for good, before its worker starts. One caller at a time. */
void wsx_p_attach(struct wsx_p *p)
{
	struct wsx_executor *ex = p->ex;

	p->index = ex->nr_ps;
	ex->ps[p->index] = p;
	set_bit(p->index, ex->stocked);
	/* Pairs with wsx_nr_ps(). */
	smp_store_release(&ex->nr_ps, ex->nr_ps + 1);
	wsx_layout_changed(ex);
	/* Pairs with wsx_cpu_p(). */
	smp_store_release(&ex->by_cpu[p->cpu], p);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_p_attach);

/* Adds the P *@p, whose worker gets a thread from @create. The caller then starts that. */
int wsx_add_p(struct wsx_executor *ex, unsigned int cpu, int (*create)(struct wsx_worker *),
	      struct wsx_p **p)
{
	int err;

	*p = wsx_p_alloc(ex, cpu);
	if (!*p)
		return -ENOMEM;
	err = create((*p)->worker);
	if (err)
		wsx_p_free(*p);
	else
		wsx_p_attach(*p);
	return err;
}

/* The waits below poll, so that tasks pay nothing for them. */
static void wsx_back_off(unsigned int *us)
{
	*us = clamp(2 * *us, 10U, 1000U);
	wsx_host_sleep_us(*us);
}

static bool wsx_in_turn(struct wsx_worker *w, unsigned long turn)
{
	/* Pairs with wsx_run_task(). */
	return smp_load_acquire(&w->turn) == turn && turn & 1;
}

/**
 * wsx_synchronize - wait for the task functions that are running now
 * @ex: the executor
 *
 * A task that has signalled its end is still executing its module's text, so a
 * module calls this before it unloads. Queued tasks are not waited for.
 *
 * Context: Process context; sleeps. A task that calls it waits for all but
 * itself, so two tasks of @ex must not call it at once.
 */
void wsx_synchronize(struct wsx_executor *ex)
{
	unsigned int i, us = 0, nr_ps = wsx_nr_ps(ex);
	struct wsx_worker *w;
	unsigned long turn;

	might_sleep();
	/* Pairs with wsx_run_task(). */
	smp_mb();
	for (i = 0; i < nr_ps; i++) {
		wsx_for_each_worker(w, ex->ps[i]) {
			turn = READ_ONCE(w->turn);
			while (wsx_in_turn(w, turn) && !wsx_host_is_worker(&w->host))
				wsx_back_off(&us);
		}
	}
}
EXPORT_SYMBOL_GPL(wsx_synchronize);

/* Whether every P is parked and no task runs. @naps stays the same only while no P wakes. */
static bool wsx_all_napping(struct wsx_executor *ex, unsigned long *naps)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	struct wsx_worker *w;
	unsigned long nap;

	*naps = 0;
	for (i = 0; i < nr_ps; i++) {
		/* Pairs with wsx_nap(). */
		nap = smp_load_acquire(&ex->ps[i]->naps);
		if (!(nap & 1) || wsx_has_pinned(ex->ps[i]))
			return false;
		*naps += nap;
		wsx_for_each_worker(w, ex->ps[i]) {
			if (wsx_in_turn(w, READ_ONCE(w->turn) | 1))
				return false;
		}
	}
	return true;
}

static bool wsx_drained(struct wsx_executor *ex)
{
	unsigned long before, after;

	if (!wsx_all_napping(ex, &before) || wsx_has_work(ex, false))
		return false;
	wsx_race_point();
	/* Pairs with the swap of any take: whoever emptied a queue meanwhile has ended its nap. */
	smp_rmb();
	return wsx_all_napping(ex, &after) && before == after;
}

/**
 * wsx_executor_drain - wait until an executor has nothing queued or running
 * @ex: the executor
 *
 * That includes the tasks that tasks spawn, so it returns only once the
 * executor's users let it rest.
 *
 * Context: Process context; sleeps. Not from a task of @ex.
 */
void wsx_executor_drain(struct wsx_executor *ex)
{
	unsigned int us = 0;

	might_sleep();
	while (!wsx_drained(ex))
		wsx_back_off(&us);
}
EXPORT_SYMBOL_GPL(wsx_executor_drain);
