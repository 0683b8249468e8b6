// SPDX-License-Identifier: GPL-2.0-only
/* The wsx command: picks a subcommand. */

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "text.h"

static const struct command {
	const char *name, *summary;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "sum", "print or check checksums of files and trees", sum_main },
	{ "compress", "compress a file with zstd or LZ4", compress_main },
	{ "stat", "print every executor's counters", stat_main },
	{ "top", "show them live", top_main },
	{ "trace", "write a timeline of what runs during a command", trace_main },
	{ "doctor", "watch, and say what holds the tasks up", doctor_main },
	{ "bench", "time wsx against its peers on this machine", bench_main },
	{}
};

static void print_usage(FILE *out)
{
	fputs("Usage: wsx COMMAND [ARG]...\n\n", out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "  %-9s %s\n", command->name, command->summary);
	fputs("\n'wsx COMMAND --help' says more.\n", out);
}

int main(int argc, char **argv)
{
	const struct command *command = commands;
	int status = EXIT_SUCCESS;

	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_FAILURE;
	}
	while (command->name && strcmp(argv[1], command->name))
		command++;
	if (command->name)
		status = command->main(argc - 1, argv + 1);
	else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		print_usage(stdout);
	else
		die("%s is not a command; try 'wsx --help'", quote(argv[1]));
	flush_output();
	return status;
}
