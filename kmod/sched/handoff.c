// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handing a P from a worker that is stuck in a task to a spare.
 *
 * A worker must not pay a barrier for each task and each push, so the spare
 * pays for both sides:
 *
 *   worker, before it uses its P        spare
 *   ----------------------------        -----
 *   set inside, or end its turn         put its name in the worker's claim
 *   read its claim                      force a barrier on the worker's CPU
 *   if there is a name, erase it        if (in a task && !inside)
 *                                               swap its name for "lost"
 *
 * The two swaps on the claim decide. A worker that has lost spawns like any
 * other thread, and becomes a spare when its task ends.
 */

#include "sched/sched.h"

/* The CPU time for which a task may keep others waiting. */
#define WSX_SLICE_NS		10000000
#define WSX_SPARE_LIFE_NS	5000000000ULL

/* The slow half of wsx_owns_p(). A worker that has lost its P has itself as its claim. */
bool wsx_refuse_claim(struct wsx_worker *w)
{
	struct wsx_worker *claim = READ_ONCE(w->claim);

	while (claim && claim != w) {
		if (try_cmpxchg(&w->claim, &claim, NULL))
			return true;
	}
	return !claim;
}

static bool wsx_is_stuck(struct wsx_worker *w, unsigned long turn)
{
	return turn & 1 && (READ_ONCE(w->overdue) == turn || wsx_host_asleep(&w->host));
}

static void wsx_count_handoff(struct wsx_p *p, struct wsx_worker *w, bool asleep)
{
	trace_wsx_handoff(p->ex->id, p->cpu, asleep, READ_ONCE(w->fn));
	wsx_count(p, handoffs, 1);
	if (asleep) {
		wsx_count(p, sleeps, 1);
		WRITE_ONCE(p->sleep_fn, READ_ONCE(w->fn));
	} else {
		wsx_count_long(p, w, wsx_host_clock() - READ_ONCE(p->checked_ns));
	}
}

static bool wsx_take_over(struct wsx_worker *spare)
{
	struct wsx_p *p = spare->p;
	struct wsx_worker *w;
	unsigned long turn;
	bool clear;

	for (;;) {
		w = wsx_p_worker(p);
		turn = READ_ONCE(w->turn);
		wsx_race_point();
		if (!wsx_is_stuck(w, turn) || cmpxchg(&w->claim, NULL, spare))
			return false;
		wsx_race_point();
		wsx_host_fence_worker(&w->host);
		/* These pair with wsx_run_task() and wsx_leave_p(). */
		clear = smp_load_acquire(&w->turn) == turn && !smp_load_acquire(&w->inside);
		wsx_race_point();
		if (cmpxchg(&w->claim, spare, clear ? w : NULL) == spare && clear)
			break;
		/* Our claim may have turned away the spare that a later sleep called. */
		if (READ_ONCE(w->inside))
			return false;
	}

	wsx_race_point();
	WRITE_ONCE(spare->claim, NULL);
	wsx_count_handoff(p, w, READ_ONCE(w->overdue) != turn);
	/* Pairs with wsx_p_worker(); a full barrier, for wsx_steal_next(). */
	xchg(&p->worker, spare);
	return true;
}

/* Whether the host should start a thread for @p. */
bool wsx_needs_spare(struct wsx_p *p)
{
	struct wsx_worker *w = wsx_p_worker(p);
	unsigned long flags;
	bool needs;

	raw_spin_lock_irqsave(&p->spares_lock, flags);
	needs = !p->nr_starting && list_empty(&p->spares) && p->nr_workers <= p->ex->max_spares;
	raw_spin_unlock_irqrestore(&p->spares_lock, flags);
	return needs && !wsx_p_stopped(p) && wsx_is_stuck(w, READ_ONCE(w->turn));
}

/* @p's worker is stuck. Any context. */
void wsx_call_spare(struct wsx_p *p)
{
	struct wsx_worker *spare = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&p->spares_lock, flags);
	if (!p->called && !list_empty(&p->spares)) {
		spare = list_first_entry(&p->spares, struct wsx_worker, node);
		p->called = spare;
		WRITE_ONCE(spare->roused, true);
	}
	raw_spin_unlock_irqrestore(&p->spares_lock, flags);

	/* Pairs with wsx_host_sleep(). */
	smp_mb();
	if (spare) {
		wsx_host_wake(&spare->host);
		return;
	}
	wsx_watch_stall(p);
	if (wsx_needs_spare(p))
		p->ex->tend(p->ex);
}

/* At each tick of a busy P's CPU: catches long tasks, and sleeps that the host missed. */
void wsx_check_worker(struct wsx_p *p)
{
	struct wsx_worker *w = wsx_p_worker(p);
	unsigned long turn = READ_ONCE(w->turn), task = wsx_started(p);
	u64 runtime;

	if (!(turn & 1))
		return;
	runtime = wsx_host_runtime(&w->host);
	if (task != p->checked_task) {
		WRITE_ONCE(p->checked_ns, wsx_host_clock());
		WRITE_ONCE(p->checked_switches, wsx_host_switches(&w->host));
		WRITE_ONCE(p->checked_runtime, runtime);
		WRITE_ONCE(p->checked_task, task);
	} else if (runtime - p->checked_runtime >= WSX_SLICE_NS &&
		   (READ_ONCE(p->next) || wsx_has_pinned(p) || wsx_has_work(p->ex, false))) {
		WRITE_ONCE(w->overdue, turn);
	}
	if (wsx_is_stuck(w, turn))
		wsx_call_spare(p);
}

/* Puts @w first among the spares, or takes it off them. Either way it has answered any call. */
static void wsx_set_spare(struct wsx_worker *w, bool spare)
{
	struct wsx_p *p = w->p;
	unsigned long flags;

	raw_spin_lock_irqsave(&p->spares_lock, flags);
	if (p->called == w)
		p->called = NULL;
	p->nr_starting -= w->starting;
	w->starting = false;
	WRITE_ONCE(w->roused, wsx_p_stopped(p));
	if (!spare) {
		list_del_init(&w->node);
	} else if (list_empty(&w->node)) {
		list_add(&w->node, &p->spares);
		w->idle_since = wsx_host_now();
	}
	raw_spin_unlock_irqrestore(&p->spares_lock, flags);
}

/* Returns how long @w may still sleep: 0 if it has just retired, or U64_MAX. */
static u64 wsx_spare_life(struct wsx_worker *w)
{
	u64 idle = wsx_host_now() - w->idle_since, left = U64_MAX;
	struct wsx_p *p = w->p;
	unsigned long flags;

	if (idle < WSX_SPARE_LIFE_NS)
		return WSX_SPARE_LIFE_NS - idle;
	raw_spin_lock_irqsave(&p->spares_lock, flags);
	if (p->called != w && p->nr_workers - p->nr_starting > 1 + p->ex->reserved_spares) {
		list_del_init(&w->node);
		p->nr_workers--;
		left = 0;
	}
	raw_spin_unlock_irqrestore(&p->spares_lock, flags);
	return left;
}

/* One look and one sleep of a spare. Returns false if it has expired. */
bool wsx_stand_by(struct wsx_worker *w)
{
	u64 life;

	/* Before looking, so that a call that comes after the look finds us. */
	wsx_set_spare(w, true);
	if (wsx_take_over(w)) {
		wsx_set_spare(w, false);
		return true;
	}
	wsx_race_point();
	life = wsx_spare_life(w);
	if (life)
		wsx_host_sleep_for(&w->host, &w->roused, false, life);
	return life;
}

/* After wsx_p_stop(), so that none sleeps again. */
void wsx_rouse_spares(struct wsx_p *p)
{
	struct wsx_worker *w;
	unsigned long flags;

	wsx_for_each_worker(w, p) {
		raw_spin_lock_irqsave(&p->spares_lock, flags);
		WRITE_ONCE(w->roused, true);
		raw_spin_unlock_irqrestore(&p->spares_lock, flags);
		/* Pairs with wsx_host_sleep(). */
		smp_mb();
		wsx_host_wake(&w->host);
	}
}
