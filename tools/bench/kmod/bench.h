/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_BENCH_H
#define _WSX_BENCH_H

#include <linux/kthread.h>
#include <linux/workqueue.h>

enum bench_contestant {
	BENCH_SERIAL,		/* plain calls, one copy of the work on each CPU */
	BENCH_WSX,
	BENCH_PERCPU,
	BENCH_UNBOUND,
	BENCH_KTHREAD,		/* the kthread_worker of the queueing CPU */
	BENCH_KTHREAD_FAR,	/* a single kthread_worker, on the last CPU */
	BENCH_CONTESTANTS
};

/* peers.c */
extern struct workqueue_struct *bench_percpu, *bench_unbound;
DECLARE_PER_CPU(struct kthread_worker *, bench_kthread);
extern struct kthread_worker *bench_far_kthread;

int bench_peers_init(void);
void bench_peers_exit(void);
void bench_peers_flush(void);

/* spawn.c: returns the nanoseconds that @count tasks took, or a negative errno. */
s64 bench_spawn(const char *row, enum bench_contestant who, unsigned int count);

#endif
