// SPDX-License-Identifier: GPL-2.0-only
/* A line that parses survives printing in each form, and a quoted name is printable. */

#include "algorithm.h"
#include "checklist.h"
#include "fuzz.h"

static void round_trip(const struct checklist *list, int form)
{
	struct checklist again = {};

	capture();
	checklist_print(list->digest, list->name, form == 1, form == 2, false);
	end_capture();
	assert(strchr(output, '\n') == output + output_size - 1);
	assert(checklist_parse(&again, output, output_size) == LINE_CHECKSUM);
	assert(!strcmp(again.name, list->name));
	assert(!memcmp(again.digest, list->digest, algorithm->size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char * const names[] = { "sha256", "crc32c", "xxh64" };

	for (int i = 0; size && i < 3; i++) {
		FILE *in = must(fmemopen((void *)data, size, "r"));
		struct checklist list = {};
		char *line = NULL;
		size_t room;
		ssize_t len;

		algorithm_choose(names[i]);
		while ((len = getline(&line, &room, in)) > 0) {
			if (checklist_parse(&list, line, len) != LINE_CHECKSUM)
				continue;
			/* Only the tagged form can give an empty name. */
			for (int form = 0; form < 3; form++) {
				if (*list.name || form == 1)
					round_trip(&list, form);
			}
			capture();
			fputs(quote(list.name), stdout);
			expect_text(false);
			assert(!strchr(output, '\n'));
		}
		free(line);
		fclose(in);
	}
	return 0;
}
