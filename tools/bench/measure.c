// SPDX-License-Identifier: GPL-2.0-only
/*
 * Contestants take turns. A first round warms up, and retires the peers that take
 * twice as long as the best. Timing single calls slows them, so that has its own round.
 */

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define FEWEST_ROUNDS	3
#define MOST_ROUNDS	15
/* After this, a row starts no more rounds. */
#define ROW_NS		1.5e9
#define TARGET_ROW_NS	8e9

char *what_lacks;

double lacking(const char *format, ...)
{
	va_list args;

	free(what_lacks);
	va_start(args, format);
	if (vasprintf(&what_lacks, format, args) < 0)
		must(NULL);
	va_end(args);
	return NAN;
}

enum role role_of(const struct row *row, int index)
{
	const char *name = row->contestants[index];

	if (!index || !strcmp(name, "wsx_ioctl"))
		return SUBJECT;
	if (!strcmp(name, "serial"))
		return SERIAL;
	return strcmp(name, "no_workqueue") ? PEER : ASIDE;
}

/* Or 0 if none could run. */
int best_peer(const struct row *row, const struct figures *figures, int count)
{
	int best = 0;

	for (int i = 1; i < count; i++) {
		if (role_of(row, i) == PEER && figures[i].ns < (best ? figures[best].ns : INFINITY))
			best = i;
	}
	return best;
}

struct tally {
	double ns[MAX_ROUNDS], wall_ns, cpu_ns;
	int runs;
	bool retired, has_calls;
};

static double run_once(const struct row *row, int index, bool sampling, struct figures *figures)
{
	double ns;

	check_interruption();
	meter = (struct meter){ .sampling = sampling };
	ns = row->run(row, row->contestants[index]);
	sum_up_calls();
	if (sampling)
		*figures = (struct figures){
			ns, meter.cpu_ns / meter.wall_ns, meter.cpu_ns / row->count,
			meter.p50 ?: ns * row->count, meter.p99 ?: ns * row->count, 0
		};
	return ns;
}

static void sum_up(const struct row *row, int index, struct tally *tally, struct figures *figures)
{
	if (tally->has_calls) {
		run_once(row, index, true, figures);
	} else {
		figures->p50 = percentile(tally->ns, tally->runs, 50) * row->count;
		figures->p99 = percentile(tally->ns, tally->runs, 99) * row->count;
	}
	figures->ns = percentile(tally->ns, tally->runs, 50);
	figures->cpus = tally->cpu_ns / tally->wall_ns;
	figures->cpu_ns = tally->cpu_ns / tally->runs / row->count;
}

/*
 * With 0 @rounds, does as many as there is time for; otherwise retires nobody.
 * Returns how many contestants there are, or 0.
 */
int measure(const struct row *row, int rounds, struct figures *figures)
{
	struct tally tallies[MAX_CONTESTANTS] = {};
	int count, peer;
	double end;

	for (count = 0; count < MAX_CONTESTANTS && row->contestants[count]; count++) {
		if (isnan(run_once(row, count, true, &figures[count])) && !count)
			return 0;
		tallies[count].has_calls = meter.p50;
	}
	peer = best_peer(row, figures, count);
	if (!peer)
		return 0;
	for (int i = 0; i < count; i++)
		tallies[i].retired = isnan(figures[i].ns) ||
				     (!rounds && role_of(row, i) == PEER && figures[i].ns > 2 * figures[peer].ns);

	end = now_ns() + (row->target ? TARGET_ROW_NS : ROW_NS);
	for (int round = 0; round < (rounds ?: MOST_ROUNDS); round++) {
		if (!rounds && round >= FEWEST_ROUNDS && round % 2 && now_ns() > end)
			break;
		for (int i = 0; i < count; i++) {
			if (tallies[i].retired)
				continue;
			tallies[i].ns[tallies[i].runs++] = run_once(row, i, false, NULL);
			tallies[i].wall_ns += meter.wall_ns;
			tallies[i].cpu_ns += meter.cpu_ns;
		}
	}
	for (int i = 0; i < count; i++) {
		if (!tallies[i].retired)
			sum_up(row, i, &tallies[i], &figures[i]);
	}
	return count;
}
