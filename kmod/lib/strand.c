// SPDX-License-Identifier: GPL-2.0-only
/* Strands. Whoever raises the count from 0 spawns the runner, which goes on until it is 0 again. */

#include <wsx/strand.h>

#include "sched/sched.h"

/* One task a turn, so that the fairness tick sees each. */
static void wsx_strand_run(struct wsx_task *runner)
{
	struct wsx_strand *strand = container_of(runner, struct wsx_strand, runner);
	struct llist_node *node = strand->ordered;
	struct wsx_task *task;

	node = node ?: llist_reverse_order(llist_del_all(&strand->arrivals));
	strand->ordered = node->next;
	task = container_of(node, struct wsx_task, node);
	wsx_name_task(strand->ex, task->fn);
	task->fn(task);
	wsx_race_point();
	if (atomic_dec_return(&strand->unfinished))
		wsx_spawn(strand->ex, runner);
}

/**
 * wsx_strand_init - prepare a strand
 * @strand: it can be freed once its last task has started, its spawners have
 *	returned, and wsx_synchronize() has followed
 * @ex: where its tasks run
 *
 * Context: Any context.
 */
void wsx_strand_init(struct wsx_strand *strand, struct wsx_executor *ex)
{
	*strand = (struct wsx_strand){ .runner.fn = wsx_strand_run, .ex = ex };
}
EXPORT_SYMBOL_GPL(wsx_strand_init);

/**
 * wsx_strand_spawn - run a task after all that are on a strand have returned
 * @strand: the strand
 * @task: as for wsx_spawn(). It sees all that the tasks before it wrote, and
 *	may sleep; those after it wait
 *
 * Context: As wsx_spawn().
 */
void wsx_strand_spawn(struct wsx_strand *strand, struct wsx_task *task)
{
	/* Until it is counted, this task may run in place of a later one, which then waits. */
	preempt_disable();
	llist_add(&task->node, &strand->arrivals);
	wsx_race_point();
	if (atomic_inc_return(&strand->unfinished) == 1)
		wsx_spawn(strand->ex, &strand->runner);
	preempt_enable();
}
EXPORT_SYMBOL_GPL(wsx_strand_spawn);
