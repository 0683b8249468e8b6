// SPDX-License-Identifier: GPL-2.0-only
/* wsx sum: sha256sum's command line, with -a, -r and --stats added. */

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "algorithm.h"
#include "checklist.h"
#include "commands.h"
#include "device.h"
#include "options.h"
#include "progress.h"
#include "sum.h"
#include "text.h"
#include "walk.h"

static const char usage[] =
	"Usage: wsx sum [OPTION]... [PATH]...\n"
	"Prints or checks checksums, as sha256sum does, on all CPUs.\n"
	"With no PATH, or for -, reads standard input.\n"
	"\n"
	"  -a, --algorithm=NAME  sha256 (the default), crc32c or xxh64\n"
	"  -r, --recursive       hash the regular files below each directory, sorted\n"
	"                        bytewise; links inside it are not followed\n"
	"  -c, --check           verify the lists of checksums that the PATHs hold\n"
	"  -b, --binary          mark names with '*'\n"
	"  -t, --text            do not (the default)\n"
	"      --tag             print BSD-style lines\n"
	"  -z, --zero            end lines with NUL, and escape no names\n"
	"      --stats           show the time, and each CPU's tasks, steals and parks\n"
	"\n"
	"With --check:\n"
	"      --ignore-missing  pass over files that do not exist\n"
	"      --quiet           print no OK lines\n"
	"      --status          print no results; the exit status tells\n"
	"      --strict          fail if a line is malformed\n"
	"  -w, --warn            name each malformed line\n";

enum { OPT_TAG = 256, OPT_STATS, OPT_IGNORE_MISSING, OPT_QUIET, OPT_STATUS, OPT_STRICT };

static const struct option long_options[] = {
	{ "algorithm", required_argument, NULL, 'a' },
	{ "binary", no_argument, NULL, 'b' },
	{ "check", no_argument, NULL, 'c' },
	{ "help", no_argument, NULL, 'h' },
	{ "ignore-missing", no_argument, NULL, OPT_IGNORE_MISSING },
	{ "quiet", no_argument, NULL, OPT_QUIET },
	{ "recursive", no_argument, NULL, 'r' },
	{ "stats", no_argument, NULL, OPT_STATS },
	{ "status", no_argument, NULL, OPT_STATUS },
	{ "strict", no_argument, NULL, OPT_STRICT },
	{ "tag", no_argument, NULL, OPT_TAG },
	{ "text", no_argument, NULL, 't' },
	{ "warn", no_argument, NULL, 'w' },
	{ "zero", no_argument, NULL, 'z' },
	{}
};

static struct {
	bool recursive, check, binary, text, tag, zero, stats;
	struct check_options checking;
} options;

static bool failed;

static void set_option(int option)
{
	switch (option) {
	case 'a':
		algorithm_choose(optarg);
		break;
	case 'r':
		options.recursive = true;
		break;
	case 'c':
		options.check = true;
		break;
	case OPT_TAG:
	case 'b':
	case 't':
		options.tag |= option == OPT_TAG;
		options.text = option == 't';
		options.binary = !options.text;
		break;
	case 'z':
		options.zero = true;
		break;
	case OPT_STATS:
		options.stats = true;
		break;
	case OPT_IGNORE_MISSING:
		options.checking.ignore_missing = true;
		break;
	case OPT_STRICT:
		options.checking.strict = true;
		break;
	case OPT_QUIET:
		options.checking.verbosity = SAY_FAILURES;
		break;
	case OPT_STATUS:
		options.checking.verbosity = SAY_NOTHING;
		break;
	case 'w':
		options.checking.verbosity = SAY_MALFORMED_LINES;
		break;
	}
}

static void parse_options(int argc, char **argv)
{
	const struct check_options *checking = &options.checking;
	int option;

	while ((option = next_option(argc, argv, ":a:bchrtwz", long_options, usage)) != -1)
		set_option(option);

	if (options.tag && options.text)
		die_of_usage("sum", "--tag does not support --text mode");
	if (options.check && (options.recursive || options.binary || options.text || options.zero))
		die_of_usage("sum", "-r, -b, -t, -z and --tag are meaningless when verifying checksums");
	if (!options.check && (checking->verbosity || checking->strict || checking->ignore_missing))
		die_of_usage("sum", "--ignore-missing, --quiet, --status, --strict and -w need --check");
}

static void print_report(const struct job *job)
{
	if (job->outcome.error) {
		complain("%s: %s", quote(job->name), strerror(job->outcome.error));
		failed = true;
	} else {
		checklist_print(job->digest, job->name, options.tag, options.binary, options.zero);
	}
}

static void handle_path(struct hasher *hasher, const char *path)
{
	struct stat st;

	if (options.check)
		failed |= !check_list(hasher, path, &options.checking);
	else if (options.recursive && strcmp(path, "-") && !stat(path, &st) && S_ISDIR(st.st_mode))
		walk(hasher, path);
	else
		hasher_add_name(hasher, path, NULL);
}

int sum_main(int argc, char **argv)
{
	struct hasher hasher;

	parse_options(argc, argv);
	hasher_init(&hasher, options.check ? check_report : print_report);
	if (optind == argc)
		handle_path(&hasher, "-");
	for (int i = optind; i < argc; i++)
		handle_path(&hasher, argv[i]);
	hasher_finish(&hasher);
	if (options.stats)
		device_print_stats(&hasher.ring, hasher.hashed, progress_seconds());
	hasher_exit(&hasher);
	return failed;
}
