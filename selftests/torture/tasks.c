// SPDX-License-Identifier: GPL-2.0-only
/* <wsx/executor.h>'s tasks, and <wsx/strand.h>. */

#include <linux/slab.h>

#include "torture.h"

#define MOST_SWARMING	(NR_UNITS / 8)
/* Where tasks are slow, long swarms would crowd out all else. */
#ifdef WSX_RACE_POINTS
#define LAP_BITS	2
#else
#define LAP_BITS	7
#endif

/* What tasks do to their workers: sleep, run past the slice, and make calls. */
static void misbehave(struct unit *unit)
{
	u32 what = roll(&unit->random, 2048);

	if (!what)
		mdelay(15);
	else if (what < 64)
		fsleep(20 + what * 8);
	if (what < 512)
		act(unit->arena, IN_TASK, &unit->random, 1);
}

static void chain_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	misbehave(unit);
	if (!unit->value--) {
		unit_put(unit);
		return;
	}
	unit_arm(unit, chain_task);
	if (roll(&unit->random, 4))
		wsx_spawn(unit->arena->ex, task);
	else
		wsx_yield(unit->arena->ex, task);
}

static void start_chain(struct actor *actor)
{
	struct unit *unit = unit_get(actor, chain_task);

	if (!unit)
		return;
	unit->value = skewed(actor, 4);
	(pick(actor, 4) ? wsx_spawn : wsx_yield)(actor->arena->ex, &unit->waiter.task);
}

static void pinned_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	expect(!cpus_stay || unit->value == raw_smp_processor_id());
	misbehave(unit);
	unit_put(unit);
}

static void pin(struct actor *actor)
{
	struct unit *unit = unit_get(actor, pinned_task);

	if (!unit)
		return;
	unit->value = pick(actor, nr_cpu_ids + 1);
	if (!wsx_spawn_on(actor->arena->ex, unit->value, &unit->waiter.task))
		unit_put(unit);
}

static void strand_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	expect(unit->value == unit->arena->strand_ran);
	misbehave(unit);
	expect(unit->value == unit->arena->strand_ran++);
	unit_put(unit);
}

static void extend_strand(struct actor *actor)
{
	struct unit *unit = unit_get(actor, strand_task);
	struct arena *arena = actor->arena;
	unsigned long flags;

	if (!unit)
		return;
	raw_spin_lock_irqsave(&arena->strand_lock, flags);
	unit->value = arena->strand_spawned++;
	wsx_strand_spawn(&arena->strand, &unit->waiter.task);
	raw_spin_unlock_irqrestore(&arena->strand_lock, flags);
}

/* Enough tasks to overflow a queue, as a tree. Each then spawns itself a few times. */
struct swarm {
	struct unit *unit;
	unsigned int size, width, laps;
	atomic_t left;
	struct bee {
		struct wsx_task task;
		struct swarm *swarm;
		unsigned int lap;
		atomic_t armed;
	} bees[];
};

static void fly(struct bee *bee)
{
	atomic_set(&bee->armed, 1);
	wsx_spawn(bee->swarm->unit->arena->ex, &bee->task);
}

static void bee_task(struct wsx_task *task)
{
	struct bee *bee = container_of(task, struct bee, task);
	struct swarm *swarm = bee->swarm;
	unsigned int first = (bee - swarm->bees) * swarm->width + 1, i;
	struct unit *unit = swarm->unit;

	expect(atomic_xchg_relaxed(&bee->armed, 0) == 1);
	for (i = first; !bee->lap && i < min(first + swarm->width, swarm->size); i++)
		fly(&swarm->bees[i]);
	if (++bee->lap < swarm->laps) {
		fly(bee);
	} else if (atomic_dec_and_test(&swarm->left)) {
		for (i = 0; i < swarm->size; i++)
			expect(swarm->bees[i].lap == swarm->laps);
		count_tasks(swarm->size * swarm->laps);
		kvfree(swarm);
		unit_put(unit);
	}
}

static void start_swarm(struct actor *actor)
{
	unsigned int i, size = 1 + skewed(actor, 12);
	struct swarm *swarm;
	struct unit *unit;

	if (atomic_read(&actor->arena->unfinished) > MOST_SWARMING)
		return;
	unit = unit_get(actor, NULL);
	if (!unit)
		return;
	swarm = kvzalloc(struct_size(swarm, bees, size), GFP_KERNEL);
	if (!swarm) {
		unit_put(unit);
		return;
	}
	swarm->unit = unit;
	swarm->size = size;
	swarm->width = pick(actor, 2) ? size : 1 + pick(actor, 4);
	swarm->laps = 1 + skewed(actor, LAP_BITS);
	atomic_set(&swarm->left, size);
	for (i = 0; i < size; i++) {
		wsx_task_init(&swarm->bees[i].task, bee_task);
		swarm->bees[i].swarm = swarm;
	}
	fly(swarm->bees);
}

struct probe {
	struct wsx_task task;
	struct completion started;
	unsigned int linger_us;
	bool ended;
};

static void probe_task(struct wsx_task *task)
{
	struct probe *probe = container_of(task, struct probe, task);
	unsigned int us = probe->linger_us;

	count_tasks(1);
	complete(&probe->started);
	if (us) {
		fsleep(us);
		probe->ended = true;
	}
}

static void send_probe(struct wsx_executor *ex, struct probe *probe, unsigned int linger_us)
{
	*probe = (struct probe){ .linger_us = linger_us };
	init_completion(&probe->started);
	wsx_task_init(&probe->task, probe_task);
	wsx_spawn(ex, &probe->task);
	if (!expect(wait_for_completion_timeout(&probe->started, deadline_s * HZ)))
		wait_for_completion(&probe->started);
}

static void synchronize(struct actor *actor)
{
	struct probe probe;

	send_probe(actor->arena->ex, &probe, 1 + pick(actor, 300));
	wsx_synchronize(actor->arena->ex);
	expect(probe.ended);
}

static void open_tasks(struct actor *owner)
{
	struct arena *arena = owner->arena;
	unsigned int probes = skewed(owner, 7);
	struct probe probe;

	wsx_strand_init(&arena->strand, arena->ex);
	raw_spin_lock_init(&arena->strand_lock);
	/* While no other task can make up for a lost wake-up. */
	while (probes--) {
		udelay(skewed(owner, 7));
		if (!pick(owner, 16))
			set_cpus_allowed_ptr(current, cpumask_of(pick(owner, nr_cpu_ids)));
		send_probe(arena->ex, &probe, 0);
	}
}

static void audit_tasks(struct arena *arena)
{
	expect(arena->strand_ran == arena->strand_spawned);
}

static const struct action actions[] = {
	{ start_chain,		IN_HARDIRQ,	8 },
	{ pin,			IN_HARDIRQ,	4 },
	{ extend_strand,	IN_HARDIRQ,	4 },
	{ start_swarm,		IN_TASK,	6 },
	{ synchronize,		IN_THREAD,	1 },
	{}
};

const struct family task_family = { .actions = actions, .open = open_tasks, .audit = audit_tasks };
