/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_COMPRESS_H
#define WSX_CLI_COMPRESS_H

#include <libwsx.h>

#include "output.h"

struct compression {
	unsigned int opcode, level;
	const char *name;	/* the input's */
	int fd;
	struct output output;
};

/* frames.c: compresses all of the input, and syncs the output. Exits on any error. */
void write_frames(struct wsx_ring *ring, const struct compression *job);

/* The most frames that are under way at once. */
#define MAX_FRAMES 64

#endif
