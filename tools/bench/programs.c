// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rows whose contestants are programs on the PATH. Each runs its workload to
 * warm up and once more, and prints as run_program() expects.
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

	return run_program(part->answer, "fork-%s %s %s", mode ? "wsx" : contestant, part->workload,
			   mode ? contestant : "");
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

/* "tokio_one_thread" is a mode of peer-tokio, and so on. */
static double run_runtime(const struct row *row, const char *family, const char *contestant)
{
	char program[32];

	snprintf(program, sizeof(program), "%s-%.*s", family, (int)strcspn(contestant, "_"), contestant);
	if (!have_program(program))
		return lacking("%s, which 'make peers' builds", program);
	return run_program(row->count, "%s %s %u %s", program, strchr(row->name, '.') + 1, row->count,
			   contestant) / row->count;
}

double run_suite(const struct row *row, const char *contestant)
{
	return run_runtime(row, "suite", contestant);
}

double run_channel(const struct row *row, const char *contestant)
{
	return strcmp(contestant, "wsx") ? run_runtime(row, "peer", contestant) :
					   run_module(row, contestant);
}
