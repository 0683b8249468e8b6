// SPDX-License-Identifier: GPL-2.0-only
/* sync.channel, whose peers are programs. */

#include <string.h>

#include "bench.h"

double run_channel(const struct row *row, const char *contestant)
{
	if (!strcmp(contestant, "wsx"))
		return run_module(row, contestant);
	return run_program(row->count, "peer-%.*s channel %u %s", (int)strcspn(contestant, "_"),
			   contestant, row->count, contestant) / row->count;
}
