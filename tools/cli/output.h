/* SPDX-License-Identifier: GPL-2.0-only */
/* An output file that gets its name only once it is whole. These exit on any error. */
#ifndef WSX_CLI_OUTPUT_H
#define WSX_CLI_OUTPUT_H

#include <stdbool.h>
#include <sys/stat.h>

struct output {
	const char *name;	/* for messages */
	const char *path;
	int fd;
	bool is_new;	/* a file of our own, and not a pipe or a device */
	bool force;
};

/* "-" is standard output. The file is never @source, and gets no more permissions than that. */
void output_open(struct output *output, const char *name, bool force, const struct stat *source);
/* After its data has been synced. */
void output_publish(struct output *output);

#endif
