// SPDX-License-Identifier: GPL-2.0-only
/*
 * What "wsx bench" runs: the command line. For "make bench" it also takes
 * --set=native|counted|newest, and --instructions=FILE with the output of the second.
 */

#include <libwsx.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench.h"
#include "tools/cli/device.h"
#include "tools/cli/options.h"

static const char usage[] =
	"Usage: wsx bench [OPTION]... [PREFIX]...\n"
	"Times wsx against its peers on this machine, in the rows whose names start with\n"
	"a PREFIX, or in all. That keeps every CPU busy for some minutes.\n"
	"\n"
	"  -l, --list         print the rows' names, and run nothing\n"
	"      --json         print an object for each row, and the table to standard error\n"
	"  -r, --rounds=N     run each row N times, from 1 to 99, and not 3 to 15\n"
	"      --tree=DIR     the files to hash and compress (/usr/include)\n"
	"      --scratch=DIR  where to keep 1 GB and a copy of the tree meanwhile (/var/tmp)\n";

enum { OPT_JSON = 256, OPT_TREE, OPT_SCRATCH, OPT_SET, OPT_INSTRUCTIONS };

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "instructions", required_argument, NULL, OPT_INSTRUCTIONS },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "list", no_argument, NULL, 'l' },
	{ "rounds", required_argument, NULL, 'r' },
	{ "scratch", required_argument, NULL, OPT_SCRATCH },
	{ "set", required_argument, NULL, OPT_SET },
	{ "tree", required_argument, NULL, OPT_TREE },
	{}
};

static const char *tree = "/usr/include", *scratch = "/var/tmp", *set_prefix = "";
static enum row_set set = INSTALLED;
static bool list, json;
static int rounds;

static void choose_set(const char *name)
{
	set = !strcmp(name, "native") ? NATIVE : !strcmp(name, "counted") ? COUNTED :
	      !strcmp(name, "newest") ? NEWEST : 0;
	if (!set)
		die("%s is not a set of rows", quote(name));
	set_prefix = set == NEWEST ? "newest." : "";
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, ":hlr:", long_options, usage)) != -1) {
		list |= option == 'l';
		json |= option == OPT_JSON;
		if (option == 'r')
			rounds = parse_integer(optarg, "a number of rounds", MAX_ROUNDS);
		else if (option == OPT_TREE)
			tree = optarg;
		else if (option == OPT_SCRATCH)
			scratch = optarg;
		else if (option == OPT_SET)
			choose_set(optarg);
		else if (option == OPT_INSTRUCTIONS)
			read_instructions(optarg);
	}
}

static bool starts_with(const struct row *row, const char *prefix)
{
	char name[64];

	snprintf(name, sizeof(name), "%s%s", set_prefix, row->name);
	return row->sets & set && !strncmp(name, prefix, strlen(prefix));
}

static bool is_wanted(const struct row *row, char **prefixes)
{
	for (char **prefix = prefixes; *prefix; prefix++) {
		if (starts_with(row, *prefix))
			return true;
	}
	return !*prefixes && starts_with(row, "");
}

static void check_prefix(const char *prefix)
{
	for (const struct row *row = rows; row->name; row++) {
		if (starts_with(row, prefix))
			return;
	}
	die("no row's name starts with %s; --list prints them", quote(prefix));
}

/* Returns whether it could. */
static bool run_row(const struct row *row)
{
	struct figures figures[MAX_CONTESTANTS];
	struct row copy = *row;
	int count;

	/* Counting is slow and exact. */
	if (set == COUNTED && row->count >= 1 << 16 && !(row->count & (row->count - 1)))
		copy.count = 1 << 16;
	/* These rows would be over at once on a large machine. */
	if (!strcmp(row->name, "spawn.tree") || !strcmp(row->name, "spawn.many"))
		copy.count *= MIN((count_cpus() + 3) / 4, 16);
	what_lacks = NULL;
	count = measure(&copy, rounds, figures);
	if (set != COUNTED && count)
		report(row, set_prefix, figures, count, json);
	for (int i = 0; set == COUNTED && i < count; i++)
		printf("%s %s %.0f\n", row->name, row->contestants[i], figures[i].cpu_ns);
	flush_output();
	if (what_lacks)
		complain("%s: %s, for lack of %s", row->name, count ? "a peer is left out" : "skipped",
			 what_lacks);
	free(what_lacks);
	return count;
}

int main(int argc, char **argv)
{
	unsigned int ran = 0, skipped = 0;
	struct wsx_ring ring;

	setlocale(LC_CTYPE, "");
	argv[0] = "bench";
	parse_options(argc, argv);
	for (int i = optind; i < argc; i++)
		check_prefix(argv[i]);
	if (!list && set != NATIVE) {
		device_open(&ring, 0, 0);
		wsx_queue_exit(&ring);
		enter_scratch(scratch, tree);
	}
	for (const struct row *row = rows; row->name; row++) {
		if (!is_wanted(row, argv + optind))
			continue;
		if (list)
			printf("%s%s\n", set_prefix, row->name);
		else if (run_row(row))
			ran++;
		else
			skipped++;
	}
	flush_output();
	if (skipped)
		complain("%u rows ran, and %u were skipped", ran, skipped);
	return !ran && skipped;
}
