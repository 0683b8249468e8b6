/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_TEXT_H
#define WSX_CLI_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE __attribute__((__format__(__printf__, 1, 2)))

/* @name as a shell would take it, with nothing unprintable. Valid until the next call. */
const char *quote(const char *name);
/* Prints @name, with \\, \n and \r escaped if @escape. A terminal gets no control character. */
void print_name(const char *name, bool escape);

/* Prints printable ASCII in double quotes, as both JSON and Prometheus take it. */
void print_string(FILE *out, const char *text);

/* Exits if standard output cannot be written. */
void flush_output(void);
PRINTF_LIKE void complain(const char *format, ...);
PRINTF_LIKE _Noreturn void die(const char *format, ...);
/* Has @hook run before each message, to give the terminal back. */
void before_message(void (*hook)(void));
/* Returns @memory, or exits if it is NULL. */
void *must(void *memory);

void *grow_array(void *array, unsigned int count, size_t size);
/* Adds a zeroed element to the array, which is NULL at first, and points at it. */
#define APPEND(array, count) \
	((array) = grow_array(array, count, sizeof(*(array))), &(array)[(count)++])

#endif
