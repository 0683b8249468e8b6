// SPDX-License-Identifier: GPL-2.0-only
/* pipeline.*: items of 2 or 200 µs, finished in order. The peer flushes a ring of work items. */

#include <wsx/parallel.h>

#include "bench.h"

#define SLOTS 32

static struct slot {
	struct work_struct work;
	unsigned int number;
} slots[SLOTS];

static unsigned int steps, begun, ended, wanted;

static int begin(unsigned int slot, void *unused)
{
	if (begun == wanted)
		return 0;
	slots[slot].number = begun++;
	return 1;
}

static int work(unsigned int slot, void *unused)
{
	bench_compute(steps);
	slots[slot].number++;
	return 0;
}

static int finish(unsigned int slot, void *unused)
{
	return slots[slot].number == ++ended ? 0 : -EBADE;
}

static void work_item(struct work_struct *item)
{
	work(container_of(item, struct slot, work) - slots, NULL);
}

static int by_hand(struct workqueue_struct *queue)
{
	unsigned int slot;
	int err = 0;

	while (ended < wanted) {
		slot = begun % SLOTS;
		if (begun - ended < SLOTS && begin(slot, NULL)) {
			if (queue)
				queue_work(queue, &slots[slot].work);
			else
				work(slot, NULL);
			continue;
		}
		if (queue)
			flush_work(&slots[ended % SLOTS].work);
		err = finish(ended % SLOTS, NULL) ?: err;
		cond_resched();
	}
	return err;
}

s64 bench_pipeline(const char *row, enum bench_contestant who, unsigned int count)
{
	static const struct wsx_pipeline pipeline = { SLOTS, begin, work, finish };
	unsigned int i;
	u64 took;
	int err;

	steps = (strcmp(row, "pipeline.small") ? 200 : 2) * bench_steps_per_us;
	begun = 0;
	ended = 0;
	wanted = count;
	for (i = 0; i < SLOTS; i++)
		INIT_WORK(&slots[i].work, work_item);
	bench_start();
	err = who == BENCH_WSX ? wsx_pipeline_run(wsx_system, &pipeline, NULL) :
				 by_hand(bench_workqueue(who));
	took = bench_stop();
	return err ?: ended == count ? (s64)took : -EBADE;
}
