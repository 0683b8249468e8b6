// SPDX-License-Identifier: GPL-2.0-only
/* Operations with no data, for measuring the executor and testing its limits. */

#include <linux/minmax.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "ops/ops.h"

#define WSX_SPIN_CHUNK_NS	(100 * NSEC_PER_USEC)

s64 wsx_nop_run(struct wsx_request *req)
{
	return 0;
}

/* Time off the CPU counts for one chunk at most, so a throttled spin takes longer. */
s64 wsx_spin_run(struct wsx_request *req)
{
	u64 chunk = min_t(u64, req->sqe.arg - req->progress, WSX_SPIN_CHUNK_NS);
	u64 start = sched_clock();

	while (sched_clock() - start < chunk)
		cpu_relax();
	req->progress += chunk;
	return req->progress < req->sqe.arg ? WSX_AGAIN : 0;
}
