// SPDX-License-Identifier: GPL-2.0-only
/* The counters of a ring's own executors, for its owner. */

#include <linux/uaccess.h>

#include "ring/ring.h"
#include "sched/sched.h"

union wsx_record {
	struct wsx_counters counters;
	struct wsx_gauges gauges;
};

/* Numbers the executor for I/O, if there is one, and its Ps after the other's. */
static bool wsx_read_record(struct wsx_ring *ring, bool gauges, unsigned int index,
			    union wsx_record *record)
{
	unsigned int first_io = gauges ? 1 : wsx_nr_ps(ring->ex[0]);
	bool io = index >= first_io;

	if (io && (ring->ex[1] == ring->ex[0] || (gauges && index > 1)))
		return false;
	if (!gauges)
		return !wsx_executor_counters(ring->ex[io], index - io * first_io,
					      &record->counters);
	wsx_executor_gauges(ring->ex[io], &record->gauges);
	return true;
}

/* Gives the caller a record for each P, or with @gauges for each executor. */
int wsx_ring_stats(struct wsx_ring *ring, struct wsx_stats *stats, bool gauges)
{
	char __user *to = u64_to_user_ptr(stats->counters);
	union wsx_record record;
	size_t known = gauges ? sizeof(record.gauges) : sizeof(record.counters);
	unsigned int i;

	if (stats->bytes || stats->size > PAGE_SIZE || (stats->count && !stats->size))
		return -EINVAL;
	known = min_t(size_t, known, stats->size);
	for (i = 0; wsx_read_record(ring, gauges, i, &record); i++, to += stats->size) {
		if (i < stats->count && (copy_to_user(to, &record, known) ||
					 clear_user(to + known, stats->size - known)))
			return -EFAULT;
	}
	stats->count = i;
	stats->bytes = atomic64_read(&ring->bytes_read);
	return 0;
}
