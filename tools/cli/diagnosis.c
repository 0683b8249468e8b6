// SPDX-License-Identifier: GPL-2.0-only
/* The rules of wsx doctor. Documentation/observing.rst states them. */

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "diagnosis.h"
#include "progress.h"
#include "text.h"

#define BACKLOG			16
#define SWAMPED_S		5
#define LEAST_INTERVALS		3
#define STALL_INTERVALS		8
/* A task is too small if it takes less than so many system calls, or than this. */
#define SMALL_SYSCALLS		4
#define SMALL_NS		500

static __u64 backlog(const struct executor *e)
{
	struct wsx_counters total = executor_since(e, NULL);

	return waiting_on(&total) + e->gauges.global_len + e->gauges.polled_len + e->gauges.woken_len;
}

/* Whether a P was parked for most of the time, with nothing of its own to do. */
static bool any_idle(const struct executor *now, const struct executor *before)
{
	for (unsigned int i = 0; i < now->nr_ps; i++) {
		struct wsx_counters c = p_since(&now->ps[i], before);

		if (!c.retired && !waiting_on(&c) && c.idle_ns + c.spin_ns > 2 * c.busy_ns)
			return true;
	}
	return false;
}

static void note_worst(struct chart *chart, const struct executor *e)
{
	for (const struct p *p = e->ps; p < e->ps + e->nr_ps; p++) {
		if (waiting_on(&p->count) <= chart->worst_len)
			continue;
		chart->worst_len = waiting_on(&p->count);
		chart->worst_cpu = p->count.cpu;
		chart->worst_is_pinned = 2 * p->count.pinned_len > chart->worst_len;
	}
}

/* While they are fresh, since a function's module may be gone by the end. */
static void note_functions(struct chart *chart, const struct executor *now,
			   const struct executor *before)
{
	for (const struct p *p = now->ps; p < now->ps + now->nr_ps; p++) {
		struct wsx_counters c = p_since(p, before);

		if (c.long_tasks && (!*chart->long_function || strncmp(p->long_function, "0x", 2)))
			memcpy(chart->long_function, p->long_function, FUNCTION_SIZE);
		if (c.sleeps && (!*chart->sleep_function || strncmp(p->sleep_function, "0x", 2)))
			memcpy(chart->sleep_function, p->sleep_function, FUNCTION_SIZE);
	}
}

/* Returns whether a P started nothing, though it was busy and tasks waited for it. */
static bool note_stuck(struct chart *chart, const struct executor *now, const struct executor *before)
{
	for (const struct p *p = now->ps; !now->ended && p < now->ps + now->nr_ps; p++) {
		struct wsx_counters c = p_since(p, before);

		if (c.tasks || !c.busy_ns || c.idle_ns || !(waiting_on(&c) + now->gauges.global_len))
			continue;
		if (++chart->stuck > chart->most_stuck) {
			chart->most_stuck = chart->stuck;
			chart->stuck_cpu = c.cpu;
			chart->stuck_threads = c.threads;
			memcpy(chart->stuck_function, p->function, FUNCTION_SIZE);
		}
		return true;
	}
	chart->stuck = 0;
	return false;
}

void chart_add(struct chart *chart, const struct executor *now, const struct executor *before,
	       double seconds)
{
	__u64 waiting = now->ended ? 0 : backlog(now), waited = before ? backlog(before) : 0;
	struct wsx_counters total = executor_since(now, before);
	int quota;

	/* A stopped process keeps its backlog, which is nobody's fault. */
	if (!total.tasks && !total.busy_ns)
		return;
	chart->active++;
	chart->most_waiting = MAX(chart->most_waiting, waiting);
	chart->most_variance = MAX(chart->most_variance, now->gauges.len_variance);
	note_functions(chart, now, before);
	quota = now->pid && !now->ended ? wsx_cpu_quota(now->pid) : 0;
	if (quota > 0 && now->gauges.ps > (__u64)quota) {
		chart->quota = quota;
		chart->ps = now->gauges.ps;
	}

	if (note_stuck(chart, now, before) || MIN(waiting, waited) < BACKLOG)
		return;
	if (any_idle(now, before)) {
		chart->starved++;
		note_worst(chart, now);
		return;
	}
	chart->saturated++;
	chart->growing += waiting > waited;
	chart->swamped += waiting * seconds > total.tasks * SWAMPED_S;
}

/* So that the rule holds on slow machines and on fast ones. */
static double syscall_ns(void)
{
	static double least;

	for (int round = 0; round < (least ? 1 : 20); round++) {
		double start = progress_seconds(), ns;

		for (int i = 0; i < 50; i++)
			syscall(SYS_getppid);
		ns = (progress_seconds() - start) * 1e9 / 50;
		least = least ? MIN(least, ns) : ns;
	}
	return least;
}

struct visit {
	const struct chart *chart;
	const struct executor *executor;
	const struct wsx_counters *total;
	double seconds;
	int findings;
};

/* The text goes on with the evidence, and then the remedy. */
__attribute__((format(printf, 3, 4)))
static void find(struct visit *visit, const char *cause, const char *format, ...)
{
	va_list args;

	visit->findings++;
	printf("%s: %s.\n", executor_title(visit->executor), cause);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	puts("\n");
}

static bool often(const struct chart *chart, unsigned int intervals)
{
	return intervals >= LEAST_INTERVALS && 3 * intervals >= chart->active;
}

static void check_stall(struct visit *v)
{
	if (v->chart->most_stuck < STALL_INTERVALS)
		return;
	find(v, "a stall",
	     "  %s\n"
	     "  kept CPU %llu while tasks waited, and none of its %llu threads was free to take over.\n"
	     "  Remedy: find what that task waits for. If many must sleep at once, raise\n"
	     "  max_spares, or for a ring the limit on processes.",
	     v->chart->stuck_function, v->chart->stuck_cpu, v->chart->stuck_threads);
}

static void check_stealing(struct visit *v)
{
	const struct chart *chart = v->chart;

	if (!often(chart, chart->starved))
		return;
	find(v, "stealing fails",
	     "  Up to %llu tasks waited on CPU %llu while another P was idle. The variance of the\n"
	     "  queues reached %llu. Steals: %llu won, %llu found nothing, %llu lost a race.\n"
	     "  Takes from the global queue: %.0f a second.\n"
	     "  Remedy: %s",
	     chart->worst_len, chart->worst_cpu, chart->most_variance,
	     v->total->steals, v->total->steals_empty, v->total->steals_lost,
	     v->total->global_takes / v->seconds,
	     chart->worst_is_pinned ?
	     "those tasks are pinned, so no P may steal them. Spread them over more\n"
	     "  CPUs, or spawn them unpinned; for order alone, use a strand for each object." :
	     "the idle P is not getting its CPU. Move other threads off that CPU, or\n"
	     "  leave it out of the executor's mask.");
}

static void check_overload(struct visit *v)
{
	const struct chart *chart = v->chart;

	if (!often(chart, chart->saturated) ||
	    (4 * chart->growing < 3 * chart->saturated && 2 * chart->swamped < chart->saturated) ||
	    chart->most_waiting < 8 * BACKLOG)
		return;
	find(v, "overload",
	     "  No P was free, and the backlog reached %llu tasks; %.0f ran each second.\n"
	     "  The scheduler is not the cause.\n"
	     "  Remedy: submit less, bound the tasks in flight, or give it more CPUs.",
	     chart->most_waiting, v->total->tasks / v->seconds);
}

static void check_long_tasks(struct visit *v)
{
	const struct wsx_counters *total = v->total;

	if (total->long_tasks < 5 || total->long_ns < total->busy_ns / 8 ||
	    total->busy_ns / total->tasks > total->long_ns / total->long_tasks / 2)
		return;
	find(v, "long tasks ahead of short ones",
	     "  %s\n"
	     "  kept others waiting, for %.1f ms or more at a time; the mean task takes %.0f us.\n"
	     "  Remedy: have it work in pieces and yield, or give the short tasks their own\n"
	     "  executor: wsx_highpri, or WSX_SETUP_SPLIT_IO for a ring.",
	     v->chart->long_function, total->long_ns / 1e6 / total->long_tasks,
	     total->busy_ns / 1e3 / total->tasks);
}

static void check_quota(struct visit *v)
{
	if (!v->chart->quota)
		return;
	find(v, "more Ps than the quota",
	     "  It has %d Ps, and cpu.max grants %d, so they are throttled together.\n"
	     "  Remedy: leave the number to libwsx, call wsx_set_max_workers(ring, %d), or raise\n"
	     "  cpu.max.", v->chart->ps, v->chart->quota, v->chart->quota);
}

static void check_small_tasks(struct visit *v)
{
	const struct wsx_counters *total = v->total;

	if (total->tasks < 10000 || total->busy_ns < v->seconds * 1e8 ||
	    total->busy_ns / total->tasks > MAX(SMALL_SYSCALLS * syscall_ns(), SMALL_NS))
		return;
	find(v, "tasks too small",
	     "  %.0f tasks ran each second, and took %llu ns each, scheduling included.\n"
	     "  Remedy: do more in each task, or use wsx_parallel_for(), which chooses its grain.",
	     total->tasks / v->seconds, total->busy_ns / total->tasks);
}

static void check_blocking(struct visit *v)
{
	const struct wsx_counters *total = v->total;

	if (total->sleeps < 50 || total->sleeps < total->tasks / 10)
		return;
	find(v, "heavy blocking",
	     "  %llu of %llu tasks slept, and each time a spare thread had to take over. One was\n"
	     "  %s.\n"
	     "  Remedy: %s",
	     total->sleeps, total->tasks, v->chart->sleep_function, v->executor->is_ring ?
	     "they wait for storage, so make fewer and larger requests, or cache the\n"
	     "  files. If other entries suffer, set the ring up with WSX_SETUP_SPLIT_IO." :
	     "park them on the poller, a timer or a lock of wsx/sync.h. If they must\n"
	     "  wait for a disk, give them an executor of their own.");
}

int diagnose(const struct chart *chart, const struct executor *executor,
	     const struct wsx_counters *total, double seconds)
{
	struct visit visit = { chart, executor, total, seconds, 0 };

	check_stall(&visit);
	check_stealing(&visit);
	check_overload(&visit);
	if (total->tasks)
		check_long_tasks(&visit);
	check_quota(&visit);
	check_small_tasks(&visit);
	check_blocking(&visit);
	return visit.findings;
}
