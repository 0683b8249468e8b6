// SPDX-License-Identifier: GPL-2.0-only
/* A row's figures, as a line of the table and as JSON. */

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

static struct count {
	char row[32], contestant[32];
	double instructions;
} *counts;
static unsigned int nr_counts;

/* What --set=counted printed, in a guest whose clock counts instructions. */
void read_instructions(const char *path)
{
	FILE *file = fopen(path, "r");
	struct count count;

	if (!file)
		die("%s: %s", quote(path), strerror(errno));
	while (fscanf(file, "%31s %31s %lf", count.row, count.contestant, &count.instructions) == 3)
		*APPEND(counts, nr_counts) = count;
	fclose(file);
}

static double instructions_of(const struct row *row, int index)
{
	for (const struct count *count = counts; count < counts + nr_counts; count++) {
		if (!strcmp(count->row, row->name) && !strcmp(count->contestant, row->contestants[index]))
			return count->instructions;
	}
	return 0;
}

static void print_time(FILE *out, double ns)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	int unit = 0;

	for (; unit < 3 && ns >= 999.5; unit++)
		ns /= 1000;
	fprintf(out, " %4.*f%-2s", ns < 9.995 ? 2 : ns < 99.95, ns, units[unit]);
}

static void print_columns(FILE *out, const struct figures *figures)
{
	print_time(out, figures->ns);
	print_time(out, figures->p50);
	print_time(out, figures->p99);
	fprintf(out, " %4.1f", figures->cpus);
	if (nr_counts)
		fprintf(out, " %6.0d", (int)figures->instructions);
}

static void print_heading(FILE *out)
{
	const char *more = nr_counts ? "  instr" : "";

	fprintf(out, "%-23s    wsx    p50    p99 CPUs%s   peer    p50    p99 CPUs%s %-19s  ratio target\n",
		"row", more, more, "");
}

#define print_field(row, figures, count, field) \
	print_object(row, figures, count, #field, offsetof(struct figures, field))

static void print_object(const struct row *row, const struct figures *figures, int count,
			 const char *name, size_t offset)
{
	const char *comma = "";

	printf(", \"%s\": {", name);
	for (int i = 0; i < count; i++) {
		double value = *(const double *)((const char *)&figures[i] + offset);

		if (isnan(figures[i].ns) || !isfinite(value) || !value)
			continue;
		printf("%s\"%s\": %.2f", comma, row->contestants[i], value);
		comma = ", ";
	}
	putchar('}');
}

static void report_subject(const struct row *row, const char *name, double target, int subject,
			   const struct figures *figures, int count, bool json)
{
	int peer = best_peer(row, figures, count);
	double ratio = figures[peer].ns / figures[subject].ns, efficiency = 0;
	FILE *out = json ? stderr : stdout;

	fprintf(out, "%-23s", name);
	print_columns(out, &figures[subject]);
	print_columns(out, &figures[peer]);
	fprintf(out, " %-19s %6.2f", row->contestants[peer], ratio);
	if (target)
		fprintf(out, " %6g%s", target, ratio < target ? "  missed" : "");
	for (int i = 0; i < count; i++) {
		if (role_of(row, i) == SERIAL) {
			efficiency = figures[i].ns / figures[subject].ns;
			fprintf(out, "  %.0f%% efficient", 100 * efficiency);
		} else if (role_of(row, i) == ASIDE) {
			fprintf(out, "  %s:", row->contestants[i]);
			print_time(out, figures[i].ns);
		}
	}
	fputc('\n', out);
	if (!json)
		return;

	printf("{\"name\": \"%s\", \"peer\": \"%s\", \"ratio\": %.3f", name, row->contestants[peer], ratio);
	if (target)
		printf(", \"target\": %g", target);
	if (efficiency)
		printf(", \"efficiency\": %.3f", efficiency);
	print_field(row, figures, count, ns);
	print_field(row, figures, count, p50);
	print_field(row, figures, count, p99);
	print_field(row, figures, count, cpus);
	print_field(row, figures, count, instructions);
	puts("}");
}

/* The plain ioctl gets a line of its own. A row with a @prefix has no target. */
void report(const struct row *row, const char *prefix, struct figures *figures, int count, bool json)
{
	static bool headed;
	char name[64];

	if (!headed)
		print_heading(json ? stderr : stdout);
	headed = true;
	for (int i = 0; i < count; i++)
		figures[i].instructions = instructions_of(row, i);
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%s%s%s", prefix, row->name, i ? ".ioctl" : "");
		if (role_of(row, i) == SUBJECT)
			report_subject(row, name, *prefix ? 0 : row->target, i, figures, count, json);
	}
}
