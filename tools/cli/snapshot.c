// SPDX-License-Identifier: GPL-2.0-only
/* Reads wsx/counters in debugfs. Words that this tool does not know are passed over. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "progress.h"
#include "snapshot.h"
#include "text.h"

#define PATH "/sys/kernel/debug/wsx/counters"

/* There are no more fields than numbers. */
struct field counter_fields[sizeof(struct wsx_counters) / sizeof(__u64) + 1];
struct field gauge_fields[sizeof(struct wsx_gauges) / sizeof(__u64) + 1];

#define FIELD(kind, name, help) \
	(*field++ = (struct field){ #name, help, kind, offsetof(typeof(*record), name) })
#define WSX_COUNT(name, help)		FIELD(FIELD_COUNT, name, help)
#define WSX_LEVEL(name, help)		FIELD(FIELD_LEVEL, name, help)
#define WSX_HISTOGRAM(name, help)	FIELD(FIELD_HISTOGRAM, name, help)

static void list_counters(struct field *field, const struct wsx_counters *record)
{
#include <wsx_counters.h>
}

static void list_gauges(struct field *field, const struct wsx_gauges *record)
{
#include <wsx_gauges.h>
}

static FILE *file;

static void parse_field(const struct field *field, void *record, const char *name, char *value)
{
	while (field->name && strcmp(field->name, name))
		field++;
	for (int i = 0; field->name && value && i < field_length(field); i++)
		field_in(field, record)[i] = strtoull(strsep(&value, ","), NULL, 10);
}

/* A space needs no escape once the line has been split. Reports rely on printable names. */
static void copy_text(char *to, size_t size, const char *from)
{
	for (; *from && size > 1; size--) {
		bool space = !strncmp(from, "\\040", 4);

		*to++ = space ? ' ' : *from >= ' ' && *from <= '~' ? *from : '?';
		from += space ? 4 : 1;
	}
	*to = '\0';
}

static void parse_executor_word(struct executor *executor, const char *name, char *value)
{
	if (!strcmp(name, "id"))
		executor->id = atoi(value);
	else if (!strcmp(name, "pid"))
		executor->pid = atoi(value);
	else if (!strcmp(name, "ring"))
		executor->is_ring = atoi(value);
	else if (!strcmp(name, "ended"))
		executor->ended = atoi(value);
	else if (!strcmp(name, "name"))
		copy_text(executor->name, sizeof(executor->name), value);
	else
		parse_field(gauge_fields, &executor->gauges, name, value);
}

static void parse_p_word(struct p *p, const char *name, char *value)
{
	if (!strcmp(name, "cpu"))
		p->count.cpu = atoi(value);
	else if (!strcmp(name, "function"))
		copy_text(p->function, sizeof(p->function), value);
	else if (!strcmp(name, "long_function"))
		copy_text(p->long_function, sizeof(p->long_function), value);
	else if (!strcmp(name, "sleep_function"))
		copy_text(p->sleep_function, sizeof(p->sleep_function), value);
	else
		parse_field(counter_fields, &p->count, name, value);
}

static void parse_line(struct snapshot *snapshot, char *line)
{
	const char *kind = strsep(&line, "\n ");
	struct executor *executor = NULL;
	struct p *p = NULL;
	char *value;

	if (!strcmp(kind, "executor")) {
		executor = APPEND(snapshot->executors, snapshot->count);
	} else if (!strcmp(kind, "p") && snapshot->count) {
		executor = &snapshot->executors[snapshot->count - 1];
		p = APPEND(executor->ps, executor->nr_ps);
	}
	while (executor && (value = strsep(&line, "\n "))) {
		const char *name = strsep(&value, "=");

		if (value && p)
			parse_p_word(p, name, value);
		else if (value)
			parse_executor_word(executor, name, value);
	}
}

static int by_cpu(const void *a, const void *b)
{
	return ((const struct p *)a)->count.cpu - ((const struct p *)b)->count.cpu;
}

void snapshot_take(struct snapshot *snapshot)
{
	char *line = NULL;
	size_t room;

	list_counters(counter_fields, NULL);
	list_gauges(gauge_fields, NULL);
	file = file ?: fopen(PATH, "re");
	if (!file)
		device_die_of_path(PATH, "mount -t debugfs none /sys/kernel/debug");
	*snapshot = (struct snapshot){ .seconds = progress_seconds() };
	rewind(file);
	while (getline(&line, &room, file) > 0)
		parse_line(snapshot, line);
	if (ferror(file))
		die(PATH ": %s", strerror(errno));
	free(line);
	for (struct executor *e = snapshot->executors; e < snapshot->executors + snapshot->count; e++) {
		if (e->nr_ps)
			qsort(e->ps, e->nr_ps, sizeof(*e->ps), by_cpu);
	}
}

void snapshot_forget_ended(void)
{
	fclose(file);
	file = NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
	while (snapshot->count)
		free(snapshot->executors[--snapshot->count].ps);
	free(snapshot->executors);
	snapshot->executors = NULL;
}

static int by_id(const void *id, const void *executor)
{
	return *(const unsigned int *)id - ((const struct executor *)executor)->id;
}

const struct executor *snapshot_find(const struct snapshot *snapshot, unsigned int id)
{
	if (!snapshot || !snapshot->count)
		return NULL;
	return bsearch(&id, snapshot->executors, snapshot->count, sizeof(struct executor), by_id);
}

struct wsx_counters p_since(const struct p *p, const struct executor *before)
{
	const struct p *old = before && before->nr_ps ?
			      bsearch(p, before->ps, before->nr_ps, sizeof(*p), by_cpu) : NULL;
	struct wsx_counters count = p->count;

	for (const struct field *field = counter_fields; old && field->name; field++) {
		__u64 *now = field_in(field, &count), *then = field_in(field, &old->count);

		/* A time that was read while its P changed phase can be a little ahead. */
		for (int i = 0; field->kind != FIELD_LEVEL && i < field_length(field); i++)
			now[i] -= then[i] < now[i] ? then[i] : now[i];
	}
	return count;
}

struct wsx_counters executor_since(const struct executor *executor, const struct executor *before)
{
	struct wsx_counters total = {};

	for (unsigned int i = 0; i < executor->nr_ps; i++) {
		struct wsx_counters count = p_since(&executor->ps[i], before);

		for (const struct field *field = counter_fields; field->name; field++) {
			for (int n = 0; n < field_length(field); n++)
				field_in(field, &total)[n] += field_in(field, &count)[n];
		}
	}
	return total;
}

__u64 waiting_on(const struct wsx_counters *count)
{
	return count->local_len + count->inbox_len + count->pinned_len;
}

const char *executor_title(const struct executor *executor)
{
	static char title[NAME_SIZE + 64];
	int len = snprintf(title, sizeof(title), "%s (executor %u", executor->name, executor->id);

	snprintf(title + len, sizeof(title) - len, executor->pid ? ", process %d)" : ")", executor->pid);
	return title;
}
