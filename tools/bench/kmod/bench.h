/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_BENCH_H
#define _WSX_BENCH_H

#include <linux/kthread.h>
#include <linux/workqueue.h>

enum bench_contestant {
	BENCH_SERIAL,		/* plain calls, one copy of the work on each CPU */
	BENCH_CALLER,		/* plain calls, or the kernel's own lock or sort */
	BENCH_WSX,
	BENCH_PERCPU,
	BENCH_UNBOUND,
	BENCH_ORDERED,
	BENCH_KTHREAD,		/* the kthread_worker of the queueing CPU */
	BENCH_KTHREAD_FAR,	/* a single kthread_worker, on the last CPU */
	BENCH_HIGHPRI,		/* a WQ_HIGHPRI workqueue */
	BENCH_SHARED,		/* wsx, with urgent tasks among the others */
	BENCH_UNWEIGHTED,	/* wsx, with weights off */
	BENCH_CONTESTANTS
};

/* peers.c */
extern struct workqueue_struct *bench_percpu, *bench_unbound, *bench_ordered, *bench_highpri;
extern struct wsx_executor *bench_private, *bench_unweighted;
DECLARE_PER_CPU(struct kthread_worker *, bench_kthread);
extern struct kthread_worker *bench_far_kthread;

int bench_peers_init(void);
void bench_peers_exit(void);
bool bench_wsx_covers_cpus(void);
bool bench_peers_cover_cpus(void);
void bench_peers_tune(bool sleepy);
void bench_peers_flush(void);
struct workqueue_struct *bench_workqueue(enum bench_contestant who);

/* meter.c */
extern struct bench_meter {
	bool sampling;		/* in this run, time each call */
	u64 wall_ns, busy_ns;
	u64 p50, p99;		/* of one call, or 0 */
} bench_meter;

u64 bench_busy_ns(void);
/* Around the timed part of a run; the second returns its nanoseconds. */
void bench_start(void);
u64 bench_stop(void);
/* From one thread at a time. */
void bench_note_call(u64 ns);
void bench_sum_up_calls(void);

static inline u64 bench_begin_call(void)
{
	return bench_meter.sampling ? ktime_get_ns() : 0;
}

static inline void bench_end_call(u64 began)
{
	if (began)
		bench_note_call(ktime_get_ns() - began);
}

/* A fixed amount of work, which unlike a fixed time cannot pass while off the CPU. */
void bench_compute(unsigned int steps);
void bench_calibrate(void);
extern unsigned int bench_steps_per_us;

/* Waiting for a number of tasks to end. */
void bench_expect(unsigned int count);
void bench_finish(void);
void bench_await(void);

/* Each returns the nanoseconds that @count units of work took, or a negative errno. */
typedef s64 bench_fn(const char *row, enum bench_contestant who, unsigned int count);
bench_fn bench_channel, bench_cond, bench_latency, bench_layer, bench_locks, bench_loop,
	 bench_pipeline, bench_sort, bench_spawn, bench_tasks, bench_threads, bench_timers;

#endif
