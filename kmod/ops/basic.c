// SPDX-License-Identifier: GPL-2.0-only
/* Operations with no data. */

#include <linux/minmax.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "ops/ops.h"

#define WSX_SPIN_CHUNK_NS	(100 * NSEC_PER_USEC)

s64 wsx_nop_run(struct wsx_entry *entry)
{
	return 0;
}

/* Time off the CPU counts for one chunk at most, so a throttled spin takes longer. */
s64 wsx_spin_run(struct wsx_entry *entry)
{
	u64 chunk = min_t(u64, entry->sqe.arg - entry->progress, WSX_SPIN_CHUNK_NS);
	u64 start = sched_clock();

	while (sched_clock() - start < chunk)
		cpu_relax();
	entry->progress += chunk;
	return entry->progress < entry->sqe.arg ? WSX_AGAIN : 0;
}

s64 wsx_timeout_run(struct wsx_entry *entry)
{
	if (entry->progress++)
		return 0;
	return wsx_wait_for(wsx_request_of(entry), NULL, 0, entry->sqe.arg);
}
