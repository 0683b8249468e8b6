// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feedback weights: a P whose tasks wait longer than the others' is woken last,
 * and takes less of the shared queues.
 *
 * A task has no room for a timestamp, so each P takes two samples a jiffy at
 * most: how long a wake-up took, and how long it took to reach what was
 * last in its inbox or queue. Whichever P first samples in a new period does the
 * weighing, so there is no timer.
 */

#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "sched/sched.h"

/* Added to every mean, so that differences well below this hardly count. */
#define WSX_FLOOR_US		100
/* So that a period's sum fits. */
#define WSX_MAX_SAMPLE_US	1000000
/* So many waits in a row, each this short, show that a CPU is free again. */
#define WSX_PROMPT_SAMPLES	64
#define WSX_PROMPT_US		250

/* The mean over the periods after @after, within the window that ends at @now; 0 if unknown. */
static u32 wsx_mean_us(const struct wsx_history *history, u32 after, u32 now)
{
	const struct wsx_period *period;
	u64 sum = 0, samples = 0;
	u32 number;

	for (period = history->periods; period < history->periods + WSX_PERIODS; period++) {
		number = READ_ONCE(period->number);
		if (number > after && now - number < WSX_PERIODS) {
			sum += READ_ONCE(period->sum_us);
			samples += READ_ONCE(period->samples);
		}
	}
	return samples ? max_t(u32, div64_u64(sum, samples), 1) : 0;
}

/* Others' samples may change meanwhile, which only blurs a mean. */
static void wsx_weigh(struct wsx_executor *ex, u32 now)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex), weight, total = 0;
	struct wsx_history *history;
	bool any_slow = false;
	u32 us, best = U32_MAX;

	for (i = 0; i < nr_ps; i++) {
		history = &ex->ps[i]->history;
		us = wsx_mean_us(history, READ_ONCE(history->pardoned), now);
		WRITE_ONCE(history->counted_us, us);
		WRITE_ONCE(history->mean_us, wsx_mean_us(history, 0, now));
		if (us && !READ_ONCE(ex->ps[i]->retiring))
			best = min(best, us);
	}
	if (ex->flags & WSX_EXECUTOR_NO_WEIGHTS)
		return;
	for (i = 0; i < nr_ps; i++) {
		us = READ_ONCE(ex->ps[i]->history.counted_us);
		weight = WSX_FULL_WEIGHT * (min(best, us) + WSX_FLOOR_US) / (us + WSX_FLOOR_US);
		WRITE_ONCE(ex->ps[i]->weight, weight);
		if (READ_ONCE(ex->ps[i]->retiring))
			continue;
		total += weight;
		any_slow |= wsx_is_slow(ex->ps[i]);
	}
	WRITE_ONCE(ex->mean_weight, max(total / wsx_nr_working(ex), 1U));
	WRITE_ONCE(ex->any_slow, any_slow);
}

/* Returns the number of the period of @now, from 1, having done its weighing if it is new. */
static u32 wsx_enter_period(struct wsx_p *p, u64 now)
{
	u32 number = div64_u64(now, WSX_PERIOD_NS) + 1, last = READ_ONCE(p->ex->weighed);

	if (number > last && try_cmpxchg(&p->ex->weighed, &last, number)) {
		wsx_weigh(p->ex, number);
		wsx_count(p, weighings, 1);
	}
	return number;
}

/* On @p's worker: a task of its has waited for @us. */
void wsx_record_latency(struct wsx_p *p, u64 now, u64 us)
{
	struct wsx_history *history = &p->history;
	u32 number = wsx_enter_period(p, now);
	struct wsx_period *period = &history->periods[number % WSX_PERIODS];
	unsigned int bucket = us ? min_t(unsigned int, ilog2(us) + 1, WSX_BUCKETS - 1) : 0;
	bool fresh = period->number != number;

	wsx_count(p, waited_us, us);
	wsx_count(p, waits[bucket], 1);
	us = min_t(u64, us, WSX_MAX_SAMPLE_US);
	WRITE_ONCE(period->sum_us, (fresh ? 0 : period->sum_us) + us);
	WRITE_ONCE(period->samples, (fresh ? 0 : period->samples) + 1);
	WRITE_ONCE(period->number, number);

	history->prompt = us < WSX_PROMPT_US ? history->prompt + 1 : 0;
	if (history->prompt >= WSX_PROMPT_SAMPLES && wsx_is_slow(p)) {
		WRITE_ONCE(history->pardoned, number);
		WRITE_ONCE(p->weight, WSX_FULL_WEIGHT);
	}
}
EXPORT_SYMBOL_IF_KUNIT(wsx_record_latency);

/* Microseconds, but never 0. */
static u32 wsx_stamp(u64 now)
{
	return (u32)div64_u64(now, 1000) ?: 1;
}

/* For whoever has claimed @p. */
void wsx_stamp_wake(struct wsx_p *p)
{
	WRITE_ONCE(p->woken_jiffies, wsx_host_jiffies());
	WRITE_ONCE(p->woken_at, wsx_stamp(wsx_host_now()));
}

/* @p has woken, and found a stamp. */
void wsx_sample_wake(struct wsx_p *p)
{
	u32 then = READ_ONCE(p->woken_at);
	u64 now = wsx_host_now();

	wsx_record_latency(p, now, max((int)(wsx_stamp(now) - then), 0));
}

/* At a fairness tick, or before a park. @clock is wsx_host_clock(). */
void wsx_sample_queue(struct wsx_p *p, u64 clock, bool new_jiffy)
{
	struct wsx_history *history = &p->history;

	/* A task that has left the inbox still has the queue before it. */
	if (history->marked_ns && history->in_inbox &&
	    (long)(wsx_inbox_taken(p) - history->mark) >= 0) {
		history->in_inbox = false;
		history->mark = p->queue.tail;
	}
	if (history->marked_ns && !history->in_inbox &&
	    (long)(READ_ONCE(p->queue.head) - history->mark) >= 0) {
		wsx_record_latency(p, wsx_host_now(),
				   div64_u64(max_t(s64, clock - history->marked_ns, 0), 1000));
		history->marked_ns = 0;
	} else if (new_jiffy) {
		wsx_enter_period(p, wsx_host_now());
	}
	if (!new_jiffy || history->marked_ns)
		return;
	history->in_inbox = !wsx_fifo_empty(&p->inbox.fifo);
	history->mark = history->in_inbox ? local_read(&p->inbox.pushed) : (long)p->queue.tail;
	if (history->in_inbox || !wsx_queue_empty(&p->queue))
		history->marked_ns = clock;
}

/*
 * A slow P gets no work to sample, so once a jiffy, while there is work, it is
 * woken for nothing. No task waits for that. Preemption is off.
 */
void wsx_probe_slow(struct wsx_executor *ex)
{
	unsigned long last = READ_ONCE(ex->probed_jiffies), now = wsx_host_jiffies();
	unsigned int i, nr_ps = wsx_nr_ps(ex);

	if (last == now || !try_cmpxchg(&ex->probed_jiffies, &last, now))
		return;
	for_each_set_bit(i, ex->parked, nr_ps) {
		if (wsx_is_slow(ex->ps[i]))
			wsx_wake_p(ex->ps[i]);
	}
}
