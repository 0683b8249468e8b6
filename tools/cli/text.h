/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_TEXT_H
#define WSX_CLI_TEXT_H

#include <stdbool.h>

#define PRINTF_LIKE __attribute__((__format__(__printf__, 1, 2)))

/* @name as a shell would take it, with nothing unprintable. Valid until the next call. */
const char *quote(const char *name);
/* Prints @name, with \\, \n and \r escaped if @escape. A terminal gets no control character. */
void print_name(const char *name, bool escape);

/* Exits if standard output cannot be written. */
void flush_output(void);
PRINTF_LIKE void complain(const char *format, ...);
PRINTF_LIKE _Noreturn void die(const char *format, ...);
/* For what getopt_long() returned at @argument. Its options start with ':', to keep it quiet. */
_Noreturn void die_of_option(const char *command, int option, const char *argument);
/* Returns @memory, or exits if it is NULL. */
void *must(void *memory);

#endif
