// SPDX-License-Identifier: GPL-2.0-only
/* Whatever the counters file holds, each report of it is text. */

#include "../../../tools/cli/snapshot.c"
#include "diagnosis.h"
#include "fuzz.h"
#include "report.h"

/* So that no process of this machine is looked up. */
int wsx_cpu_quota(pid_t pid)
{
	return pid % 4;
}

void device_die_of_path(const char *path, const char *mount)
{
	abort();
}

static void parse(struct snapshot *snapshot, const uint8_t *data, size_t size)
{
	file = must(fmemopen((void *)data, size, "r"));
	snapshot_take(snapshot);
	snapshot_forget_ended();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct snapshot now, before;

	if (size < 2)
		return 0;
	parse(&before, data, size / 2);
	parse(&now, data, size);
	before.seconds = 0;
	now.seconds = 1;
	capture();
	print_json(&now);
	print_prometheus(&now);
	expect_text(true);

	capture();
	print_summary(stdout, &now, &before);
	print_all(&now);
	for (unsigned int i = 0; i < now.count; i++) {
		const struct executor *e = &now.executors[i], *old = snapshot_find(&before, e->id);
		struct wsx_counters total = executor_since(e, old);
		struct chart chart = {};

		for (int n = 0; n < 8; n++)
			chart_add(&chart, e, old, 1);
		diagnose(&chart, e, &total, 1);
	}
	expect_text(false);
	snapshot_free(&before);
	snapshot_free(&now);
	return 0;
}
