// SPDX-License-Identifier: GPL-2.0-only
/* getopt's own messages would print the user's text raw, so these stand in. */

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "text.h"

void die_of_usage(const char *command, const char *message)
{
	die("%s\nTry 'wsx %s --help' for more information.", message, command);
}

int next_option(int argc, char **argv, const char *letters, const struct option *words,
		const char *usage)
{
	int option = getopt_long(argc, argv, letters, words, NULL);
	const char *argument = argv[optind - 1];
	char letter[] = { '-', optopt, 0 }, *message;

	if (option == 'h') {
		fputs(usage, stdout);
		flush_output();
		exit(EXIT_SUCCESS);
	}
	if (option != '?' && option != ':')
		return option;
	if (optopt && optopt <= UCHAR_MAX && strncmp(argument, "--", 2))
		argument = letter;
	if (asprintf(&message, "%s %s", option == ':' ? "a value must follow" : "invalid option",
		     quote(argument)) < 0)
		message = NULL;
	die_of_usage(argv[0], must(message));
}

long parse_integer(const char *text, const char *what, long most)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (*end || number < 1 || number > most)
		die("%s is not %s from 1 to %ld", quote(text), what, most);
	return number;
}

double parse_seconds(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= 0.05 && seconds <= 86400))
		die("%s is not a number of seconds from 0.05 to 86400", quote(text));
	return seconds;
}
