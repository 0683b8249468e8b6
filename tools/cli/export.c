// SPDX-License-Identifier: GPL-2.0-only
/* Counters for other programs: JSON, and Prometheus's text format. */

#include "report.h"
#include "text.h"

#define for_each_live(e, snapshot) \
	for (const struct executor *e = next_live(snapshot, NULL); e; e = next_live(snapshot, e))

static const struct executor *next_live(const struct snapshot *snapshot, const struct executor *e)
{
	for (e = e ? e + 1 : snapshot->executors; e < snapshot->executors + snapshot->count; e++) {
		if (!e->ended)
			return e;
	}
	return NULL;
}

/* @separator comes before the first. */
static void json_fields(const struct field *field, const void *record, bool levels,
			const char *separator)
{
	for (; field->name; field++) {
		if (field->kind == FIELD_LEVEL && !levels)
			continue;
		printf("%s\"%s\": %s", separator, field->name, field_length(field) > 1 ? "[" : "");
		for (int i = 0; i < field_length(field); i++)
			printf("%s%llu", i ? ", " : "", field_in(field, record)[i]);
		if (field_length(field) > 1)
			putchar(']');
		separator = ", ";
	}
}

static void json_function(const char *key, const char *function)
{
	if (*function) {
		printf(", \"%s\": ", key);
		print_string(stdout, function);
	}
}

void print_json(const struct snapshot *snapshot)
{
	const char *separator = "";

	printf("{\"executors\": [");
	for_each_live(e, snapshot) {
		struct wsx_counters total = executor_since(e, NULL);

		printf("%s\n {\"id\": %u, \"pid\": %d, \"name\": ", separator, e->id, e->pid);
		print_string(stdout, e->name);
		json_fields(gauge_fields, &e->gauges, true, ", ");
		json_fields(counter_fields, &total, false, ",\n  \"total\": {");
		printf("},\n  \"cpus\": [");
		for (const struct p *p = e->ps; p < e->ps + e->nr_ps; p++) {
			printf("%s\n   {\"cpu\": %llu", p == e->ps ? "" : ",", p->count.cpu);
			json_fields(counter_fields, &p->count, true, ", ");
			json_function("long_function", p->long_function);
			json_function("sleep_function", p->sleep_function);
			putchar('}');
		}
		printf("]}");
		separator = ",";
	}
	puts("]}");
}

/* Prometheus wants times in seconds. */
struct metric {
	char name[64];
	double scale;
};

static struct metric declare(const struct field *field, const char *prefix)
{
	static const char * const types[] = { "counter", "gauge", "histogram" };
	const char *unit = strrchr(field->name, '_') ?: "";
	struct metric metric = { .scale = !strcmp(unit, "_ns") ? 1e-9 : !strcmp(unit, "_us") ? 1e-6 : 0 };

	snprintf(metric.name, sizeof(metric.name), "%s%.*s%s%s", prefix,
		 (int)(strlen(field->name) - (metric.scale ? strlen(unit) : 0)), field->name,
		 metric.scale || field->kind == FIELD_HISTOGRAM ? "_seconds" : "",
		 field->kind == FIELD_COUNT ? "_total" : "");
	printf("# HELP %s %s.\n# TYPE %s %s\n", metric.name, field->help, metric.name,
	       types[field->kind]);
	return metric;
}

/* Leaves the braces open. */
static void start_sample(const struct metric *metric, const char *suffix, const struct executor *e,
			 const struct p *p)
{
	printf("%s%s{id=\"%u\",executor=", metric->name, suffix, e->id);
	print_string(stdout, e->name);
	if (p)
		printf(",cpu=\"%llu\"", p->count.cpu);
}

static void end_sample(__u64 value, double scale)
{
	if (scale)
		printf("} %.9f\n", value * scale);
	else
		printf("} %llu\n", value);
}

static void print_histogram(const struct metric *metric, const __u64 *buckets,
			    const struct executor *e, const struct p *p)
{
	__u64 count = 0;

	for (int i = 0; i < WSX_BUCKETS; i++) {
		start_sample(metric, "_bucket", e, p);
		printf(i < WSX_BUCKETS - 1 ? ",le=\"%.6f\"" : ",le=\"+Inf\"", (1U << i) / 1e6);
		end_sample(count += buckets[i], 0);
	}
	start_sample(metric, "_sum", e, p);
	end_sample(p->count.waited_us, 1e-6);
	start_sample(metric, "_count", e, p);
	end_sample(count, 0);
}

static void print_counter(const struct snapshot *snapshot, const struct field *field)
{
	struct metric metric = declare(field, "wsx_");

	for_each_live(e, snapshot) {
		for (const struct p *p = e->ps; p < e->ps + e->nr_ps; p++) {
			if (field->kind == FIELD_HISTOGRAM) {
				print_histogram(&metric, field_in(field, &p->count), e, p);
				continue;
			}
			start_sample(&metric, "", e, p);
			end_sample(*field_in(field, &p->count), metric.scale);
		}
	}
}

void print_prometheus(const struct snapshot *snapshot)
{
	const struct field *field;

	for (field = gauge_fields; field->name; field++) {
		struct metric metric = declare(field, "wsx_executor_");

		for_each_live(e, snapshot) {
			start_sample(&metric, "", e, NULL);
			end_sample(*field_in(field, &e->gauges), metric.scale);
		}
	}
	for (field = counter_fields; field->name; field++)
		print_counter(snapshot, field);
}
