/* SPDX-License-Identifier: GPL-2.0-only */
/* What a program would use in place of wsx's hashes and codecs, by opcode. */
#ifndef WSX_BENCH_LIBRARIES_H
#define WSX_BENCH_LIBRARIES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns the name of a library that @opcode needs and this machine lacks, or NULL. */
const char *load_library(unsigned int opcode);
/* Writes a digest or a frame as wsx would, and returns its length, or a negative number. */
ssize_t apply_library(unsigned int opcode, const void *in, size_t len, void *out, size_t room);
/* Whether @frames hold just these @len bytes. */
bool decompresses_to(unsigned int opcode, const char *frames, size_t size, const void *data, size_t len);

extern uint64_t (*xxh64)(const void *data, size_t len, uint64_t seed);

#endif
