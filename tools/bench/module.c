// SPDX-License-Identifier: GPL-2.0-only
/* The rows that wsx_bench.ko runs. */

#include <err.h>
#include <stdio.h>

#include "bench.h"

#define PARAMETERS "/sys/module/wsx_bench/parameters/"

double run_module(const struct row *row, const char *contestant)
{
	FILE *file = fopen(PARAMETERS "run", "w");
	double ns;

	if (!file || fprintf(file, "%s %s %u", row->name, contestant, row->count) < 0 ||
	    fclose(file))
		err(1, "%s on %s", row->name, contestant);
	file = fopen(PARAMETERS "ns", "r");
	if (!file || fscanf(file, "%lf", &ns) != 1)
		err(1, PARAMETERS "ns");
	fclose(file);
	return ns / row->count;
}
