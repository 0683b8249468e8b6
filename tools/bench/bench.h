/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_BENCH_H
#define WSX_BENCH_H

#include <stdbool.h>
#include <stddef.h>

#include "tools/cli/text.h"

#define MAX_CONTESTANTS	7
#define MAX_ROUNDS	99

struct row;

/* Does one checked run, and returns nanoseconds for each unit of work, or lacking(). */
typedef double run_fn(const struct row *row, const char *contestant);

enum row_set {
	INSTALLED	= 1,	/* it needs the module, as all do but the next */
	NATIVE		= 2,
	COUNTED		= 4,	/* its instructions are counted too */
	NEWEST		= 8,	/* it runs on the newest kernel too */
};

struct row {
	const char *name;
	double target;		/* or 0 if the row is only reported */
	run_fn *run;
	unsigned int count;	/* units of work in a run */
	unsigned int batch;
	size_t size;
	unsigned int sets;
	/* wsx comes first. See role_of() for the others. */
	const char *contestants[MAX_CONTESTANTS];
};

/* rows.c; the last has no name. */
extern const struct row rows[];

/* What one contestant did in a row. */
struct figures {
	double ns;		/* for each unit; NAN if it could not run */
	double cpus;		/* how many it kept busy */
	double cpu_ns;		/* for each unit */
	double p50, p99;	/* of one call, in nanoseconds */
	double instructions;	/* for each unit, or 0 */
};

enum role { SUBJECT, PEER, SERIAL, ASIDE };

/* measure.c */
enum role role_of(const struct row *row, int index);
int measure(const struct row *row, int rounds, struct figures *figures);
int best_peer(const struct row *row, const struct figures *figures, int count);
PRINTF_LIKE double lacking(const char *format, ...);
extern char *what_lacks;

/* report.c */
void read_instructions(const char *path);
void report(const struct row *row, const char *prefix, struct figures *figures, int count, bool json);

/* meter.c: what runs note beside their time. The harness clears it before each. */
extern struct meter {
	bool sampling;		/* in this run, time each call */
	double wall_ns, cpu_ns;
	double p50, p99;	/* 0 if the run is a single call */
} meter;

double now_ns(void);
/* Around the timed part. They count the CPU time of this process and of its children. */
void start_watch(void);
double stop_watch(void);
/* In place of the first, where kernel threads do the work: counts all the machine's. */
void start_machine_watch(void);
/* Around each call within that. */
double begin_call(void);
void end_call(double began);
void note_call(double ns);
void sum_up_calls(void);
double percentile(double *values, size_t count, int percent);

/* outside.c */
void enter_scratch(const char *parent, const char *tree);
void check_interruption(void);
int count_cpus(void);
/* The first returns whether the command succeeded, and the second exits if not. */
PRINTF_LIKE bool try_shell(const char *format, ...);
PRINTF_LIKE void shell(const char *format, ...);
bool have_program(const char *name);
/* Runs a command that prints @answer, its nanoseconds, and perhaps those of each call. */
__attribute__((format(printf, 2, 3))) double run_program(long long answer, const char *format, ...);
/* A function of a shared library, or NULL. */
void *library_function(const char *library, const char *name);
void fill_with_text(char *data, size_t size, unsigned int seed);

/* module.c: the time that all CPUs together have been busy, or NAN. */
double machine_busy_ns(void);

run_fn run_module;	/* module.c */
run_fn run_nops;	/* nops.c */
run_fn run_life;	/* life.c */
run_fn run_op;		/* calls.c */
run_fn run_crypt;	/* crypt.c */
run_fn run_fan_in;	/* files.c */
run_fn run_blocks;	/* files.c */
run_fn run_graph;	/* graph.c */
run_fn run_tool;	/* tool.c */
run_fn run_echo;	/* echo.c */
run_fn run_channel;	/* programs.c */
run_fn run_suite;	/* programs.c */
run_fn run_fork;	/* programs.c */

#endif
