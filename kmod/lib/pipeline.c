// SPDX-License-Identifier: GPL-2.0-only
/* An ordered pipeline: a ring of groups of one job each, waited for oldest first. */

#include <linux/slab.h>

#include "lib/job.h"

struct wsx_slot {
	struct wsx_job job;
	struct wsx_group group;
	const struct wsx_pipeline *pipeline;
	void *arg;
	unsigned int index;
};

static int wsx_slot_job(struct wsx_job *job)
{
	struct wsx_slot *slot = container_of(job, struct wsx_slot, job);

	return slot->pipeline->work(slot->index, slot->arg);
}

/**
 * wsx_pipeline_run - work on items in parallel, and finish them in order
 * @ex: whose workers may help
 * @pipeline: the stages; begin and finish run on the calling thread
 * @arg: for the stages
 *
 * After an error in work or finish, no later item is finished. After one in
 * begin, the items before it still are. No stage is running when this returns.
 *
 * Context: Process context; sleeps.
 * Return: 0, or the earliest item's error. -EINVAL for no slots, -E2BIG for more
 * than WSX_PIPELINE_MAX_SLOTS, or -ENOMEM.
 */
int wsx_pipeline_run(struct wsx_executor *ex, const struct wsx_pipeline *pipeline, void *arg)
{
	unsigned int nr_slots = pipeline->slots, oldest = 0, busy = 0, i;
	struct wsx_slot *slots, *slot;
	int more = 1, err = 0;

	if (!nr_slots || nr_slots > WSX_PIPELINE_MAX_SLOTS)
		return nr_slots ? -E2BIG : -EINVAL;
	slots = kvcalloc(nr_slots, sizeof(*slots), GFP_KERNEL);
	if (!slots)
		return -ENOMEM;

	while (!err) {
		i = (oldest + busy) % nr_slots;
		if (more > 0 && busy < nr_slots)
			more = pipeline->begin(i, arg);
		if (more > 0 && busy < nr_slots) {
			slot = &slots[i];
			slot->pipeline = pipeline;
			slot->arg = arg;
			slot->index = i;
			wsx_group_init(&slot->group, ex);
			wsx_group_spawn(&slot->group, &slot->job, wsx_slot_job);
			if (busy++)
				wsx_stack_ripen(&slot->group.unstarted);
			continue;
		}
		if (!busy)
			break;
		err = wsx_group_wait(&slots[oldest].group) ?: pipeline->finish(oldest, arg);
		oldest = (oldest + 1) % nr_slots;
		busy--;
		cond_resched();
	}

	for (i = 0; i < busy; i++)
		wsx_group_cancel(&slots[(oldest + i) % nr_slots].group, err);
	for (i = 0; i < busy; i++)
		wsx_group_wait(&slots[(oldest + i) % nr_slots].group);
	kvfree(slots);
	return err ?: more;
}
EXPORT_SYMBOL_GPL(wsx_pipeline_run);
