// SPDX-License-Identifier: GPL-2.0-only
/*
 * The native rows. Each contestant is a program that takes a workload's name,
 * runs it once to warm up and once more, and prints the answer and nanoseconds.
 */

#include <string.h>

#include "bench.h"

static const struct part {
	const char *row, *workload;
	long long answer;
} parts[] = {
	{ "fork.fib", "fib35", 9227465 },
	{ "fork.skynet", "skynet", 499999500000 },
	{ "fork.uts", "T1", 4130071 },
	{ "fork.uts", "T3", 4112897 },
	{ "fork.continued", "T1", 4130071 },
	{ "fork.continued", "T3", 4112897 },
	/* A goroutine for each call of fib(35) takes gigabytes. */
	{ "fork.go", "fib30", 832040 },
	{ "fork.go", "skynet", 499999500000 },
};

static double run_part(const struct part *part, const char *contestant)
{
	int mode = !strcmp(contestant, "serial") || !strcmp(contestant, "continued");

	return run_program(part->answer, "%s/fork-%s %s %s", directory, mode ? "wsx" : contestant,
			   part->workload, mode ? contestant : "");
}

double run_fork(const struct row *row, const char *contestant)
{
	double ns = 0;

	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
		if (!strcmp(parts[i].row, row->name))
			ns += run_part(&parts[i], contestant);
	}
	return ns / row->count;
}
