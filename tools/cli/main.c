// SPDX-License-Identifier: GPL-2.0-only
/* The wsx command: picks a subcommand. */

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compress.h"
#include "sum.h"
#include "text.h"

static const char usage[] =
	"Usage: wsx COMMAND [ARG]...\n"
	"\n"
	"  sum       print or check checksums of files and trees\n"
	"  compress  compress a file with zstd or LZ4\n"
	"\n"
	"'wsx COMMAND --help' says more.\n";

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}
	if (!strcmp(argv[1], "sum"))
		status = sum_main(argc - 1, argv + 1);
	else if (!strcmp(argv[1], "compress"))
		status = compress_main(argc - 1, argv + 1);
	else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		fputs(usage, stdout);
	else
		die("%s is not a command; try 'wsx --help'", quote(argv[1]));
	flush_output();
	return status;
}
