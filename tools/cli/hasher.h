/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_HASHER_H
#define WSX_CLI_HASHER_H

#include <libwsx.h>
#include <stdbool.h>

/* Where a completion lands. */
struct outcome {
	bool done;
	int error;
};

/* One file to hash. */
struct job {
	struct outcome outcome;
	struct job *next;
	int fd;
	unsigned char digest[WSX_SHA256_SIZE];
	unsigned char expected[WSX_SHA256_SIZE];
	char name[];
};

#define HASHER_BATCH 32

/* Hashes many files at once, and reports them in the order in which they were added. */
struct hasher {
	struct wsx_ring ring;
	void (*report)(const struct job *job);
	struct job *oldest, **end;		/* not yet reported */
	unsigned int unreported;
	unsigned int in_flight;
	unsigned long hashed;
	struct job *batch[HASHER_BATCH];	/* open, and not yet submitted */
	unsigned int batched;
	char *piece_memory;
};

void hasher_init(struct hasher *hasher, void (*report)(const struct job *));
/* Like openat(), but makes room if the descriptors have run out. Returns a negative errno. */
int hasher_open(struct hasher *hasher, int dir, const char *path, int flags);
/* Adds the regular file @fd, and closes it; or, for a negative errno, reports that in turn. */
void hasher_add_fd(struct hasher *hasher, const char *name, int fd);
/* Adds whatever @name is; "-" is standard input. @expected, unless NULL, is for the report. */
void hasher_add_name(struct hasher *hasher, const char *name, const unsigned char *expected);
/* Reports everything that was added. */
void hasher_finish(struct hasher *hasher);
void hasher_exit(struct hasher *hasher);

#endif
