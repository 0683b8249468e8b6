/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_SUM_H
#define WSX_CLI_SUM_H

#include "hasher.h"

/* How much -c says. The last of --warn, --quiet and --status wins. */
enum verbosity { SAY_RESULTS, SAY_MALFORMED_LINES, SAY_FAILURES, SAY_NOTHING };

struct check_options {
	enum verbosity verbosity;
	bool strict;
	bool ignore_missing;
};

/* check.c */
void check_report(const struct job *job);
/* Verifies the list at @path, with a hasher that reports to check_report(). */
bool check_list(struct hasher *hasher, const char *path, const struct check_options *options);

#endif
