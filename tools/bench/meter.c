// SPDX-License-Identifier: GPL-2.0-only
/* Clocks: a run's time and CPU time, and the spread of its calls. */

#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "bench.h"

#define MAX_CALLS 65536

struct meter meter;

static double started_ns, started_cpu_ns, calls[MAX_CALLS];
static double (*cpu_clock)(void);
static size_t nr_calls;

static double read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

double now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* The workers of wsx and of io_uring are threads of this process. */
static double cpu_ns(void)
{
	struct rusage children;

	getrusage(RUSAGE_CHILDREN, &children);
	return read_clock(CLOCK_PROCESS_CPUTIME_ID) +
	       (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1e9 +
	       (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1e3;
}

static void start_watch_on(double (*clock)(void))
{
	nr_calls = 0;
	cpu_clock = clock;
	started_cpu_ns = cpu_clock();
	started_ns = now_ns();
}

void start_watch(void)
{
	start_watch_on(cpu_ns);
}

void start_machine_watch(void)
{
	start_watch_on(machine_busy_ns);
}

double stop_watch(void)
{
	double took = now_ns() - started_ns;

	meter.wall_ns += took;
	meter.cpu_ns += cpu_clock() - started_cpu_ns;
	return took;
}

void note_call(double ns)
{
	if (meter.sampling && nr_calls < MAX_CALLS)
		calls[nr_calls++] = ns;
}

double begin_call(void)
{
	return meter.sampling ? now_ns() : 0;
}

void end_call(double began)
{
	if (meter.sampling)
		note_call(now_ns() - began);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double percentile(double *values, size_t count, int percent)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count * percent / 100];
}

void sum_up_calls(void)
{
	if (nr_calls > 1) {
		meter.p50 = percentile(calls, nr_calls, 50);
		meter.p99 = percentile(calls, nr_calls, 99);
	}
	nr_calls = 0;
}
