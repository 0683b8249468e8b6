/* SPDX-License-Identifier: GPL-2.0-only */
/* What the scheduler's files offer each other, the host and the layers above. */
#ifndef _WSX_SCHED_SCHED_H
#define _WSX_SCHED_SCHED_H

#include "host/trace.h"
#include "sched/stock.h"

#define wsx_count(p, name, n) WRITE_ONCE((p)->count.name, (p)->count.name + (n))

/* The number of the last task that @p started, cut to what can be read in one piece. */
static __always_inline unsigned long wsx_started(const struct wsx_p *p)
{
	return READ_ONCE(p->count.tasks);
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

/*
 * Reads the clock in a busy wait that last read @then. Calls cpu_relax() only about
 * every 8 µs, since a hypervisor may take that for a reason to switch CPUs.
 */
static inline u64 wsx_spin_clock(u64 then)
{
	u64 now = wsx_host_clock();

	if ((now ^ then) >> 13)
		cpu_relax();
	return now;
}

/* Busy-waits for @ns, and returns the time. */
static inline u64 wsx_pause(u64 ns)
{
	u64 start = wsx_host_clock(), now = start;

	do {
		now = wsx_spin_clock(now);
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
	wsx_for_each_stocked(i, ex, nr_ps) {
		if (wsx_has_queued(ex->ps[i]) || (count_forks && wsx_has_forks(ex->ps[i])))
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
void wsx_layout_changed(struct wsx_executor *ex);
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
void wsx_keep_ticking(struct wsx_p *p);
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

/* leave.c: likewise */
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
