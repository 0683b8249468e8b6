// SPDX-License-Identifier: GPL-2.0-only
/* wsx sum -c: verifies the files that a list names. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "algorithm.h"
#include "checklist.h"
#include "sum.h"
#include "text.h"

/* The list that is being verified. */
static struct {
	struct check_options options;
	unsigned long well_formed, malformed, unreadable, mismatched, matched;
} tally;

void check_report(const struct job *job)
{
	enum verbosity verbosity = tally.options.verbosity;
	bool escape = strchr(job->name, '\n');
	int error = job->outcome.error;
	const char *verdict;

	if (error == ENOENT && tally.options.ignore_missing)
		return;
	if (error) {
		complain("%s: %s", quote(job->name), strerror(error));
		tally.unreadable++;
		verdict = "FAILED open or read";
	} else if (memcmp(job->digest, job->expected, algorithm->size)) {
		tally.mismatched++;
		verdict = "FAILED";
	} else {
		tally.matched++;
		if (verbosity == SAY_FAILURES)
			return;
		verdict = "OK";
	}
	if (verbosity == SAY_NOTHING)
		return;
	if (escape)
		putchar('\\');
	print_name(job->name, escape);
	printf(": %s\n", verdict);
}

static void read_list(struct hasher *hasher, FILE *file, const char *title)
{
	struct checklist list = {};
	char *line = NULL;
	size_t room;
	ssize_t len;

	while ((len = getline(&line, &room, file)) > 0) {
		enum line_kind kind = checklist_parse(&list, line, len);

		if (kind == LINE_BLANK)
			continue;
		if (kind == LINE_CHECKSUM && (file != stdin || strcmp(list.name, "-"))) {
			tally.well_formed++;
			hasher_add_name(hasher, list.name, list.digest);
			continue;
		}
		tally.malformed++;
		if (tally.options.verbosity == SAY_MALFORMED_LINES) {
			hasher_finish(hasher);
			complain("%s: %lu: improperly formatted %s checksum line", quote(title),
				 list.line_number, algorithm->tag);
		}
	}
	free(line);
	hasher_finish(hasher);
}

static void warn_of(unsigned long count, const char *one, const char *many, const char *what)
{
	if (count)
		complain("WARNING: %lu %s %s", count, count == 1 ? one : many, what);
}

static bool conclude(const char *title)
{
	if (!tally.well_formed) {
		complain("%s: no properly formatted checksum lines found", quote(title));
		return false;
	}
	if (tally.options.verbosity != SAY_NOTHING) {
		warn_of(tally.malformed, "line is", "lines are", "improperly formatted");
		warn_of(tally.unreadable, "listed file", "listed files", "could not be read");
		warn_of(tally.mismatched, "computed checksum", "computed checksums",
			"did NOT match");
		if (tally.options.ignore_missing && !tally.matched)
			complain("%s: no file was verified", quote(title));
	}
	return tally.matched && !tally.mismatched && !tally.unreadable &&
	       !(tally.options.strict && tally.malformed);
}

bool check_list(struct hasher *hasher, const char *path, const struct check_options *options)
{
	bool is_stdin = !strcmp(path, "-"), whole;
	const char *title = is_stdin ? "standard input" : path;
	FILE *file = is_stdin ? stdin : fopen(path, "r");

	if (!file) {
		complain("%s: %s", quote(path), strerror(errno));
		return false;
	}
	memset(&tally, 0, sizeof(tally));
	tally.options = *options;
	read_list(hasher, file, title);
	whole = feof(file);
	if (!is_stdin)
		fclose(file);
	if (!whole)
		complain("%s: read error", quote(title));
	return whole && conclude(title);
}
