/* SPDX-License-Identifier: GPL-2.0-only */
/* Command lines. These exit, with a message, on anything that is wrong. */
#ifndef WSX_CLI_OPTIONS_H
#define WSX_CLI_OPTIONS_H

#include <getopt.h>

/* As getopt_long(), and answers -h with @usage. @letters has a ':' first, to keep that quiet. */
int next_option(int argc, char **argv, const char *letters, const struct option *words,
		const char *usage);
/* From 1 to @most. @what is as in "a level". */
long parse_integer(const char *text, const char *what, long most);
double parse_seconds(const char *text);
_Noreturn void die_of_usage(const char *command, const char *message);

#endif
