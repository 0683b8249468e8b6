/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_EXECUTOR_H
#define _WSX_EXECUTOR_H

#include <linux/bits.h>
#include <linux/llist.h>
#include <linux/types.h>
#include <wsx/stamp.h>

struct cpumask;
struct wsx_counters;
struct wsx_executor;
struct wsx_gauges;

/**
 * struct wsx_task - one unit of work, embedded in its owner's struct
 * @next: the executor's link while the task is queued
 * @node: the same, on a strand
 * @fn: what a worker calls
 */
struct wsx_task {
	union {
		struct wsx_task *next;
		struct llist_node node;
	};
	void (*fn)(struct wsx_task *task);
};

/* Finish begun work first: steal before looking at the global queue. */
#define WSX_EXECUTOR_STEAL_FIRST	BIT(0)
/* Keep running while the system suspends, for work that suspending needs. */
#define WSX_EXECUTOR_NO_FREEZE		BIT(1)
/* Treat all Ps alike, however long their tasks wait. */
#define WSX_EXECUTOR_NO_WEIGHTS		BIT(2)

#define WSX_DEFAULT_SPARES	128
#define WSX_MAX_SPARES		4096

/**
 * struct wsx_executor_attr - how to build an executor; zero means default
 * @cpus: the CPUs that get a P; by default every housekeeping CPU
 * @flags: WSX_EXECUTOR_* bits
 * @max_spares: the most threads that a P has beside its worker, for tasks that
 *	sleep or run long; by default WSX_DEFAULT_SPARES
 * @reserved_spares: how many of them start at once and never expire. With so
 *	many tasks asleep, a P still needs no memory to go on
 * @nice: its threads' nice level. Below zero, they also get the shortest time
 *	slice, with which they preempt ordinary threads as they wake
 * @seed: fixes the order in which each P tries its victims; by default random
 */
struct wsx_executor_attr {
	const struct cpumask *cpus;
	unsigned int flags;
	unsigned int max_spares;
	unsigned int reserved_spares;
	int nice;
	u32 seed;
};

/* The shared executor, with one P per housekeeping CPU unless the parameter "cpus" says. */
extern struct wsx_executor *wsx_system;
/* The same at the lowest nice level, and never frozen: for short, urgent tasks. */
extern struct wsx_executor *wsx_highpri;

void wsx_task_init(struct wsx_task *task, void (*fn)(struct wsx_task *));
void wsx_spawn(struct wsx_executor *ex, struct wsx_task *task);
__must_check bool wsx_spawn_on(struct wsx_executor *ex, unsigned int cpu, struct wsx_task *task);
void wsx_yield(struct wsx_executor *ex, struct wsx_task *task);
void wsx_synchronize(struct wsx_executor *ex);

struct wsx_executor *wsx_executor_create(const char *name, const struct wsx_executor_attr *attr);
int wsx_executor_set_cpus(struct wsx_executor *ex, const struct cpumask *cpus);
void wsx_executor_drain(struct wsx_executor *ex);
void wsx_executor_destroy(struct wsx_executor *ex);
int wsx_executor_counters(struct wsx_executor *ex, unsigned int index,
			  struct wsx_counters *counters);
void wsx_executor_gauges(struct wsx_executor *ex, struct wsx_gauges *gauges);

#endif /* _WSX_EXECUTOR_H */
