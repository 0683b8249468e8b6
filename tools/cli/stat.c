// SPDX-License-Identifier: GPL-2.0-only
/* wsx stat: the command line. */

#include <stdlib.h>

#include "commands.h"
#include "options.h"
#include "report.h"
#include "text.h"

static const char usage[] =
	"Usage: wsx stat [--all | --json | --prometheus]\n"
	"Prints what each executor has done since it started. Needs root.\n"
	"\n"
	"  -a, --all         every counter, and not a summary\n"
	"      --json        every counter, as JSON\n"
	"      --prometheus  every counter, in Prometheus's text format\n"
	"\n"
	"In the summary, busy, spin and idle are percentages. queued is the tasks that\n"
	"wait on the CPU now, global those taken from the global queue, lost the steals\n"
	"that lost a race, hands the handoffs, and waitus the mean queueing latency of\n"
	"late, in microseconds. A '-' marks a CPU that is out of service.\n";

enum { OPT_JSON = 256, OPT_PROMETHEUS };

static const struct option long_options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "prometheus", no_argument, NULL, OPT_PROMETHEUS },
	{}
};

int stat_main(int argc, char **argv)
{
	struct snapshot snapshot;
	int option, form = 0;

	while ((option = next_option(argc, argv, ":ah", long_options, usage)) != -1) {
		if (form && form != option)
			die("choose one of --all, --json and --prometheus");
		form = option;
	}
	if (optind < argc)
		die("stat takes no argument, such as %s", quote(argv[optind]));

	snapshot_take(&snapshot);
	if (form == OPT_JSON)
		print_json(&snapshot);
	else if (form == OPT_PROMETHEUS)
		print_prometheus(&snapshot);
	else if (form)
		print_all(&snapshot);
	else
		print_summary(stdout, &snapshot, NULL);
	snapshot_free(&snapshot);
	return EXIT_SUCCESS;
}
