// SPDX-License-Identifier: GPL-2.0-only
/* An arena's round, its units, and the choice of the next call. */

#include <linux/kthread.h>
#include <linux/slab.h>

#include "torture.h"

static const struct family * const families[] = {
	&task_family, &fork_family, &lock_family, &wait_family, &workqueue_family, &control_family,
};

/* Not the kernel's generator, so that a task can carry its state in one word. */
u32 roll(u64 *random, u32 sides)
{
	*random = *random * 6364136223846793005ULL + 1442695040888963407ULL;
	return reciprocal_scale(*random >> 32, sides);
}

static const struct action *choose_action(struct actor *actor)
{
	const struct action *action = (*one_of(actor, families))->actions, *chosen = NULL;
	unsigned int total = 0;

	for (; action->fn; action++) {
		if (actor->context < action->least)
			continue;
		total += action->weight;
		if (pick(actor, total) < action->weight)
			chosen = action;
	}
	return chosen;
}

/* Makes some random calls on @arena, if it is open. */
void act(struct arena *arena, enum context context, u64 *random, unsigned int times)
{
	struct actor actor = { arena, context, *random };
	const struct action *action;

	/* Without the first test, callers that overlap could keep it open for ever. */
	if (atomic_read(&arena->calls_left) <= 0 || !atomic_inc_not_zero(&arena->callers))
		return;
	atomic_sub(times, &arena->calls_left);
	while (times--) {
		action = choose_action(&actor);
		if (action) {
			action->fn(&actor);
			count_call(context);
		}
	}
	*random = actor.random;
	atomic_dec_return(&arena->callers);
}

void unit_arm(struct unit *unit, void (*fn)(struct wsx_task *))
{
	wsx_task_init(&unit->waiter.task, fn);
	atomic_set(&unit->armed, 1);
}

/* NULL if none is free. Those from the heap let KASAN see a use after the task has ended. */
struct unit *unit_get(struct actor *actor, void (*fn)(struct wsx_task *))
{
	struct arena *arena = actor->arena;
	unsigned int index = pick(actor, NR_UNITS);
	bool from_heap = actor->context >= IN_TASK && atomic_read(&arena->unfinished) < NR_UNITS;
	struct unit *unit = &arena->units[index];

	if (from_heap)
		unit = kmalloc(sizeof(*unit), GFP_KERNEL | __GFP_NOFAIL);
	else if (test_and_set_bit_lock(index, arena->taken))
		return NULL;
	atomic_inc(&arena->unfinished);
	unit->from_heap = from_heap;
	unit->arena = arena;
	unit->random = actor->random ^ index;
	wsx_waiter_init(&unit->waiter, arena->ex, fn);
	unit_arm(unit, fn);
	return unit;
}

struct unit *unit_runs(struct wsx_task *task)
{
	struct unit *unit = container_of(task, struct unit, waiter.task);

	expect(atomic_xchg_relaxed(&unit->armed, 0) == 1);
	count_tasks(1);
	return unit;
}

void unit_put(struct unit *unit)
{
	struct arena *arena = unit->arena;

	if (unit->from_heap)
		kfree(unit);
	else
		clear_bit_unlock(unit - arena->units, arena->taken);
	atomic_dec_return(&arena->unfinished);
}

#define ask_families(step, argument) do {			\
	for (int i = 0; i < ARRAY_SIZE(families); i++) {	\
		if (families[i]->step)				\
			families[i]->step(argument);		\
	}							\
} while (0)

void run_round(struct actor *owner, bool may_use_shared)
{
	struct arena *arena = owner->arena;

	choose_executor(owner, may_use_shared);
	ask_families(open, owner);
	atomic_set(&arena->calls_left, 16 * skewed(owner, 9));
	atomic_set_release(&arena->callers, 1);
	while (atomic_read(&arena->calls_left) > 0 && !kthread_should_stop())
		schedule_timeout_idle(1);
	atomic_set(&arena->calls_left, 0);
	atomic_dec(&arena->callers);
	await(!atomic_read_acquire(&arena->callers));

	ask_families(close, owner);
	/* Most tasks are still in flight, and that must not matter. */
	if (arena->own_executor)
		wsx_executor_destroy(arena->ex);
	else
		await(!atomic_read_acquire(&arena->unfinished));
	if (!expect(!atomic_read_acquire(&arena->unfinished)))
		await(false);
	if (!arena->own_executor)
		wsx_synchronize(arena->ex);
	ask_families(audit, arena);
}
