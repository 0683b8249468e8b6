// SPDX-License-Identifier: GPL-2.0-only
/* Counters as tables, within 80 columns. */

#include <sys/param.h>

#include "report.h"

#define CPUS_ABREAST 4

/* In a space and @width characters, at least 5. */
static void print_number(FILE *out, int width, double number)
{
	const char *suffix = "kMGTPE";

	if (number < 99999.5) {
		fprintf(out, " %*.0f", width, number);
		return;
	}
	for (number /= 1000; number >= 9999.5 && suffix[1]; suffix++)
		number /= 1000;
	fprintf(out, " %*.0f%c", width - 1, number, *suffix);
}

static void print_row(FILE *out, const struct wsx_counters *c, double seconds)
{
	double percent = (c->busy_ns + c->spin_ns + c->idle_ns) / 100.0 ?: 1;

	fprintf(out, "%4llu%c%4.0f %4.0f %4.0f", c->cpu, c->retired ? '-' : ' ', c->busy_ns / percent,
		c->spin_ns / percent, c->idle_ns / percent);
	print_number(out, 6, c->tasks / seconds);
	print_number(out, 6, waiting_on(c));
	print_number(out, 6, c->global / seconds);
	print_number(out, 6, c->steals / seconds);
	print_number(out, 5, c->steals_lost / seconds);
	print_number(out, 5, c->parks / seconds);
	print_number(out, 5, c->handoffs / seconds);
	print_number(out, 6, c->weight);
	print_number(out, 6, c->latency_us);
	fputc('\n', out);
}

void print_summary(FILE *out, const struct snapshot *now, const struct snapshot *before)
{
	double seconds = before ? now->seconds - before->seconds : 1;

	for (const struct executor *e = now->executors; e < now->executors + now->count; e++) {
		const struct wsx_gauges *g = &e->gauges;

		if (e->ended)
			continue;
		fprintf(out, "%s%s\n", e == now->executors ? "" : "\n", executor_title(e));
		fprintf(out, "  %llu Ps, %llu idle; global queue %llu, poller %llu, woken %llu; variance %llu\n",
			g->ps, g->idle_ps, g->global_len, g->polled_len, g->woken_len, g->len_variance);
		fputs(" CPU busy spin idle  tasks queued global steals  lost parks hands weight waitus\n", out);
		for (unsigned int i = 0; i < e->nr_ps; i++) {
			struct wsx_counters count = p_since(&e->ps[i], snapshot_find(before, e->id));

			print_row(out, &count, seconds);
		}
	}
}

static void print_field(const struct field *field, int n, const struct wsx_counters *total,
			const struct p *p, const struct p *end)
{
	char label[32];

	if (field->kind == FIELD_HISTOGRAM && !field_in(field, total)[n])
		return;
	if (field->kind != FIELD_HISTOGRAM)
		snprintf(label, sizeof(label), "%s", field->name);
	else
		snprintf(label, sizeof(label), "%s %s%uus", field->name, n < WSX_BUCKETS - 1 ? "<" : ">=",
			 1U << MIN(n, WSX_BUCKETS - 2));
	if (field->kind == FIELD_LEVEL)
		printf("%-16s %13s", label, "");
	else
		printf("%-16s %13llu", label, field_in(field, total)[n]);
	for (; p < end; p++)
		printf(" %11llu", field_in(field, &p->count)[n]);
	putchar('\n');
}

static void print_executor(const struct executor *e)
{
	struct wsx_counters total = executor_since(e, NULL);
	const struct field *field;

	puts(executor_title(e));
	for (field = gauge_fields; field->name; field++)
		printf("%-16s %13llu\n", field->name, *field_in(field, &e->gauges));
	for (unsigned int first = 0; first < e->nr_ps; first += CPUS_ABREAST) {
		const struct p *end = e->ps + MIN(first + CPUS_ABREAST, e->nr_ps);

		printf("\n%-16s %13s", "CPU", "all");
		for (const struct p *p = e->ps + first; p < end; p++)
			printf(" %11llu", p->count.cpu);
		putchar('\n');
		for (field = counter_fields; field->name; field++) {
			for (int n = 0; n < field_length(field); n++)
				print_field(field, n, &total, e->ps + first, end);
		}
	}
	putchar('\n');
}

void print_all(const struct snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->count; i++) {
		if (!snapshot->executors[i].ended)
			print_executor(&snapshot->executors[i]);
	}
}
