// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: wsx-bench guest|native DIRECTORY [PREFIX]
 *
 * Runs the rows whose names start with PREFIX. Prints a table to standard
 * error, and an object for each row to standard output.
 */

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench.h"

#define ROUNDS 15
#define KERNEL "wsx", "percpu_workqueue", "unbound_workqueue", "kthread_worker", \
	       "far_kthread_worker"
#define IO_URING "io_uring", "io_uring_one_worker", "io_uring_same_cpu"

#define DM_CRYPT "wsx", "stock", "no_workqueue"
#define WORKQUEUES "wsx", "percpu_workqueue", "unbound_workqueue"

const char *directory;

static const struct row rows[] = {
	{ "fork.fib", 2, run_fork, 14930351, 0, { "wsx", "tbb", "rayon" } },
	{ "fork.skynet", 2, run_fork, 1111111, 0, { "wsx", "tbb", "rayon" } },
	{ "fork.uts", 1, run_fork, 4130071 + 4112897, 0, { "wsx", "tbb", "rayon", "serial" } },
	{ "fork.continued", 0, run_fork, 4130071 + 4112897, 0, { "continued", "rayon", "serial" } },
	{ "fork.go", 10, run_fork, 1346268 + 1111111, 0, { "wsx", "go" } },
	{ "fork.roundtrip", 3, run_module, 4000, 0, { KERNEL } },
	{ "loop.small", 2, run_module, 1000, 0, { WORKQUEUES } },
	{ "loop.uneven", 1, run_module, 1, 0, { WORKQUEUES, "serial" } },
	{ "block.mixed", 1.5, run_module, 100000, 0, { WORKQUEUES } },
	{ "timer.churn", 1.5, run_module, 100000, 0, { "wsx", "percpu_workqueue" } },
	{ "spawn.tree", 5, run_module, 1 << 19, 0, { KERNEL } },
	{ "spawn.flat", 3.5, run_module, 1 << 19, 0, { KERNEL } },
	{ "spawn.many", 3, run_module, 1 << 19, 0, { KERNEL } },
	{ "spawn.chain", 5, run_module, 1 << 19, 0, { KERNEL } },
	{ "spawn.2us", 1.4, run_module, 1 << 16, 0, { KERNEL, "serial" } },
	{ "spawn.roundtrip", 1, run_module, 4000, 0, { KERNEL } },
	{ "spawn.trickle", 0.8, run_module, 100, 0, { KERNEL } },
	{ "sync.mutex", 3, run_module, 200000, 0, { WORKQUEUES } },
	{ "sync.channel", 2, run_channel, 400000, 0, { "wsx", "go", "tokio", "tokio_one_thread" } },
	{ "poll.echo", 1.3, run_echo, 10000, 0, { "wsx", "go", "epoll", "epoll_one_thread" } },
	{ "ring.batch", 5, run_nops, 64 * 1000, 64, { "wsx", IO_URING } },
	{ "ring.single", 5, run_nops, 2000, 1, { "wsx", IO_URING } },
	{ "ioctl.batch", 0, run_nops, 64 * 1000, 64, { "wsx_ioctl", IO_URING } },
	{ "ioctl.single", 0, run_nops, 2000, 1, { "wsx_ioctl", IO_URING } },
	{ "graph.chain", 5, run_nops, 63 * 500, 63, { "wsx", IO_URING } },
	{ "graph.polled", 0.7, run_nops, 64 * 4000, 64, { "wsx", "io_uring" } },
	{ "graph.fanin", 2, run_fan_in, 64 * 50, 64, { "wsx", "io_uring" } },
	{ "graph.blocks", 2, run_blocks, 16384, 256, { "wsx", "pread", "io_uring" } },
	{ "graph.million", 0, run_graph, 1000000, 10000, { "million", "tenth" } },
	{ "compress.zstd", 1, run_compress, 1, 2, { "wsx", "zstd" } },
	{ "compress.one_cpu", 0, run_compress, 1, 1, { "wsx", "zstd" } },
	{ "wq.queue", 3, run_module, 1 << 17, 0, { WORKQUEUES } },
	{ "wq.flush", 1.5, run_module, 4000, 0, { WORKQUEUES } },
	{ "wq.crypt", 2, run_crypt, 2048, 1, { DM_CRYPT } },
	{ "wq.aes", 1, run_crypt, 1024, 1, { DM_CRYPT } },
	{ "wq.aes.deep", 1, run_crypt, 3072, 32, { DM_CRYPT } },
	{ "wq.aes.many", 1, run_crypt, 3072, 4 * 32, { DM_CRYPT } },
	{ "sum.tree", 1.7, run_sum, 1, 0, { "wsx", "xargs_sha256sum" } },
	{ "isolate.p99", 10, run_module, 400, 0, { "wsx", "shared_executor" } },
	{ "isolate.highpri", 1, run_module, 400, 0, { "wsx", "highpri_workqueue" } },
	{ "weights.p99", 2, run_module, 600, 0, { "wsx", "weights_off" } },
	{ "weights.polite", 0, run_module, 400, 0, { "wsx", "weights_off" } },
};

double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static char *make_command(const char *format, va_list args)
{
	char *command;

	if (vasprintf(&command, format, args) < 0)
		errx(1, "out of memory");
	return command;
}

void shell(const char *format, ...)
{
	char *command;
	va_list args;

	va_start(args, format);
	command = make_command(format, args);
	va_end(args);
	if (system(command))
		errx(1, "failed: %s", command);
	free(command);
}

double run_program(long long answer, const char *format, ...)
{
	long long given;
	char *command;
	FILE *output;
	va_list args;
	double ns;

	va_start(args, format);
	command = make_command(format, args);
	va_end(args);
	output = popen(command, "r");
	if (!output || fscanf(output, "%lld %lf", &given, &ns) != 2 || pclose(output) ||
	    given != answer)
		errx(1, "%s failed", command);
	free(command);
	return ns;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool is_peer(const struct row *row, int index)
{
	return index && strcmp(row->contestants[index], "serial") &&
	       strcmp(row->contestants[index], "no_workqueue");
}

/*
 * Contestants take turns. A first round warms up, and retires the peers that
 * take twice as long as the best. Returns how many contestants there are.
 */
static int measure(const struct row *row, double *medians)
{
	double samples[MAX_CONTESTANTS][ROUNDS], best = INFINITY;
	int count = 0, rounds = row->run == run_compress ? 3 : row->run == run_crypt ? 5 : ROUNDS;

	while (count < MAX_CONTESTANTS && row->contestants[count])
		count++;
	for (int i = 0; i < count; i++) {
		medians[i] = row->run(row, row->contestants[i]);
		if (is_peer(row, i) && medians[i] < best)
			best = medians[i];
	}
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < count; i++) {
			bool hopeless = is_peer(row, i) && medians[i] > 2 * best;

			samples[i][round] = hopeless ? medians[i] : row->run(row, row->contestants[i]);
		}
	}
	for (int i = 0; i < count; i++) {
		qsort(samples[i], rounds, sizeof(double), by_value);
		medians[i] = samples[i][rounds / 2];
	}
	return count;
}

static void report(const struct row *row)
{
	double ns[MAX_CONTESTANTS] = {}, efficiency = 0, ratio;
	int count = measure(row, ns), peer = 1;

	for (int i = 2; i < count; i++) {
		if (!strcmp(row->contestants[i], "serial"))
			efficiency = ns[i] / ns[0];
		else if (is_peer(row, i) && ns[i] < ns[peer])
			peer = i;
	}
	ratio = ns[peer] / ns[0];

	printf("{\"name\": \"%s\", \"peer\": \"%s\", \"ratio\": %.3f", row->name,
	       row->contestants[peer], ratio);
	fprintf(stderr, "%-16s %12.1f %12.1f  %-20s %6.2f", row->name, ns[0], ns[peer],
		row->contestants[peer], ratio);
	if (row->target) {
		printf(", \"target\": %g", row->target);
		fprintf(stderr, " %6g%s", row->target, ratio < row->target ? "  missed" : "");
	}
	if (efficiency) {
		printf(", \"efficiency\": %.3f", efficiency);
		fprintf(stderr, "  %.0f%% efficient", 100 * efficiency);
	}
	if (row->run == run_crypt)
		fprintf(stderr, "  no_workqueue: %.1f", ns[2]);
	for (int i = 0; i < count; i++)
		printf("%s\"%s\": %.1f", i ? ", " : ", \"ns\": {", row->contestants[i], ns[i]);
	puts("}}");
	fputc('\n', stderr);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const char *prefix = argc > 3 ? argv[3] : "";
	bool first = true;

	if (argc < 3)
		errx(1, "usage: wsx-bench guest|native DIRECTORY [PREFIX]");
	directory = argv[2];
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		if (strncmp(rows[i].name, prefix, strlen(prefix)) ||
		    (rows[i].run == run_crypt && !getenv("WSX_DRIVERS")) ||
		    (rows[i].run == run_fork) != !strcmp(argv[1], "native"))
			continue;
		if (first)
			fprintf(stderr, "%-16s %12s %12s  %-20s %6s %6s\n", argv[1], "wsx ns",
				"peer ns", "best peer", "ratio", "target");
		first = false;
		report(&rows[i]);
	}
}
