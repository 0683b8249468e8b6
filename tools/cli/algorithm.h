/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_ALGORITHM_H
#define WSX_CLI_ALGORITHM_H

#include <stdbool.h>

struct algorithm {
	const char *tag;	/* in BSD-style lines; in any case, also its name */
	unsigned int opcode;
	int size;
	bool is_number;		/* little-endian, and printed from its other end */
};

/* The one that wsx sum uses. */
extern const struct algorithm *algorithm;

/* Exits if there is none of that name. */
void algorithm_choose(const char *name);

#endif
