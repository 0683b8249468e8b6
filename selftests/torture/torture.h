/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The torture test works in rounds. In each, an arena gets an executor and a set
 * of objects, and opens. Threads, softirqs, hard interrupts and its own tasks
 * then make random calls on it. Once it has closed, all that they began must end
 * with no further help, and the books must balance.
 *
 * Shared data is plain wherever wsx promises the order, so that KCSAN checks that.
 */
#ifndef TORTURE_H
#define TORTURE_H

#include <linux/bug.h>
#include <linux/completion.h>
#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/workqueue.h>
#include <wsx/poll.h>
#include <wsx/strand.h>
#include <wsx/sync.h>
#include <wsx/timer.h>

#define NR_UNITS	256
#define NR_EACH		4	/* of an arena's timers, polls and so on */

/* Where a caller is. Each may do all that those before it may. */
enum context { IN_HARDIRQ, IN_SOFTIRQ, IN_TASK, IN_THREAD, NR_CONTEXTS };

struct actor {
	struct arena *arena;
	enum context context;
	u64 random;
};

/* A task of any kind, which must run once for each time that it is armed. */
struct unit {
	struct wsx_waiter waiter;
	struct arena *arena;
	atomic_t armed;
	u64 random;
	unsigned long value;
	bool from_heap;
};

struct arena_timer {
	struct wsx_timer timer;
	atomic_t owed;
};

struct arena_poll {
	struct wsx_poll poll;
	atomic_t armed;
	atomic_t busy;
};

struct arena_item {
	struct delayed_work dwork;
	atomic_t owed;
	atomic_t running;
	bool roams;		/* between wsx and the kernel, so it may overlap itself */
};

struct arena {
	atomic_t callers;	/* plus one while it is open */
	atomic_t calls_left;
	atomic_t unfinished;
	struct wsx_executor *ex;
	bool own_executor;
	struct unit units[NR_UNITS];
	DECLARE_BITMAP(taken, NR_UNITS);

	struct wsx_strand strand;
	raw_spinlock_t strand_lock;
	unsigned long strand_spawned, strand_ran;

	struct wsx_mutex mutex;
	unsigned long under_mutex;
	atomic_long_t mutex_turns;
	struct wsx_cond cond;
	atomic_t tokens;
	struct wsx_rwlock rwlock;
	unsigned long under_rwlock;
	atomic_t readers;
	struct wsx_semaphore semaphore;
	atomic_t holders;
	struct wsx_channel channel;
	void *slots[NR_EACH];
	atomic_long_t in_transit;

	struct arena_timer timers[NR_EACH];
	struct arena_poll polls[NR_EACH];
	struct file *file;
	wait_queue_head_t queues[2];
	bool ready;

	struct workqueue_struct *wq;
	unsigned int wq_flags;
	struct arena_item items[NR_EACH];
};

struct action {
	void (*fn)(struct actor *actor);
	enum context least;
	unsigned int weight;
};

/* The calls on one part of wsx. @close ends what would wait for ever; @audit comes last. */
struct family {
	const struct action *actions;	/* up to an empty one */
	void (*open)(struct actor *owner);
	void (*close)(struct actor *owner);
	void (*audit)(struct arena *arena);
};

extern const struct family task_family, fork_family, lock_family, wait_family, workqueue_family,
			   control_family;

/* main.c */
extern unsigned int deadline_s;
extern bool cpus_stay;
extern struct workqueue_struct *kernel_queue;

void count_tasks(unsigned long count);
void count_call(enum context context);

/* The warning fails the run. */
#define expect(condition) ({ !WARN_ONCE(!(condition), "wsx torture: not so: %s\n", #condition); })

/* Nothing can be freed while this is false, so it only reports the deadline, and waits on. */
#define await(condition) do {							\
	unsigned long end_ = jiffies + deadline_s * HZ;				\
										\
	while (!(condition)) {							\
		WARN_ONCE(time_after(jiffies, end_), "wsx torture: never: %s\n", #condition); \
		usleep_range(100, 300);						\
	}									\
} while (0)

/* arena.c */
u32 roll(u64 *random, u32 sides);
void act(struct arena *arena, enum context context, u64 *random, unsigned int times);
void run_round(struct actor *owner, bool may_use_shared);
struct unit *unit_get(struct actor *actor, void (*fn)(struct wsx_task *));
void unit_arm(struct unit *unit, void (*fn)(struct wsx_task *));
struct unit *unit_runs(struct wsx_task *task);
void unit_put(struct unit *unit);

#define pick(actor, sides)	roll(&(actor)->random, sides)
#define one_of(actor, array)	(&(array)[pick(actor, ARRAY_SIZE(array))])
/* From 0 to below 2^@bits, with each magnitude as likely as any other. */
#define skewed(actor, bits)	pick(actor, 2U << pick(actor, bits))

static inline bool may_block(struct actor *actor)
{
	return actor->context == IN_THREAD && pick(actor, 2);
}

/* control.c */
void choose_executor(struct actor *owner, bool may_use_shared);

#endif
