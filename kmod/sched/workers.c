// SPDX-License-Identifier: GPL-2.0-only
/* A P's workers, from the host's side: giving them threads, and taking these back. */

#include <linux/slab.h>

#include "sched/sched.h"

/*
 * A worker for the host to give a thread: @p's first owns it, and the others
 * are spares. The struct lives as long as @p, so stale pointers are harmless.
 * One caller at a time for each P.
 */
struct wsx_worker *wsx_worker_get(struct wsx_p *p)
{
	struct wsx_worker *w;
	unsigned long flags;

	wsx_for_each_worker(w, p) {
		/* Pairs with wsx_worker_put(). */
		if (smp_load_acquire(&w->unused))
			break;
	}
	if (!w) {
		w = kzalloc_node(sizeof(*w), GFP_KERNEL_ACCOUNT, cpu_to_node(p->cpu));
		if (!w)
			return NULL;
		w->p = p;
		w->claim = p->workers ? w : NULL;
		w->sibling = p->workers;
		INIT_LIST_HEAD(&w->node);
		wsx_host_init(&w->host);
		if (!p->workers)
			p->worker = w;
		/* Pairs with wsx_first_worker(). */
		smp_store_release(&p->workers, w);
	}
	w->unused = false;

	raw_spin_lock_irqsave(&p->spares_lock, flags);
	p->nr_workers++;
	w->starting = w->claim;
	p->nr_starting += w->starting;
	raw_spin_unlock_irqrestore(&p->spares_lock, flags);
	return w;
}

/* The spare has expired and its thread is gone; or, if not @started, it never had one. */
static void wsx_worker_put(struct wsx_worker *w, bool started)
{
	struct wsx_p *p = w->p;
	unsigned long flags;

	if (!started) {
		raw_spin_lock_irqsave(&p->spares_lock, flags);
		p->nr_workers--;
		p->nr_starting--;
		raw_spin_unlock_irqrestore(&p->spares_lock, flags);
	}
	/* Pairs with wsx_worker_get(). */
	smp_store_release(&w->unused, true);
}

unsigned int wsx_nr_workers(struct wsx_p *p)
{
	unsigned long flags;
	unsigned int count;

	raw_spin_lock_irqsave(&p->spares_lock, flags);
	count = p->nr_workers;
	raw_spin_unlock_irqrestore(&p->spares_lock, flags);
	return count;
}

bool wsx_lacks_spares(struct wsx_executor *ex)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);

	for (i = 0; i < nr_ps; i++) {
		if (wsx_needs_spare(ex->ps[i]))
			return true;
	}
	return false;
}

int wsx_add_spare(struct wsx_p *p, int (*start)(struct wsx_worker *))
{
	struct wsx_worker *w = wsx_worker_get(p);
	int err = w ? start(w) : -ENOMEM;

	if (w && err)
		wsx_worker_put(w, false);
	return err;
}

/* Gives a new thread to each P that needs one. After an error, try again later. */
int wsx_start_spares(struct wsx_executor *ex, int (*start)(struct wsx_worker *))
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	int err = 0;

	for (i = 0; i < nr_ps && !err; i++) {
		if (wsx_needs_spare(ex->ps[i]))
			err = wsx_add_spare(ex->ps[i], start);
	}
	return err;
}

/* Has @stop wait for each thread that has called wsx_host_end(), and free it. */
void wsx_reap(struct wsx_executor *ex, void (*stop)(void *handle))
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	struct wsx_worker *w;

	for (i = 0; i < nr_ps; i++) {
		wsx_for_each_worker(w, ex->ps[i]) {
			/* Pairs with wsx_host_end(). */
			if (!smp_load_acquire(&w->host.left))
				continue;
			stop(w->host.handle);
			w->host.handle = NULL;
			w->host.left = false;
			wsx_worker_put(w, true);
		}
	}
}
