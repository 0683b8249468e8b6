/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scheduler's own structures; Documentation/design.rst explains them.
 *
 * What protects a field:
 *
 *   C  constant once others can see the struct
 *   W  the P's worker alone uses it
 *   R  the P's worker writes it, and others may read it
 *   A  atomic operations
 *   H  the host serialises writers, and readers acquire
 */
#ifndef _WSX_SCHED_SCHED_H
#define _WSX_SCHED_SCHED_H

#include <linux/bitops.h>
#include <uapi/wsx.h>

#include "host/host.h"
#include "sched/fifo.h"

#define WSX_TICK_TASKS		61
#define WSX_NEXT_STREAK		3

/* Where a P stands in the park protocol; see idle.c. */
enum wsx_p_state {
	WSX_P_ACTIVE,
	WSX_P_IDLE,
	WSX_P_HELD,
	WSX_P_CALLED,
	WSX_P_SUMMONED,
};

/* What a fairness tick serves, a task from each, before the P goes on as usual. */
enum {
	WSX_OWED_GLOBAL	= BIT(0),
	WSX_OWED_INBOX	= BIT(1),
	WSX_OWED_QUEUE	= BIT(2),
	WSX_OWED_NEXT	= BIT(3),
};

struct wsx_p {
	struct wsx_executor *ex;	/* C */
	unsigned int cpu;		/* C */
	unsigned int index;		/* C: in ex->ps */
	struct wsx_host host;		/* the host's */

	/* What every task touches */
	struct wsx_task *next ____cacheline_aligned_in_smp;	/* A: the next-task slot */
	unsigned long finished;		/* R: trails wsx_started() while a task runs */
	unsigned long tick_jiffies;	/* W: jiffies at the last fairness tick */
	unsigned int budget;		/* W: tasks left until the next */
	unsigned int owed;		/* W: the sources that the last has yet to serve */
	unsigned int streak;		/* W: tasks in a row from the next-task slot */
	bool watched;			/* R: next_alarm is to keep ringing */
	bool searching;			/* W: counted in nr_searching */
	struct wsx_counters count;	/* R */

	u64 tick_ns;			/* W: the clock at the last tick, or 0 after a rest */
	unsigned int tick_tasks;	/* W: tasks between ticks */
	u64 tick_next;			/* W: count.next at the last tick */
	u32 random;			/* W */
	u32 spin_ns;			/* W: how long to search before parking */
	u64 spin_start;			/* W: when a search that timed out began, or 0 */
	unsigned long naps;		/* R: odd while parked after a last look */

	struct wsx_alarm next_alarm;
	unsigned long watch_tasks;	/* A: wsx_started() when next_alarm was set */
	u32 watch_ns;			/* A: what it was set to */

	int state ____cacheline_aligned_in_smp;	/* A */
	bool stopped;			/* A */
	struct wsx_lazy_alarm late_alarm;

	struct wsx_fifo inbox;
	struct wsx_queue queue ____cacheline_aligned_in_smp;
};

struct wsx_executor {
	unsigned int flags;		/* C */
	unsigned int nr_ps;		/* H */
	struct wsx_p **ps;		/* H: the first nr_ps are set */
	unsigned long *parked;		/* A: a bit for each of them */

	atomic_t nr_idle ____cacheline_aligned_in_smp;		/* briefly off by a claim */
	atomic_t nr_searching ____cacheline_aligned_in_smp;

	atomic_long_t global_len ____cacheline_aligned_in_smp;	/* never too low */
	struct wsx_fifo global;

	struct wsx_p *by_cpu[];		/* H: NULL for a CPU without a P */
};

#define wsx_count(p, name, n) WRITE_ONCE((p)->count.name, (p)->count.name + (n))

/* The number of the last task that @p started, cut to what can be read in one piece. */
static __always_inline unsigned long wsx_started(const struct wsx_p *p)
{
	return READ_ONCE(p->count.tasks);
}

static inline unsigned int wsx_nr_ps(struct wsx_executor *ex)
{
	/* Pairs with wsx_p_attach(). */
	return smp_load_acquire(&ex->nr_ps);
}

static __always_inline struct wsx_p *wsx_cpu_p(struct wsx_executor *ex, unsigned int cpu)
{
	/* Pairs with wsx_p_attach(). */
	return smp_load_acquire(&ex->by_cpu[cpu]);
}

static __always_inline struct wsx_task *wsx_take_next(struct wsx_p *p)
{
	struct wsx_task *task = xchg(&p->next, NULL);

	if (likely(task))
		wsx_count(p, next, 1);
	return task;
}

/* Whether new work calls for a wake-up. A full barrier must separate this from the push. */
static __always_inline bool wsx_should_wake(struct wsx_executor *ex)
{
	return atomic_read(&ex->nr_idle) > 0 && !atomic_read(&ex->nr_searching);
}

/* Next-task slots do not count: next_alarm looks after those. */
static __always_inline bool wsx_has_work(struct wsx_executor *ex)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);

	if (!wsx_fifo_empty(&ex->global))
		return true;
	for (i = 0; i < nr_ps; i++) {
		if (!wsx_queue_empty(&ex->ps[i]->queue) || !wsx_fifo_empty(&ex->ps[i]->inbox))
			return true;
	}
	return false;
}

/* executor.c: for the host */
struct wsx_executor *wsx_executor_alloc(unsigned int flags);
void wsx_executor_free(struct wsx_executor *ex);
struct wsx_p *wsx_p_alloc(struct wsx_executor *ex, unsigned int cpu);
void wsx_p_attach(struct wsx_p *p);

/* spawn.c */
bool wsx_spawn_list(struct wsx_executor *ex, struct wsx_task *first, struct wsx_task *last,
		    unsigned int count, bool will_sleep);
void wsx_p_pause(struct wsx_p *p);
void wsx_next_alarm(struct wsx_alarm *alarm);

static inline void wsx_unwatch_next(struct wsx_p *p)
{
	if (!p->watched || READ_ONCE(p->next))
		return;
	WRITE_ONCE(p->watched, false);
	wsx_alarm_cancel(&p->next_alarm);
}

/* search.c */
struct wsx_task *wsx_take_owed(struct wsx_p *p);
struct wsx_task *wsx_search(struct wsx_p *p);

/* idle.c */
void wsx_wake(struct wsx_executor *ex, struct wsx_p *near, bool stay_near);
struct wsx_p *wsx_hold(struct wsx_executor *ex);
void wsx_release(struct wsx_p *p);
void wsx_pass_on(struct wsx_p *p);
bool wsx_park(struct wsx_p *p);
void wsx_late_alarm(struct wsx_lazy_alarm *alarm);
void wsx_p_stop(struct wsx_p *p);

/* run.c: for the host, on the P's worker */
bool wsx_p_run(struct wsx_p *p);
void wsx_p_flush(struct wsx_p *p);

static inline bool wsx_p_stopped(const struct wsx_p *p)
{
	return READ_ONCE(p->stopped);
}

#endif /* _WSX_SCHED_SCHED_H */
