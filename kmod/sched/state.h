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
#ifndef _WSX_SCHED_STATE_H
#define _WSX_SCHED_STATE_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/spinlock.h>
#include <uapi/wsx.h>
#include <wsx/forks.h>

#include "host/host.h"
#include "sched/fifo.h"
#include "sched/weights.h"

#define WSX_TICK_TASKS		61U
#define WSX_NEXT_STREAK		3
#define WSX_NAME_LEN		32
#define WSX_LONG_TASK_NS	1000000
/* As wsx_host_distance() gives them: SMT siblings, the cache, the node, the rest. */
#define WSX_DISTANCES		4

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
	unsigned int layout;		/* W: the executor's, when @near was filled */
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
	unsigned long near[][WSX_DISTANCES];	/* W: the Ps at each distance, word by word */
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
	unsigned long *stocked;		/* A: likewise; see stock.c */
	unsigned int layout;		/* H: counts the changes of Ps and CPUs */
	u32 weighed;			/* A: the period of the last weighing */
	unsigned int mean_weight;	/* A */
	bool any_slow;			/* A */
	unsigned long probed_jiffies;	/* A */

	atomic_t nr_idle ____cacheline_aligned_in_smp;		/* briefly off by a claim */
	atomic_t nr_searching ____cacheline_aligned_in_smp;

	struct wsx_shared shared[WSX_NR_SHARED];

	struct wsx_p *by_cpu[];		/* H: NULL unless the CPU has a P in service */
};

#endif /* _WSX_SCHED_STATE_H */
