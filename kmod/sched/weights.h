/* SPDX-License-Identifier: GPL-2.0-only */
/* Feedback weights; see weights.c. The tags are those of state.h. */
#ifndef _WSX_SCHED_WEIGHTS_H
#define _WSX_SCHED_WEIGHTS_H

#include <linux/types.h>

#define WSX_FULL_WEIGHT	1024U
#define WSX_PERIOD_NS	500000000
#define WSX_PERIODS	20

struct wsx_executor;
struct wsx_p;

struct wsx_period {
	u32 number;
	u32 samples;
	u32 sum_us;
};

/* How long one P's tasks have waited. */
struct wsx_history {
	u64 marked_ns;		/* W: when the mark was set, or 0 */
	unsigned long mark;	/* W: how many tasks must have left the queue */
	bool in_inbox;		/* W: or, first, the inbox */
	unsigned int prompt;	/* W: short waits in a row */
	u32 pardoned;		/* R: the last period that no longer counts against it */
	u32 mean_us;		/* A: as of the last weighing */
	u32 counted_us;		/* A: the same, since the pardon */
	struct wsx_period periods[WSX_PERIODS];	/* R */
};

void wsx_record_latency(struct wsx_p *p, u64 now, u64 us);
void wsx_stamp_wake(struct wsx_p *p);
void wsx_sample_wake(struct wsx_p *p);
void wsx_sample_queue(struct wsx_p *p, u64 clock, bool new_jiffy);
void wsx_probe_slow(struct wsx_executor *ex);

#endif /* _WSX_SCHED_WEIGHTS_H */
