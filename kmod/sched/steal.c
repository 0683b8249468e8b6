// SPDX-License-Identifier: GPL-2.0-only
/* Choosing victims, and robbing them. */

#include <linux/minmax.h>
#include <linux/string.h>

#include "sched/search.h"

/* How long a victim gets to run its next task itself. */
#define WSX_NEXT_GRACE_NS	3000

/* One try to steal. */
struct wsx_raid {
	struct wsx_p *has_next;
	bool patient;		/* it has not waited for a fork to ripen yet */
	bool saw_work;
	bool prunes;
};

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

/* @p's own queues are empty, but others list forks on it. */
static struct wsx_task *wsx_visit(struct wsx_p *p, struct wsx_p *victim, struct wsx_raid *raid)
{
	struct wsx_task *task = NULL;

	if (victim != p &&
	    (!wsx_queue_empty(&victim->queue) || READ_ONCE(victim->inbox.fifo.head))) {
		raid->saw_work = true;
		task = wsx_steal_queued(p, victim);
	}
	if (!task && wsx_has_forks(victim)) {
		task = wsx_steal_fork(victim, &raid->patient);
		wsx_count(p, stolen_forks, !!task);
		if (task)
			trace_wsx_steal(p->ex->id, p->cpu, victim->cpu, 1);
		/* Forks come in series, and their thread does not wait for a thief. */
		p->spin_ns = max(p->spin_ns, WSX_SPIN_MAX_NS / 2);
	}
	if (task)
		return task;
	if (!raid->has_next && READ_ONCE(victim->next))
		raid->has_next = victim;
	if (raid->prunes)
		wsx_prune(victim);
	return NULL;
}

/* Visits the stocked Ps at @distance. In each word of the map, it begins at the bit of @start. */
static struct wsx_task *wsx_steal_round(struct wsx_p *p, unsigned int distance, unsigned int start,
					unsigned int words, struct wsx_raid *raid)
{
	unsigned int word = start / BITS_PER_LONG, shift = start % BITS_PER_LONG, left, bit;
	struct wsx_task *task = NULL;
	unsigned long bits;

	for (left = words; left && !task; left--, word = word + 1 < words ? word + 1 : 0) {
		bits = p->near[word][distance] & READ_ONCE(p->ex->stocked[word]);
		bits = bits >> shift | bits << -shift % BITS_PER_LONG;
		for (; bits && !task; bits &= bits - 1) {
			bit = (__ffs(bits) + shift) % BITS_PER_LONG;
			task = wsx_visit(p, p->ex->ps[word * BITS_PER_LONG + bit], raid);
		}
	}
	return task;
}

static noinline void wsx_map_neighbours(struct wsx_p *p, unsigned int nr_ps)
{
	unsigned int i;

	memset(p->near, 0, BITS_TO_LONGS(nr_ps) * sizeof(*p->near));
	for (i = 0; i < nr_ps; i++)
		p->near[i / BITS_PER_LONG][wsx_host_distance(p->cpu, p->ex->ps[i]->cpu)] |=
			BIT_MASK(i);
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

/* A round for each distance. Only the last takes a next task. */
struct wsx_task *wsx_steal(struct wsx_p *p)
{
	/* Pairs with wsx_layout_changed(). */
	unsigned int layout = smp_load_acquire(&p->ex->layout), nr_ps = wsx_nr_ps(p->ex);
	struct wsx_raid raid = { .patient = true };
	unsigned int distance, start;
	struct wsx_task *task = NULL;

	if (!wsx_search_begin(p))
		return NULL;
	if (unlikely(p->layout != layout))
		wsx_map_neighbours(p, nr_ps);
	p->layout = layout;
	raid.prunes = wsx_should_prune(p->ex);
	start = (u64)wsx_random(p) * nr_ps >> 32;
	for (distance = 0; distance < WSX_DISTANCES && !task; distance++)
		task = wsx_steal_round(p, distance, start, BITS_TO_LONGS(nr_ps), &raid);
	if (!task && raid.has_next)
		task = wsx_steal_next(p, raid.has_next);

	if (task)
		wsx_count(p, steals, 1);
	else if (raid.saw_work)
		wsx_count(p, steals_lost, 1);
	else
		wsx_count(p, steals_empty, 1);
	return task;
}
