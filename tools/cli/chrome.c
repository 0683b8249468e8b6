// SPDX-License-Identifier: GPL-2.0-only
/* A timeline in Chrome's JSON, for Perfetto: an executor is a process, and a CPU a thread. */

#include "text.h"
#include "timeline.h"

/* Leaves the object open. Thread numbers must differ even between processes. */
static void start_event(FILE *out, const struct timeline *timeline, unsigned int lane,
			const char *phase, const char *name, uint64_t ns)
{
	fprintf(out, ",\n{\"ph\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":%.3f,\"cat\":\"wsx\",\"name\":",
		phase, timeline->lanes[lane].executor, 1000000 + lane, ns / 1e3);
	print_string(out, name);
}

static void name_lane(FILE *out, const struct timeline *timeline, unsigned int index)
{
	const struct lane *lane = &timeline->lanes[index];

	start_event(out, timeline, index, "M", "process_name", 0);
	fputs(",\"args\":{\"name\":", out);
	print_string(out, lane_title(timeline, lane));
	fputs("}}", out);
	start_event(out, timeline, index, "M", "thread_name", 0);
	fprintf(out, ",\"args\":{\"name\":\"CPU %u\"}}", lane->cpu);
	start_event(out, timeline, index, "M", "thread_sort_index", 0);
	fprintf(out, ",\"args\":{\"sort_index\":%u}}", lane->cpu);
}

/* An arrow needs a slice at each end. */
static void write_steal(FILE *out, const struct timeline *timeline, unsigned int id)
{
	const struct steal *steal = &timeline->steals[id];

	start_event(out, timeline, steal->victim, "X", "robbed", steal->at);
	fprintf(out, ",\"dur\":0.001,\"args\":{\"tasks\":%u}}", steal->tasks);
	start_event(out, timeline, steal->victim, "s", "steal", steal->at);
	fprintf(out, ",\"id\":%u}", id + 1);
	start_event(out, timeline, steal->thief, "X", "steal", steal->at + 1);
	fprintf(out, ",\"dur\":0.001,\"args\":{\"tasks\":%u}}", steal->tasks);
	start_event(out, timeline, steal->thief, "f", "steal", steal->at + 1);
	fprintf(out, ",\"id\":%u,\"bp\":\"e\"}", id + 1);
}

void write_chrome(FILE *out, const struct timeline *timeline)
{
	fprintf(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":%llu},\n",
		timeline->dropped);
	fprintf(out, "\"traceEvents\":[\n{\"ph\":\"i\",\"s\":\"g\",\"pid\":0,\"tid\":0,\"ts\":%.3f,",
		timeline->end / 1e3);
	fprintf(out, timeline->dropped ? "\"name\":\"%llu events dropped\"}" : "\"name\":\"end\"}",
		timeline->dropped);
	for (unsigned int i = 0; i < timeline->nr_lanes; i++)
		name_lane(out, timeline, i);
	for (const struct slice *s = timeline->slices; s < timeline->slices + timeline->nr_slices; s++) {
		start_event(out, timeline, s->lane, "X", s->function, s->start);
		fprintf(out, ",\"dur\":%.3f%s}", (s->end - s->start) / 1e3,
			s->handed_off ? ",\"args\":{\"handed_off\":true}" : "");
	}
	for (unsigned int i = 0; i < timeline->nr_steals; i++)
		write_steal(out, timeline, i);
	fputs("\n]}\n", out);
}
