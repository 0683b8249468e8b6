/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_BENCH_H
#define WSX_BENCH_H

#define MAX_CONTESTANTS 7

struct row;

/* Does one checked run, and returns nanoseconds for each unit of work. */
typedef double run_fn(const struct row *row, const char *contestant);

struct row {
	const char *name;
	double target;		/* or 0 if the row is only reported */
	run_fn *run;
	unsigned int count;	/* units of work in a run */
	unsigned int batch;
	/* wsx comes first. "serial" is no peer, but the measure of parallel efficiency. */
	const char *contestants[MAX_CONTESTANTS];
};

double now_ns(void);
__attribute__((format(printf, 1, 2))) void shell(const char *format, ...);
/* Runs a command that prints its answer, which must be @answer, and its nanoseconds. */
__attribute__((format(printf, 2, 3))) double run_program(long long answer, const char *format, ...);

run_fn run_module;	/* module.c */
run_fn run_nops;	/* ring.c */
run_fn run_crypt;	/* crypt.c */
run_fn run_fan_in;	/* files.c */
run_fn run_blocks;	/* files.c */
run_fn run_graph;	/* graph.c */
run_fn run_sum;		/* tool.c */
run_fn run_compress;	/* tool.c */
run_fn run_channel;	/* channel.c */
run_fn run_echo;	/* echo.c */
run_fn run_fork;	/* fork.c */

/* The tree to hash in a guest; natively, where the contestants' programs are. */
extern const char *directory;

#endif
