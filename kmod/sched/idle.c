// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parking and waking, without losing a wake-up.
 *
 * Waking a P for each task is too slow, so a producer wakes one only if none is
 * searching. That leaves the task in the searchers' care:
 *
 *   producer                        P that stops searching, or parks
 *   --------                        --------------------------------
 *   queue the task                  join the idle set, if parking
 *   full barrier                    leave nr_searching
 *   if (nr_idle && !nr_searching)   full barrier
 *           wake a P                look at every queue again
 *
 * One side at least sees the other. If the P sees a task, it leaves it to a
 * remaining searcher, or else stays up for it or wakes another P.
 *
 *   ACTIVE --parks--> IDLE --woken to search--------> SUMMONED --looks-> ACTIVE
 *                     ^ | |                              | late
 *                     | v +--woken on the waker's CPU--> CALLED --looks-> ACTIVE
 *                    HELD
 *
 * A summoned P counts as a searcher already, so a burst of tasks wakes one P
 * and not all. A called P does not, since it may have to wait for its waker's
 * CPU. Either can be kept off its CPU for long, and tick_alarm then finds a
 * substitute. A held P sleeps on, because a waiter is spinning on its CPU.
 *
 * Whoever swaps a P out of IDLE has it, and lowers nr_idle. The parked map
 * covers the idle set and more: only the P changes its bit, and clears it late.
 */

#include "sched/sched.h"

static __always_inline bool wsx_claim(struct wsx_p *p, enum wsx_p_state state)
{
	int idle = WSX_P_IDLE;

	if (READ_ONCE(p->state) != idle || !try_cmpxchg(&p->state, &idle, state))
		return false;
	wsx_race_point();
	atomic_dec(&p->ex->nr_idle);
	return true;
}

/*
 * The first idle P that is not slow, or else the one with the most weight. A
 * slow one is never summoned, since others would rely on its search.
 */
static struct wsx_p *wsx_claim_any(struct wsx_executor *ex, const struct wsx_p *except,
				   bool for_forks, enum wsx_p_state state)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	struct wsx_p *p, *best;

	do {
		best = NULL;
		for_each_set_bit(i, ex->parked, nr_ps) {
			p = ex->ps[i];
			if (p == except || READ_ONCE(p->state) != WSX_P_IDLE ||
			    (for_forks && atomic_read(&p->guests)))
				continue;
			if (!wsx_is_slow(p) && wsx_claim(p, state))
				return p;
			if (state != WSX_P_SUMMONED &&
			    (!best || READ_ONCE(p->weight) > READ_ONCE(best->weight)))
				best = p;
		}
	} while (best && !wsx_claim(best, state));
	return best;
}

/* The caller has claimed @p, and keeps its CPU. */
static __always_inline void wsx_wake_claimed(struct wsx_p *p)
{
	trace_wsx_wake(p->ex->id, p->cpu);
	if (unlikely(READ_ONCE(p->woken_jiffies) != wsx_host_jiffies()))
		wsx_stamp_wake(p);
	wsx_lazy_alarm_set(&p->tick_alarm, p->cpu);
	wsx_host_wake(&wsx_p_worker(p)->host);
}

/* Wakes @p if it is idle. A full barrier comes first, and preemption is off. */
void wsx_wake_p(struct wsx_p *p)
{
	if (wsx_claim(p, WSX_P_CALLED))
		wsx_wake_claimed(p);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_wake_p);

static struct wsx_p *wsx_summon(struct wsx_executor *ex, struct wsx_p *near, bool for_forks)
{
	struct wsx_p *p;

	if (atomic_cmpxchg(&ex->nr_searching, 0, 1))
		return NULL;
	wsx_race_point();
	p = wsx_claim_any(ex, near, for_forks, WSX_P_SUMMONED);
	if (p)
		return p;

	wsx_race_point();
	/* Others took our count for a searcher, so one P that is idle by now must look. */
	atomic_dec(&ex->nr_searching);
	/* Pairs with wsx_park(). */
	smp_mb__after_atomic();
	if (for_forks && !wsx_has_work(ex, false))
		return NULL;
	return wsx_claim_any(ex, NULL, false, WSX_P_CALLED);
}

/* Wakes one idle P, once wsx_should_wake() has said so. @near is this CPU's P, or NULL. */
void wsx_wake(struct wsx_executor *ex, struct wsx_p *near, enum wsx_choice choice)
{
	struct wsx_p *p = near;

	preempt_disable();
	if (choice != WSX_WAKE_NEAR || !near || wsx_is_slow(near) || !wsx_claim(near, WSX_P_CALLED))
		p = wsx_summon(ex, near, choice == WSX_WAKE_THIEF);
	if (p)
		wsx_wake_claimed(p);
	if (unlikely(READ_ONCE(ex->any_slow)))
		wsx_probe_slow(ex);
	preempt_enable();
}

/* Finds a P for whatever is queued. A full barrier comes first. */
static __always_inline void wsx_hand_over(struct wsx_executor *ex)
{
	if (wsx_should_wake(ex) && wsx_has_work(ex, true))
		wsx_wake(ex, NULL, wsx_has_work(ex, false) ? WSX_WAKE_FAR : WSX_WAKE_THIEF);
}

/* @p has found a task. Whatever else is queued, its own haul included, needs another P. */
void wsx_pass_on(struct wsx_p *p)
{
	wsx_race_point();
	/* Either barrier pairs with the producers' in spawn.c. */
	if (p->searching)
		atomic_dec_return(&p->ex->nr_searching);
	else
		smp_mb(); /* as above */
	p->searching = false;
	if (!wsx_queue_empty(&p->queue))
		wsx_stock(p);
	wsx_hand_over(p->ex);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_pass_on);

void wsx_keep_ticking(struct wsx_p *p)
{
	preempt_disable();
	wsx_lazy_alarm_set(&p->tick_alarm, p->cpu);
	preempt_enable();
}

/* Rings at each tick of the P's CPU, from a wake-up until the P parks or pauses. */
void wsx_tick_alarm(struct wsx_lazy_alarm *alarm)
{
	struct wsx_p *p = container_of(alarm, struct wsx_p, tick_alarm);
	int state = cmpxchg(&p->state, WSX_P_SUMMONED, WSX_P_CALLED);
	bool backlog = !wsx_queue_empty(&p->queue);

	if (state == WSX_P_SUMMONED)
		atomic_dec_return(&p->ex->nr_searching);
	/* For wsx_add_to_backlog(). */
	if (backlog)
		wsx_stock(p);
	if (backlog || state == WSX_P_SUMMONED || state == WSX_P_CALLED)
		wsx_hand_over(p->ex);
	if (state == WSX_P_ACTIVE)
		wsx_check_worker(p);
	if (state != WSX_P_IDLE && state != WSX_P_HELD && !READ_ONCE(p->paused))
		wsx_keep_ticking(p);
}

/* The caller is about to sleep, and its CPU's P might as well work meanwhile. */
void wsx_lend_cpu(struct wsx_executor *ex)
{
	if (wsx_should_wake(ex) && wsx_has_work(ex, true))
		wsx_wake(ex, wsx_cpu_p(ex, wsx_host_cpu()), WSX_WAKE_NEAR);
}

/*
 * For a thread that will spin while its tasks run elsewhere: keeps this CPU's
 * P asleep until wsx_release(). Returns the P, or NULL if it was not idle.
 */
struct wsx_p *wsx_hold(struct wsx_executor *ex)
{
	struct wsx_p *p = wsx_cpu_p(ex, wsx_host_cpu());

	return p && wsx_claim(p, WSX_P_HELD) ? p : NULL;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_hold);

void wsx_release(struct wsx_p *p)
{
	if (cmpxchg(&p->state, WSX_P_HELD, WSX_P_IDLE) != WSX_P_HELD)
		return;
	wsx_race_point();
	/* Its barrier pairs with the producers' in spawn.c. */
	atomic_inc_return(&p->ex->nr_idle);
	if (wsx_has_pinned(p)) {
		preempt_disable();
		wsx_wake_p(p);
		preempt_enable();
	}
	wsx_lend_cpu(p->ex);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_release);

/*
 * Sleeps until there may be work, or the host wants its thread. @p has nothing
 * local. Returns true if the last look kept it up.
 */
bool wsx_park(struct wsx_p *p)
{
	struct wsx_executor *ex = p->ex;
	bool found;

	wsx_unwatch_next(p);
	if (unlikely(p->history.marked_ns)) {
		wsx_sample_queue(p, wsx_host_clock(), false);
		/* A thief may have yet to count what it took. */
		p->history.marked_ns = 0;
	}
	wsx_race_point();
	/* Until the last look, producers may be relying on us. */
	preempt_disable();
	if (!test_bit(p->index, ex->parked))
		set_bit(p->index, ex->parked);
	WRITE_ONCE(p->woken_at, 0);
	/* Pairs with wsx_claim(), so that the claimer's stamp comes later. */
	smp_store_release(&p->state, WSX_P_IDLE);
	wsx_race_point();
	/* The barriers of these two pair with the producers' in spawn.c. */
	atomic_inc_return(&ex->nr_idle);
	if (p->searching)
		atomic_dec_return(&ex->nr_searching);
	p->searching = false;
	found = !wsx_fifo_empty(&p->inbox.fifo) || wsx_has_pinned(p) || wsx_p_stopped(p) ||
		READ_ONCE(p->retiring) ||
		(!atomic_read(&ex->nr_searching) && wsx_has_work(ex, false));

	if (likely(!found)) {
		trace_wsx_park(ex->id, p->cpu);
		wsx_count(p, parks, 1);
		wsx_count(p, futile_wakes, p->woke_at_task == wsx_started(p));
		p->woke_at_task = wsx_started(p);
		wsx_nap(p, &p->state, WSX_P_IDLE);
	}

	/* It stays called or summoned until it searches, in case it is held up before that. */
	while (READ_ONCE(p->state) < WSX_P_CALLED) {
		if (!wsx_claim(p, WSX_P_CALLED))
			cmpxchg(&p->state, WSX_P_HELD, WSX_P_CALLED);
	}
	wsx_lazy_alarm_set(&p->tick_alarm, p->cpu);
	/* If the worker is about to give way, the work should not wait for it. */
	if (unlikely(found) && wsx_host_should_yield(&p->worker->host))
		wsx_pass_on(p);
	preempt_enable();
	if (unlikely(READ_ONCE(p->woken_at)))
		wsx_sample_wake(p);
	return found;
}

/* Sends @p's worker back to the host, to see a change that the caller has made. */
void wsx_p_rouse(struct wsx_p *p)
{
	/* Pairs with wsx_park() and wsx_p_retire(). */
	smp_mb();
	wsx_claim(p, WSX_P_CALLED);
	wsx_host_wake(&wsx_p_worker(p)->host);
}

/* Keeps @p's threads from sleeping again, so that they can be told to exit. */
void wsx_p_stop(struct wsx_p *p)
{
	WRITE_ONCE(p->stopped, true);
	WRITE_ONCE(p->retiring, false);
	wsx_p_rouse(p);
	wsx_rouse_spares(p);
}
