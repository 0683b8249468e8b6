// SPDX-License-Identifier: GPL-2.0-only
/* How a P whose own queue is empty finds work. */

#include <linux/log2.h>
#include <linux/minmax.h>

#include "sched/search.h"

/* Each reaches further: SMT siblings, the cache, the node, all. */
#define WSX_STEAL_ROUNDS	4
/* How long a victim gets to run its next task itself. */
#define WSX_NEXT_GRACE_NS	3000
/* Between looks, so that a spinning P leaves the producers' cache lines alone. */
#define WSX_SPIN_PAUSE_NS	500
/* A thief that keeps on a producer's heels slows it down, so it lets an inbox refill. */
#define WSX_REFILL_NS		5000
#define WSX_SPIN_MAX_NS		100000U
#define WSX_BATCH		(WSX_QUEUE_HALF + 1)

/* Takes @p's share of a shared source, by its weight, up to @max tasks. */
static struct wsx_task *wsx_take_shared(struct wsx_p *p, enum wsx_source source, unsigned long max)
{
	struct wsx_shared *shared = &p->ex->shared[source];
	struct wsx_executor *ex = p->ex;
	struct wsx_haul haul;
	unsigned long share;

	if (!READ_ONCE(shared->fifo.head))
		return NULL;
	share = min_t(long, atomic_long_read(&shared->len) / wsx_nr_working(ex), WSX_BATCH);
	share = share * READ_ONCE(p->weight) / READ_ONCE(ex->mean_weight) + 1;
	haul = wsx_fifo_take(&shared->fifo, &p->queue, min(share, max));
	atomic_long_sub(haul.count, &shared->len);
	if (source == WSX_GLOBAL) {
		wsx_count(p, global, haul.count);
		wsx_count(p, global_takes, !!haul.count);
		WRITE_ONCE(p->count.largest_take, max_t(u64, p->count.largest_take, haul.count));
	} else if (source == WSX_POLLED) {
		wsx_count(p, polled, haul.count);
	} else {
		wsx_count(p, woken, haul.count);
	}
	return haul.first;
}

/* One task from the first source that the last fairness tick still owes a turn, or NULL. */
struct wsx_task *wsx_take_owed(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	enum wsx_source source;

	preempt_disable();
	while (p->owed && !task) {
		source = WSX_NR_SOURCES - p->owed--;
		if (source < WSX_NR_SHARED)
			task = wsx_take_shared(p, source, 1);
		else if (source == WSX_PINNED)
			task = wsx_take_pinned(p);
		else if (source == WSX_INBOX)
			task = wsx_take_inbox(p, 1);
		else if (source == WSX_QUEUE)
			task = wsx_queue_pop(&p->queue);
		else
			task = wsx_take_next(p);
	}
	preempt_enable();
	return task;
}

static struct wsx_haul wsx_steal_inbox(struct wsx_p *p, struct wsx_p *victim)
{
	struct wsx_haul haul = wsx_fifo_take(&victim->inbox.fifo, &p->queue, WSX_QUEUE_HALF);

	if (!haul.count)
		return haul;
	wsx_count(p, stolen_inbox, haul.count);
	atomic_long_add(haul.count, &victim->inbox.robbed);
	/* Reading the state takes a cache line from the producer. */
	if (haul.count == 1 && p->spin_ns == WSX_SPIN_MAX_NS)
		return haul;
	/* A held P's producer is waiting for these very tasks, and will soon bring more. */
	if (READ_ONCE(victim->state) == WSX_P_HELD)
		p->spin_ns = WSX_SPIN_MAX_NS;
	else if (haul.count > 1 && haul.count < WSX_QUEUE_HALF)
		p->drained_ns = wsx_host_clock();
	return haul;
}

static struct wsx_task *wsx_steal_queued(struct wsx_p *p, struct wsx_p *victim)
{
	struct wsx_haul haul = {};

	if (!wsx_queue_empty(&victim->queue)) {
		haul = wsx_queue_steal(&victim->queue, &p->queue);
		wsx_count(p, stolen_queue, haul.count);
	}
	if (!haul.count)
		haul = wsx_steal_inbox(p, victim);
	if (haul.count)
		trace_wsx_steal(p->ex->id, p->cpu, victim->cpu, haul.count);
	return haul.first;
}

/*
 * Takes @victim's next task if its worker stays in one task for a short wait.
 * If it is still there after the fence, it will see our count when it comes out.
 */
static struct wsx_task *wsx_steal_next(struct wsx_p *p, struct wsx_p *victim)
{
	struct wsx_worker *w = wsx_p_worker(victim);
	unsigned long turn = READ_ONCE(w->turn);
	struct wsx_task *task = NULL;

	wsx_pause(WSX_NEXT_GRACE_NS);
	if (!(turn & 1) || READ_ONCE(w->turn) != turn || !READ_ONCE(victim->next))
		return NULL;
	wsx_race_point();
	atomic_inc(&victim->next_thieves);
	wsx_host_fence_worker(&w->host);
	wsx_race_point();
	/* Pairs with wsx_run_task(), and with wsx_take_over() for a change of worker. */
	if (smp_load_acquire(&w->turn) == turn && wsx_p_worker(victim) == w)
		task = xchg(&victim->next, NULL);
	atomic_dec_return(&victim->next_thieves);
	wsx_count(p, stolen_next, !!task);
	if (task)
		trace_wsx_steal(p->ex->id, p->cpu, victim->cpu, 1);
	return task;
}

static u32 wsx_random(struct wsx_p *p)
{
	p->random = p->random * 1664525 + 1013904223;
	return p->random;
}

static bool wsx_looks_busy(struct wsx_p *victim, bool last)
{
	return !wsx_queue_empty(&victim->queue) || READ_ONCE(victim->inbox.fifo.head) ||
	       wsx_has_forks(victim) || (last && READ_ONCE(victim->next));
}

/*
 * Visits the Ps that are at most @reach away, each once: an odd stride covers
 * any power of two. @p's own queues are empty, but others list forks on it.
 */
static struct wsx_task *wsx_steal_round(struct wsx_p *p, unsigned int reach, bool *patient,
					bool *saw_work)
{
	unsigned int nr_ps = wsx_nr_ps(p->ex), span = roundup_pow_of_two(nr_ps), left, distance;
	u32 index = wsx_random(p) >> 16, stride = (wsx_random(p) >> 16) | 1;
	bool last = reach == WSX_STEAL_ROUNDS - 1;
	struct wsx_p *victim, *has_next = NULL;
	struct wsx_task *task = NULL;

	for (left = span; left && !task; left--) {
		index = (index + stride) & (span - 1);
		if (index >= nr_ps || !wsx_looks_busy(p->ex->ps[index], last))
			continue;
		victim = p->ex->ps[index];
		distance = wsx_host_distance(p->cpu, victim->cpu);
		if (distance > reach)
			continue;
		if (victim != p && (!wsx_queue_empty(&victim->queue) ||
				    READ_ONCE(victim->inbox.fifo.head))) {
			*saw_work = true;
			task = wsx_steal_queued(p, victim);
		}
		/* These take a lock that the victim needs, so only once in a look. */
		if (!task && distance == reach && wsx_has_forks(victim)) {
			task = wsx_steal_fork(victim, patient);
			wsx_count(p, stolen_forks, !!task);
			if (task)
				trace_wsx_steal(p->ex->id, p->cpu, victim->cpu, 1);
			/* Forks come in series, and their thread does not wait for a thief. */
			p->spin_ns = max(p->spin_ns, WSX_SPIN_MAX_NS / 2);
		}
		if (last && !has_next && READ_ONCE(victim->next))
			has_next = victim;
	}
	return task || !has_next ? task : wsx_steal_next(p, has_next);
}

/* Makes @p a searcher, unless half of the busy Ps are searching already. */
static bool wsx_search_begin(struct wsx_p *p)
{
	struct wsx_executor *ex = p->ex;
	int busy, searching;

	if (p->searching)
		return true;
	busy = wsx_nr_working(ex) - atomic_read(&ex->nr_idle);
	searching = atomic_read(&ex->nr_searching);
	do {
		/* One may always search, or a lone P could not reach a sibling's inbox. */
		if (searching && 2 * (searching + 1) > busy)
			return false;
	} while (!atomic_try_cmpxchg(&ex->nr_searching, &searching, searching + 1));
	p->searching = true;
	return true;
}

static struct wsx_task *wsx_steal(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	bool patient = true, saw_work = false;
	unsigned int round;

	if (!wsx_search_begin(p))
		return NULL;
	for (round = 0; round < WSX_STEAL_ROUNDS && !task; round++)
		task = wsx_steal_round(p, round, &patient, &saw_work);
	if (task)
		wsx_count(p, steals, 1);
	else if (saw_work)
		wsx_count(p, steals_lost, 1);
	else
		wsx_count(p, steals_empty, 1);
	return task;
}

/* The search order. If this fails for a while, the P parks. */
static struct wsx_task *wsx_look(struct wsx_p *p)
{
	bool steal_first = p->ex->flags & WSX_EXECUTOR_STEAL_FIRST;
	struct wsx_task *task = wsx_take_own(p);

	if (!task && steal_first)
		task = wsx_steal(p);
	if (!task)
		task = wsx_take_shared(p, WSX_GLOBAL, WSX_BATCH);
	if (!task && !steal_first)
		task = wsx_steal(p);
	if (!task)
		task = wsx_take_shared(p, WSX_POLLED, WSX_BATCH);
	if (!task)
		task = wsx_take_shared(p, WSX_WOKEN, WSX_BATCH);
	return task;
}

static struct wsx_task *wsx_spin(struct wsx_p *p)
{
	struct wsx_task *task = NULL;
	bool over = false;
	u64 start, now;

	if (!p->searching || wsx_host_cpu_wanted(&p->worker->host))
		return NULL;
	start = wsx_host_clock();
	wsx_enter_phase(p, WSX_SPINNING, start);
	for (now = start; !over && now - start < p->spin_ns; ) {
		now = wsx_pause(WSX_SPIN_PAUSE_NS);
		task = wsx_look(p);
		over = task || wsx_host_cpu_wanted(&p->worker->host);
	}
	wsx_enter_phase(p, WSX_BUSY, now);
	if (!over)
		p->spin_start = start;
	return task;
}

/* Spin for as long as would have saved the last park, if any spin could have. */
void wsx_adapt_spin(struct wsx_p *p)
{
	u64 waited = wsx_host_clock() - p->spin_start;

	if (waited < WSX_SPIN_MAX_NS)
		p->spin_ns = min_t(u64, 2 * waited, WSX_SPIN_MAX_NS);
	else
		p->spin_ns /= 2;
	p->spin_start = 0;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_adapt_spin);

/* The rest of wsx_search(). */
struct wsx_task *wsx_search_abroad(struct wsx_p *p)
{
	u64 since = p->drained_ns ? wsx_host_clock() - p->drained_ns : U64_MAX;

	if (since < WSX_REFILL_NS)
		wsx_pause(WSX_REFILL_NS - since);
	p->drained_ns = 0;
	return wsx_look(p) ?: wsx_spin(p);
}
EXPORT_SYMBOL_IF_KUNIT(wsx_search_abroad);
