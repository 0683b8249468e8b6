// SPDX-License-Identifier: GPL-2.0-only
/* Reading the counters, from any thread. Each is exact once the P is at rest. */

#include <linux/math64.h>
#include <linux/minmax.h>

#include "sched/sched.h"

/* Gives up on the phase that is under way if its worker is halfway through a change. */
static void wsx_read_times(struct wsx_p *p, u64 spent[WSX_NR_PHASES])
{
	unsigned int i, phase, tries = 8;
	u64 since, now;

	do {
		since = READ_ONCE(p->phase_since);
		/* This and the next pair with wsx_enter_phase(). */
		smp_rmb();
		phase = READ_ONCE(p->phase);
		for (i = 0; i < WSX_NR_PHASES; i++)
			spent[i] = READ_ONCE(p->spent_ns[i]);
		now = wsx_host_clock();
		smp_rmb(); /* as above */
		if (since && since == READ_ONCE(p->phase_since)) {
			spent[phase] += now - min(now, since);
			return;
		}
	} while (--tries);
}

/* The two were read at different moments. */
static u64 wsx_length(unsigned long pushed, unsigned long taken)
{
	return max_t(long, pushed - taken, 0);
}

static u64 wsx_local_len(struct wsx_p *p)
{
	u64 len = wsx_length(READ_ONCE(p->queue.tail), READ_ONCE(p->queue.head));

	return min_t(u64, len, WSX_QUEUE_SIZE) + !!READ_ONCE(p->next);
}

static u64 wsx_inbox_len(struct wsx_p *p)
{
	return wsx_length(local_read(&p->inbox.pushed), wsx_inbox_taken(p));
}

static u64 wsx_pinned_len(struct wsx_p *p)
{
	return wsx_length(atomic_long_read(&p->pinned.pushed), READ_ONCE(p->count.pinned));
}

/**
 * wsx_executor_counters - read one P's counters
 * @ex: the executor
 * @index: which P, from 0
 * @counters: where to put them; the struct is in <uapi/wsx.h>
 *
 * Context: Any context but NMI.
 * Return: 0, or -ENOENT past the last P.
 */
int wsx_executor_counters(struct wsx_executor *ex, unsigned int index,
			  struct wsx_counters *counters)
{
	u64 spent[WSX_NR_PHASES];
	struct wsx_p *p;
	unsigned int i;

	if (index >= wsx_nr_ps(ex))
		return -ENOENT;
	p = ex->ps[index];
	for (i = 0; i < sizeof(*counters) / sizeof(u64); i++)
		((u64 *)counters)[i] = READ_ONCE(((u64 *)&p->count)[i]);
	counters->spawned += counters->next;
	counters->steal_tries = counters->steals + counters->steals_empty + counters->steals_lost;
	counters->retired = READ_ONCE(p->retiring);
	counters->weight = READ_ONCE(p->weight);
	counters->latency_us = READ_ONCE(p->history.mean_us);
	counters->local_len = wsx_local_len(p);
	counters->inbox_len = wsx_inbox_len(p);
	counters->pinned_len = wsx_pinned_len(p);
	counters->threads = wsx_nr_workers(p);
	wsx_read_times(p, spent);
	counters->busy_ns = spent[WSX_BUSY];
	counters->spin_ns = spent[WSX_SPINNING];
	counters->idle_ns = spent[WSX_RESTING];
	return 0;
}
EXPORT_SYMBOL_GPL(wsx_executor_counters);

/**
 * wsx_executor_gauges - read what belongs to an executor and to none of its Ps
 * @ex: the executor
 * @gauges: where to put it; the struct is in <uapi/wsx.h>
 *
 * Context: Any context.
 */
void wsx_executor_gauges(struct wsx_executor *ex, struct wsx_gauges *gauges)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	u64 len, sum = 0, squares = 0, ps = 0;

	for (i = 0; i < nr_ps; i++) {
		if (READ_ONCE(ex->ps[i]->retiring))
			continue;
		len = wsx_local_len(ex->ps[i]) + wsx_inbox_len(ex->ps[i]) +
		      wsx_pinned_len(ex->ps[i]);
		sum += len;
		squares += len * len;
		ps++;
	}
	*gauges = (struct wsx_gauges){
		.ps		= ps,
		.idle_ps	= clamp_t(int, atomic_read(&ex->nr_idle), 0, ps),
		.global_len	= atomic_long_read(&ex->shared[WSX_GLOBAL].len),
		.polled_len	= atomic_long_read(&ex->shared[WSX_POLLED].len),
		.woken_len	= atomic_long_read(&ex->shared[WSX_WOKEN].len),
		.len_variance	= ps ? div64_u64(squares - div64_u64(sum * sum, ps), ps) : 0,
	};
}
EXPORT_SYMBOL_GPL(wsx_executor_gauges);
