// SPDX-License-Identifier: GPL-2.0-only
/* From the text of tracefs to a timeline. */

#include <ctype.h>
#include <search.h>
#include <stdlib.h>

#include "text.h"
#include "timeline.h"

#define MARKER ": wsx_"
/* The text has whole microseconds. Events within one are kept in order, this far apart. */
#define STEP_NS 2

static const char *intern(char *name)
{
	static void *names;
	char **found;

	/* Its module has gone, and a kernel address is not for a file. */
	if (!strncmp(name, "0x", 2))
		return "(unloaded)";
	for (char *at = name; *at; at++)
		*at = *at >= ' ' && *at <= '~' ? *at : '?';
	found = tfind(name, &names, (__compar_fn_t)strcmp) ?:
		must(tsearch(must(strdup(name)), &names, (__compar_fn_t)strcmp));
	return *found;
}

struct lane_key {
	unsigned int executor, cpu, index;
};

static int by_place(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct lane_key, index));
}

static unsigned int find_lane(struct timeline *timeline, unsigned int executor, unsigned int cpu)
{
	struct lane_key key = { executor, cpu, timeline->nr_lanes }, **found;

	found = tfind(&key, &timeline->lane_keys, by_place);
	if (found)
		return (*found)->index;
	must(tsearch(memcpy(must(malloc(sizeof(key))), &key, sizeof(key)), &timeline->lane_keys,
		     by_place));
	*APPEND(timeline->lanes, timeline->nr_lanes) = (struct lane){ .executor = executor, .cpu = cpu };
	return key.index;
}

static void close_slice(struct timeline *timeline, struct lane *lane, const char *function,
			bool handed_off)
{
	struct slice *slice = lane->open ? &timeline->slices[lane->open - 1] : NULL;

	if (slice) {
		slice->end = timeline->end;
		slice->function = function ?: slice->function;
		slice->handed_off = handed_off;
	}
	lane->open = 0;
}

static unsigned int number_after(const char *fields, const char *key)
{
	const char *at = strstr(fields, key);

	return at ? strtoul(at + strlen(key), NULL, 10) : 0;
}

/* @event is the rest of the line, from after the marker. */
static void add_event(struct timeline *timeline, char *event)
{
	unsigned int executor = number_after(event, " executor=");
	unsigned int index = find_lane(timeline, executor, number_after(event, " p="));
	struct lane *lane = &timeline->lanes[index];
	char *named = strstr(event, " function=");
	const char *function = named ? intern(named + strlen(" function=")) : "?";

	if (!strncmp(event, "start:", 6)) {
		close_slice(timeline, lane, NULL, false);
		*APPEND(timeline->slices, timeline->nr_slices) = (struct slice){
			.start = timeline->end, .lane = index, .function = function,
		};
		lane->open = timeline->nr_slices;
		lane->number = number_after(event, " number=");
	} else if (!strncmp(event, "end:", 4) && lane->number == number_after(event, " number=")) {
		close_slice(timeline, lane, function, false);
	} else if (!strncmp(event, "handoff:", 8)) {
		close_slice(timeline, lane, function, true);
	} else if (!strncmp(event, "steal:", 6)) {
		struct steal steal = {
			.at = timeline->end,
			.thief = index,
			.victim = find_lane(timeline, executor, number_after(event, " victim=")),
			.tasks = number_after(event, " tasks="),
		};

		*APPEND(timeline->steals, timeline->nr_steals) = steal;
	}
}

/* The line starts with a thread's name, which may be anything, so it is read from its end. */
void timeline_add(struct timeline *timeline, char *line)
{
	unsigned long long seconds, us;
	char *marker = NULL, *time;
	uint64_t ns, origin;

	line[strcspn(line, "\n")] = '\0';
	for (char *at = line; (at = strstr(at, MARKER)); at++)
		marker = at;
	if (!marker || !strstr(marker, " executor="))
		return;
	for (time = marker; time > line && (isdigit((unsigned char)time[-1]) || time[-1] == '.'); )
		time--;
	if (sscanf(time, "%llu.%6llu", &seconds, &us) != 2)
		return;
	ns = (seconds * 1000000 + us) * 1000;
	origin = timeline->origin ?: ns;
	timeline->origin = origin;
	timeline->end = ns > origin + timeline->end + STEP_NS ? ns - origin : timeline->end + STEP_NS;
	add_event(timeline, marker + strlen(MARKER));
}

void timeline_finish(struct timeline *timeline)
{
	timeline->end += STEP_NS;
	for (struct lane *lane = timeline->lanes; lane < timeline->lanes + timeline->nr_lanes; lane++) {
		struct slice *open = lane->open ? &timeline->slices[lane->open - 1] : NULL;

		/* Its CPU's buffer may have filled long before the others. */
		if (open)
			open->end = timeline->dropped ? open->start + STEP_NS : timeline->end;
	}
}

void timeline_free(struct timeline *timeline)
{
	tdestroy(timeline->lane_keys, free);
	snapshot_free(&timeline->executors);
	free(timeline->lanes);
	free(timeline->slices);
	free(timeline->steals);
}

const char *lane_title(const struct timeline *timeline, const struct lane *lane)
{
	return executor_title(snapshot_find(&timeline->executors, lane->executor) ?:
			      &(struct executor){ .id = lane->executor, .name = "ended" });
}
