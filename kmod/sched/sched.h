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
 *   F  the P's forks_lock
 *   S  the P's spares_lock
 *   T  the P's tick_alarm writes it, and its worker may read it
 *   H  the host serialises writers, and readers acquire
 */
#ifndef _WSX_SCHED_SCHED_H
#define _WSX_SCHED_SCHED_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/spinlock.h>
#include <uapi/wsx.h>
#include <wsx/forks.h>

#include "host/host.h"
#include "host/trace.h"
#include "sched/fifo.h"
#include "sched/weights.h"

#define WSX_TICK_TASKS		61U
#define WSX_NEXT_STREAK		3
#define WSX_NAME_LEN		32
#define WSX_LONG_TASK_NS	1000000

/* Where a P stands in the park protocol; see idle.c. */
enum wsx_p_state {
	WSX_P_ACTIVE,
	WSX_P_IDLE,
	WSX_P_HELD,
	WSX_P_CALLED,
	WSX_P_SUMMONED,
};

/* Where tasks wait. A fairness tick serves one from each, in this order. */
enum wsx_source {
	WSX_GLOBAL,
	WSX_POLLED,	/* their files became ready */
	WSX_WOKEN,	/* released from a lock by something other than a worker */
	WSX_NR_SHARED,	/* those above belong to the executor, and the rest to a P */
	WSX_PINNED = WSX_NR_SHARED,
	WSX_INBOX,
	WSX_QUEUE,
	WSX_NEXT,
	WSX_NR_SOURCES
};

struct wsx_shared {
	atomic_long_t len;	/* never too low */
	struct wsx_fifo fifo;
};

/* Only the P's own CPU pushes, so counting needs no locked instruction. */
struct wsx_inbox {
	local_t pushed;
	struct wsx_fifo fifo;
	atomic_long_t robbed;
};

struct wsx_pinned_tasks {
	atomic_long_t pushed;
	struct wsx_fifo fifo;
};

/* What a P's time is counted as. */
enum wsx_phase { WSX_BUSY, WSX_SPINNING, WSX_RESTING, WSX_NR_PHASES };

/* Which P to wake. */
enum wsx_choice {
	WSX_WAKE_FAR,		/* that of the waker's own CPU last */
	WSX_WAKE_NEAR,		/* that one first */
	WSX_WAKE_THIEF,		/* for forks: none whose CPU is busy with forks already */
};

/* See watch.c. */
struct wsx_watch {
	struct wsx_alarm alarm;
	unsigned long mark;		/* A */
	u32 ns;				/* A: the period */
};

/* A thread that runs a P, or is a spare of that P; see handoff.c. */
struct wsx_worker {
	struct wsx_p *p;		/* C */
	struct wsx_worker *sibling;	/* C: the P's next worker */
	unsigned long turn;		/* R, by this worker: odd while it is in a task */
	const void *fn;			/* likewise: what that task is running */
	bool inside;			/* likewise: that task is using the P */
	struct wsx_worker *claim;	/* A: NULL while it has the P, itself while not */
	struct wsx_host host;		/* the host's */

	unsigned long overdue;		/* A: a turn that has lasted too long */
	struct list_head node;		/* S: among the P's spares */
	int roused;			/* S */
	bool starting;			/* S */
	u64 idle_since;			/* this worker's */
	bool unused;			/* H: no thread has it */
} ____cacheline_aligned_in_smp;

struct wsx_p {
	struct wsx_executor *ex;	/* C */
	unsigned int cpu;		/* C */
	unsigned int index;		/* C: in ex->ps */
	struct wsx_worker *worker;	/* A: who runs it now */
	struct wsx_worker *workers;	/* H: all that it ever had */

	/* What every task touches */
	struct wsx_task *next ____cacheline_aligned_in_smp;	/* A: the next-task slot */
	atomic_t next_thieves;
	unsigned long tick_jiffies;	/* W: jiffies at the last fairness tick */
	unsigned int budget;		/* W: tasks left until the next */
	unsigned int owed;		/* W: how many sources the last has yet to serve */
	unsigned int streak;		/* W: see wsx_take_local() */
	unsigned long unwatched;	/* R: next_watch is to stop ringing */
	bool paused;			/* R: its worker is away, so tick_alarm may stop */
	bool searching;			/* W: counted in nr_searching */
	struct wsx_counters count;	/* R, but stalls is its alarm's; see counters.c */

	u64 tick_ns;			/* W: the clock at the last tick, or 0 after a rest */
	unsigned int tick_tasks;	/* W: tasks between ticks */
	u64 tick_next;			/* W: count.next at the last tick */
	u32 random;			/* W */
	u32 spin_ns;			/* W: how long to search before parking */
	u64 spin_start;			/* W: when a search that timed out began, or 0 */
	u64 drained_ns;			/* W: when it emptied another's busy inbox, or 0 */
	unsigned long naps;		/* R: odd while parked after a last look */

	unsigned long woke_at_task;	/* W: wsx_started() at the end of the last park */
	enum wsx_phase phase;		/* R */
	u64 phase_since;		/* R: 0 during a change */
	u64 spent_ns[WSX_NR_PHASES];	/* R: in the phases that have ended */
	const void *long_fn;		/* R: of the last task counted in long_tasks */
	const void *sleep_fn;		/* R: likewise, in sleeps */

	struct wsx_watch next_watch;
	struct wsx_history history;

	int state ____cacheline_aligned_in_smp;	/* A */
	bool stopped;			/* A */
	bool wanted;			/* H: see host/service.c */
	bool reserved;			/* H: a program has pinned tasks to it */
	bool offline;			/* H: its CPU is */
	int retiring;			/* H: it is out of service */
	unsigned int weight;		/* A */
	u32 woken_at;			/* A: a stamp, if this wake-up is a sample */
	unsigned long woken_jiffies;	/* A: at the last such */
	struct wsx_lazy_alarm tick_alarm;
	unsigned long checked_task;	/* T: wsx_started() at the last ring */
	u64 checked_ns;			/* T: the clock when that was first seen */
	unsigned long checked_switches;	/* T: its worker's context switches then */
	u64 checked_runtime;		/* T: its worker's CPU time when that was first seen */
	struct wsx_alarm stall_alarm;
	unsigned long stalled_task;	/* A: the last for which that was set */

	raw_spinlock_t spares_lock;
	struct list_head spares;	/* S: asleep; the last to finish a task comes first */
	struct wsx_worker *called;	/* S: a spare that is on its way to look */
	unsigned int nr_workers;	/* S */
	unsigned int nr_starting;	/* S: those whose threads have yet to run */

	raw_spinlock_t forks_lock ____cacheline_aligned_in_smp;
	struct list_head stacks;	/* F: oldest first */
	unsigned int nr_stacks;		/* F to write */
	unsigned long listings;		/* F to write: times that nr_stacks left 0 */
	atomic_t guests;		/* other threads than its worker that run jobs on its CPU */
	int forks_watched;		/* A */
	struct wsx_watch forks_watch;

	struct wsx_pinned_tasks pinned;	/* no other P takes these */
	struct wsx_inbox inbox;
	struct wsx_queue queue ____cacheline_aligned_in_smp;
};

/* The timers that have come due on one CPU, and a task that runs them; see lib/timer.c. */
struct wsx_lane {
	struct wsx_task task;
	struct wsx_executor *ex;
	struct list_head due;
	bool queued;
};

struct wsx_executor {
	unsigned int flags;		/* C */
	u32 seed;			/* C */
	u32 id;				/* C: the host's number for it */
	char name[WSX_NAME_LEN];	/* C */
	unsigned int max_spares;	/* C */
	unsigned int reserved_spares;	/* C */
	/* C: asks the host to act on wsx_needs_spare(). Any context. */
	void (*tend)(struct wsx_executor *ex);
	void *host;			/* C: the host's */
	struct wsx_lane *lanes;		/* C: by CPU, if modules can use the executor */
	unsigned int nr_ps;		/* H */
	unsigned int nr_retired;	/* H */
	struct wsx_p **ps;		/* H: the first nr_ps are set */
	unsigned long *parked;		/* A: a bit for each of them */
	u32 weighed;			/* A: the period of the last weighing */
	unsigned int mean_weight;	/* A */
	bool any_slow;			/* A */
	unsigned long probed_jiffies;	/* A */

	atomic_t nr_idle ____cacheline_aligned_in_smp;		/* briefly off by a claim */
	atomic_t nr_searching ____cacheline_aligned_in_smp;

	struct wsx_shared shared[WSX_NR_SHARED];

	struct wsx_p *by_cpu[];		/* H: NULL unless the CPU has a P in service */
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

/* How many Ps share the work; only an estimate while that changes. */
static inline unsigned int wsx_nr_working(struct wsx_executor *ex)
{
	int working = wsx_nr_ps(ex) - READ_ONCE(ex->nr_retired);

	return working > 0 ? working : 1;
}

static __always_inline struct wsx_p *wsx_cpu_p(struct wsx_executor *ex, unsigned int cpu)
{
	/* Pairs with wsx_p_attach(). */
	return smp_load_acquire(&ex->by_cpu[cpu]);
}

static __always_inline struct wsx_worker *wsx_p_worker(struct wsx_p *p)
{
	/* Pairs with wsx_take_over(). */
	return smp_load_acquire(&p->worker);
}

static inline struct wsx_worker *wsx_first_worker(struct wsx_p *p)
{
	/* Pairs with wsx_worker_get(). */
	return smp_load_acquire(&p->workers);
}

#define wsx_for_each_worker(w, p) for (w = wsx_first_worker(p); w; w = w->sibling)

static inline unsigned long wsx_inbox_taken(const struct wsx_p *p)
{
	return READ_ONCE(p->count.inbox) + atomic_long_read(&p->inbox.robbed);
}

/* @now is wsx_host_clock(). */
static __always_inline void wsx_enter_phase(struct wsx_p *p, enum wsx_phase phase, u64 now)
{
	u64 since = p->phase_since;

	WRITE_ONCE(p->phase_since, 0);
	/* This and the next pair with wsx_read_times(). */
	smp_wmb();
	if (now > since)
		WRITE_ONCE(p->spent_ns[p->phase], p->spent_ns[p->phase] + now - since);
	WRITE_ONCE(p->phase, phase);
	smp_wmb(); /* as above */
	WRITE_ONCE(p->phase_since, now);
}

/*
 * For a task of wsx's own that is about to call @fn: has diagnoses and traces
 * name that. Returns the name that it had, or NULL on any other thread.
 */
static __always_inline const void *wsx_name_task(struct wsx_executor *ex, const void *fn)
{
	struct wsx_p *p = wsx_cpu_p(ex, wsx_host_cpu());
	struct wsx_worker *w = p ? wsx_p_worker(p) : NULL;
	const void *old;

	if (!w || !wsx_host_is_worker(&w->host))
		return NULL;
	old = w->fn;
	WRITE_ONCE(w->fn, fn);
	return old;
}

/* The task that tick_alarm last saw has run on for @ns, while others waited. */
static inline void wsx_count_long(struct wsx_p *p, struct wsx_worker *w, s64 ns)
{
	wsx_count(p, long_tasks, 1);
	wsx_count(p, long_ns, max_t(s64, ns, 0));
	WRITE_ONCE(p->long_fn, READ_ONCE(w->fn));
}

bool wsx_refuse_claim(struct wsx_worker *w);

/* For @w's thread, just after it has set @inside or ended a turn. */
static __always_inline bool wsx_owns_p(struct wsx_worker *w)
{
	bool unclaimed;

	/* A spare makes these full barriers when it needs them; see wsx_take_over(). */
	barrier();
	unclaimed = !READ_ONCE(w->claim);
	barrier();
	return likely(unclaimed) || wsx_refuse_claim(w);
}

static __always_inline bool wsx_has_forks(const struct wsx_p *p)
{
	return READ_ONCE(p->nr_stacks);
}

/* Busy-waits for @ns, and returns the time. */
static inline u64 wsx_pause(u64 ns)
{
	u64 start = wsx_host_clock(), now;

	cpu_relax();
	do {
		now = wsx_host_clock();
	} while (now - start < ns);
	return now;
}

/* Between tasks. The swap is needed only while a thief is about; see wsx_steal_next(). */
static __always_inline struct wsx_task *wsx_take_next(struct wsx_p *p)
{
	struct wsx_task *task;

	barrier();
	if (unlikely(atomic_read_acquire(&p->next_thieves)))
		return xchg(&p->next, NULL);
	task = READ_ONCE(p->next);
	wsx_race_point();
	WRITE_ONCE(p->next, NULL);
	return task;
}

/* Whether new work calls for a wake-up. A full barrier must separate this from the push. */
static __always_inline bool wsx_should_wake(struct wsx_executor *ex)
{
	return atomic_read(&ex->nr_idle) > 0 && !atomic_read(&ex->nr_searching);
}

static __always_inline bool wsx_is_slow(const struct wsx_p *p)
{
	return READ_ONCE(p->weight) < WSX_FULL_WEIGHT / 2;
}

static __always_inline bool wsx_has_shared(struct wsx_executor *ex)
{
	return !wsx_fifo_empty(&ex->shared[WSX_GLOBAL].fifo) ||
	       !wsx_fifo_empty(&ex->shared[WSX_POLLED].fifo) ||
	       !wsx_fifo_empty(&ex->shared[WSX_WOKEN].fifo);
}

static __always_inline bool wsx_has_pinned(const struct wsx_p *p)
{
	return !wsx_fifo_empty(&p->pinned.fifo);
}

/*
 * Whether there is work for any P that comes. Next-task slots do not count, and
 * fork stacks need not: each has a watch.
 */
static __always_inline bool wsx_has_work(struct wsx_executor *ex, bool count_forks)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);

	if (wsx_has_shared(ex))
		return true;
	for (i = 0; i < nr_ps; i++) {
		if (!wsx_queue_empty(&ex->ps[i]->queue) ||
		    !wsx_fifo_empty(&ex->ps[i]->inbox.fifo) ||
		    (count_forks && wsx_has_forks(ex->ps[i])))
			return true;
	}
	return false;
}

/* executor.c: for the host */
struct wsx_executor *wsx_executor_alloc(unsigned int flags);
void wsx_executor_silence(struct wsx_executor *ex);
void wsx_executor_free(struct wsx_executor *ex);
struct wsx_p *wsx_p_alloc(struct wsx_executor *ex, unsigned int cpu);
void wsx_p_attach(struct wsx_p *p);
int wsx_add_p(struct wsx_executor *ex, unsigned int cpu, int (*create)(struct wsx_worker *),
	      struct wsx_p **p);

/* spawn.c */
bool wsx_spawn_list(struct wsx_executor *ex, struct wsx_task *first, struct wsx_task *last,
		    unsigned int count, bool will_sleep);
bool wsx_push_shared(struct wsx_shared *shared, struct wsx_task *first, struct wsx_task *last,
		     unsigned int count);
void wsx_spawn_polled(struct wsx_executor *ex, struct wsx_task *task);
void wsx_spawn_woken(struct wsx_executor *ex, struct wsx_task *task);
void wsx_spill_next(struct wsx_p *p);
void wsx_p_pause(struct wsx_p *p);
void wsx_next_alarm(struct wsx_alarm *alarm);

static inline void wsx_unwatch_next(struct wsx_p *p)
{
	if (p->unwatched || READ_ONCE(p->next))
		return;
	WRITE_ONCE(p->unwatched, true);
	wsx_alarm_cancel(&p->next_watch.alarm);
}

/* idle.c */
void wsx_wake(struct wsx_executor *ex, struct wsx_p *near, enum wsx_choice choice);
void wsx_wake_p(struct wsx_p *p);
struct wsx_p *wsx_hold(struct wsx_executor *ex);
void wsx_release(struct wsx_p *p);
void wsx_pass_on(struct wsx_p *p);
bool wsx_park(struct wsx_p *p);
void wsx_lend_cpu(struct wsx_executor *ex);
void wsx_tick_alarm(struct wsx_lazy_alarm *alarm);
void wsx_p_rouse(struct wsx_p *p);
void wsx_p_stop(struct wsx_p *p);

/* Sleeps, with nothing to do, while *@word is @value. A full barrier comes before any take. */
static __always_inline void wsx_nap(struct wsx_p *p, const int *word, int value)
{
	wsx_enter_phase(p, WSX_RESTING, wsx_host_clock());
	/* Pairs with wsx_all_napping(). */
	smp_store_release(&p->naps, p->naps + 1);
	wsx_race_point();
	wsx_host_sleep(&p->worker->host, word, value);
	WRITE_ONCE(p->naps, p->naps + 1);
	wsx_enter_phase(p, WSX_BUSY, wsx_host_clock());
}

/* watch.c */
void wsx_watch_start(struct wsx_watch *watch, unsigned long mark);
void wsx_watch_again(struct wsx_watch *watch, struct wsx_p *p, bool has_work, unsigned long mark);

/* forks.c */
void wsx_stack_init(struct wsx_stack *stack, struct wsx_executor *ex, struct wsx_group *group,
		    void (*run)(struct wsx_task *), const struct wsx_fork *root);
void wsx_stack_ripen(struct wsx_stack *stack);
void wsx_stack_close(struct wsx_stack *stack);
struct wsx_task *wsx_steal_fork(struct wsx_p *victim, bool *patient);
struct wsx_task *wsx_steal_back(const struct wsx_stack *waiter, const struct wsx_fork *root);
void wsx_forks_alarm(struct wsx_alarm *alarm);

/* stall.c */
void wsx_watch_stall(struct wsx_p *p);
void wsx_stall_alarm(struct wsx_alarm *alarm);

/* workers.c: for the host */
unsigned int wsx_nr_workers(struct wsx_p *p);
struct wsx_worker *wsx_worker_get(struct wsx_p *p);
bool wsx_lacks_spares(struct wsx_executor *ex);
int wsx_add_spare(struct wsx_p *p, int (*start)(struct wsx_worker *));
int wsx_start_spares(struct wsx_executor *ex, int (*start)(struct wsx_worker *));
void wsx_reap(struct wsx_executor *ex, void (*stop)(void *handle));

/* handoff.c */
bool wsx_needs_spare(struct wsx_p *p);
void wsx_call_spare(struct wsx_p *p);
void wsx_check_worker(struct wsx_p *p);
bool wsx_stand_by(struct wsx_worker *w);
void wsx_rouse_spares(struct wsx_p *p);

/* For @w's own thread, between tasks. */
static inline bool wsx_is_spare(const struct wsx_worker *w)
{
	return READ_ONCE(w->claim) == w;
}

/* run.c: for the host, on the worker's thread */
bool wsx_p_run(struct wsx_worker *w);
void wsx_p_retire(struct wsx_p *p);
void wsx_flush(struct wsx_worker *w);

/* Pinned tasks have nowhere else to go, so their P runs them first. */
static inline bool wsx_may_retire(struct wsx_p *p)
{
	/* Pairs with wsx_review_ps(), after which nothing more is pinned. */
	return smp_load_acquire(&p->retiring) && !wsx_has_pinned(p);
}

static inline bool wsx_p_stopped(const struct wsx_p *p)
{
	return READ_ONCE(p->stopped);
}

#endif /* _WSX_SCHED_SCHED_H */
