// SPDX-License-Identifier: GPL-2.0-only
/* The rows that wsx_bench.ko runs. */

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define PARAMETERS "/sys/module/wsx_bench/parameters/"

double machine_busy_ns(void)
{
	FILE *file = fopen(PARAMETERS "busy_ns", "r");
	double ns = NAN;

	if (file && fscanf(file, "%lf", &ns) != 1)
		ns = NAN;
	if (file)
		fclose(file);
	return ns;
}

double run_module(const struct row *row, const char *contestant)
{
	FILE *file;
	double ns;

	if (access(PARAMETERS "run", W_OK))
		return lacking(errno == ENOENT ? "its module: sudo modprobe wsx_bench" : "root");
	file = fopen(PARAMETERS "run", "w");
	if (!file || fprintf(file, "%s %s %u %d", row->name, contestant, row->count, meter.sampling) < 0 ||
	    fclose(file))
		die("%s on %s: %s", row->name, contestant,
		    errno == ESTALE ? "the CPUs have changed: reload wsx_bench" : strerror(errno));
	file = fopen(PARAMETERS "run", "r");
	if (!file || fscanf(file, "%lf %lf %lf %lf %lf", &ns, &meter.wall_ns, &meter.cpu_ns, &meter.p50,
			    &meter.p99) != 5)
		die("cannot read " PARAMETERS "run");
	fclose(file);
	return ns / row->count;
}
