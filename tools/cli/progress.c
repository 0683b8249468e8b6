// SPDX-License-Identifier: GPL-2.0-only
/* One line of progress on standard error, for jobs that take a while. */

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "progress.h"

#define FIRST_DRAW_S	0.5
#define REDRAW_S	0.1

static struct timespec started;
static double next_draw = FIRST_DRAW_S;
static bool terminal, drawn;

void progress_start(void)
{
	terminal = isatty(STDERR_FILENO);
	clock_gettime(CLOCK_MONOTONIC, &started);
}

double progress_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec - started.tv_sec + (now.tv_nsec - started.tv_nsec) / 1e9;
}

void progress_update(struct wsx_ring *ring, unsigned long count, const char *unit)
{
	double seconds;
	uint64_t bytes;

	if (!terminal)
		return;
	seconds = progress_seconds();
	/* A job in the background leaves the terminal to the one in front. */
	if (seconds < next_draw || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
	    wsx_get_stats(ring, NULL, 0, &bytes) < 0)
		return;
	next_draw = seconds + REDRAW_S;
	fputc('\r', stderr);
	if (unit)
		fprintf(stderr, "%lu%s", count, unit);
	fprintf(stderr, "%.1f MB, %.1f MB/s\033[K", bytes / 1e6, bytes / 1e6 / seconds);
	drawn = true;
}

void progress_clear(void)
{
	if (drawn)
		fputs("\r\033[K", stderr);
	drawn = false;
}
