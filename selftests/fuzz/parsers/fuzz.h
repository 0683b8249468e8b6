/* SPDX-License-Identifier: GPL-2.0-only */
/* What the targets share. Each includes the sources whose static state it must reach. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libwsx.h"
#include "text.h"

/* For progress.c, which draws nothing here. */
int wsx_get_stats(struct wsx_ring *ring, struct wsx_counters *counters, unsigned int count,
		  uint64_t *bytes)
{
	abort();
}

static char *output;
static size_t output_size;
static FILE *real_stdout;

static inline void capture(void)
{
	free(output);
	real_stdout = stdout;
	stdout = must(open_memstream(&output, &output_size));
}

static inline void end_capture(void)
{
	fclose(stdout);
	stdout = real_stdout;
}

/* Lines of printable ASCII. With @quoted, no string runs past its line. */
static inline void expect_text(bool quoted)
{
	bool inside = false;

	end_capture();
	for (size_t i = 0; i < output_size; i++) {
		assert(output[i] == '\n' ? !inside : output[i] >= ' ' && output[i] <= '~');
		if (inside && output[i] == '\\') {
			i++;
			assert(output[i] == '"' || output[i] == '\\');
		} else if (quoted && output[i] == '"') {
			inside = !inside;
		}
	}
}
