/* SPDX-License-Identifier: GPL-2.0-only */
/* Every executor's counters at one moment, from debugfs. These exit on any error. */
#ifndef WSX_CLI_SNAPSHOT_H
#define WSX_CLI_SNAPSHOT_H

#include <libwsx.h>

/* Names are printable ASCII: the kernel gives any other byte, and a backslash, as \ooo. */
#define NAME_SIZE	128
#define FUNCTION_SIZE	160

struct p {
	struct wsx_counters count;
	char function[FUNCTION_SIZE];	/* of its last task */
	char long_function[FUNCTION_SIZE], sleep_function[FUNCTION_SIZE];
};

struct executor {
	unsigned int id;
	int pid;	/* of a ring's owner; 0 for kthreads, or if this namespace has none */
	bool is_ring, ended;
	char name[NAME_SIZE];
	struct wsx_gauges gauges;
	unsigned int nr_ps;
	struct p *ps;	/* by CPU */
};

struct snapshot {
	double seconds;
	unsigned int count;
	struct executor *executors;	/* by id */
};

enum field_kind { FIELD_COUNT, FIELD_LEVEL, FIELD_HISTOGRAM };

struct field {
	const char *name, *help;
	enum field_kind kind;
	size_t offset;
};

/* From the first snapshot on. Each ends with one that has no name. */
extern struct field counter_fields[], gauge_fields[];

static inline __u64 *field_in(const struct field *field, const void *record)
{
	return (__u64 *)((char *)record + field->offset);
}

static inline int field_length(const struct field *field)
{
	return field->kind == FIELD_HISTOGRAM ? WSX_BUCKETS : 1;
}

/* From the first call on, executors that end stay in the snapshots. */
void snapshot_take(struct snapshot *snapshot);
/* Lets the kernel forget those. */
void snapshot_forget_ended(void);
void snapshot_free(struct snapshot *snapshot);
/* NULL if there is none, or no @snapshot. */
const struct executor *snapshot_find(const struct snapshot *snapshot, unsigned int id);

/* @p's levels, and its counts less those that it had in @before, which may be NULL. */
struct wsx_counters p_since(const struct p *p, const struct executor *before);
/* The sum of that over all Ps. */
struct wsx_counters executor_since(const struct executor *executor, const struct executor *before);
__u64 waiting_on(const struct wsx_counters *count);
/* Its name, id and owner, for people. Valid until the next call. */
const char *executor_title(const struct executor *executor);

#endif
