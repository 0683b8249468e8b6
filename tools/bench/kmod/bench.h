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
	BENCH_HIGHPRI,		/* a WQ_HIGHPRI workqueue */
	BENCH_SHARED,		/* wsx, with urgent tasks among the others */
	BENCH_UNWEIGHTED,	/* wsx, with weights off */
	BENCH_CONTESTANTS
};

/* peers.c */
extern struct workqueue_struct *bench_percpu, *bench_unbound, *bench_highpri;
extern struct wsx_executor *bench_unweighted;
DECLARE_PER_CPU(struct kthread_worker *, bench_kthread);
extern struct kthread_worker *bench_far_kthread;

int bench_peers_init(void);
void bench_peers_exit(void);
void bench_peers_tune(bool sleepy);
void bench_peers_flush(void);

/* main.c: a fixed amount of work, which unlike a fixed time cannot pass while off the CPU. */
void bench_compute(unsigned int steps);
extern unsigned int bench_steps_per_us;

/* Each returns the nanoseconds that @count units of work took, or a negative errno. */
s64 bench_loop(const char *row, enum bench_contestant who, unsigned int count);
s64 bench_timers(enum bench_contestant who, unsigned int count);
s64 bench_mutex(enum bench_contestant who, unsigned int count);
s64 bench_channel(unsigned int count);
s64 bench_latency(const char *row, enum bench_contestant who, unsigned int count);
s64 bench_layer(const char *row, enum bench_contestant who, unsigned int count);
s64 bench_spawn(const char *row, enum bench_contestant who, unsigned int count);

#endif
