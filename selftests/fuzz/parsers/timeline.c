// SPDX-License-Identifier: GPL-2.0-only
/* Whatever the trace holds, slices run forwards, and the JSON and the picture are text. */

#include "fuzz.h"
#include "timeline.h"

void device_die_of_path(const char *path, const char *mount)
{
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = must(strndup((const char *)data, size)), *rest = text, *line;
	struct timeline timeline = {};

	while ((line = strsep(&rest, "\n")))
		timeline_add(&timeline, line);
	timeline_finish(&timeline);
	for (unsigned int i = 0; i < timeline.nr_slices; i++) {
		const struct slice *slice = &timeline.slices[i];

		assert(slice->start <= slice->end && slice->end <= timeline.end);
		assert(slice->lane < timeline.nr_lanes);
	}
	capture();
	write_chrome(stdout, &timeline);
	expect_text(true);
	capture();
	write_svg(stdout, &timeline);
	expect_text(true);
	for (line = output; (line = strchr(line, '&')); line++)
		assert(line[1] == '#');
	for (line = output; (line = strchr(line, '<')); line++)
		assert(*(strpbrk(line + 1, "<>") ?: line) == '>');
	timeline_free(&timeline);
	free(text);
	return 0;
}
