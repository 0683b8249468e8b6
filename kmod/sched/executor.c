// SPDX-License-Identifier: GPL-2.0-only
/* The memory of an executor and its Ps. */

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
