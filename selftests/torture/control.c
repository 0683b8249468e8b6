// SPDX-License-Identifier: GPL-2.0-only
/* Making, resizing and watching executors, and adding operations. */

#include <linux/module.h>
#include <wsx/op.h>

#include "torture.h"

/* About half of the CPUs, but at most a few, or a round would only start and stop threads. */
static void choose_cpus(struct actor *actor, struct cpumask *cpus)
{
	unsigned int count = 1 + pick(actor, min(2 * nr_cpu_ids, 12U));

	cpumask_clear(cpus);
	while (count--)
		cpumask_set_cpu(pick(actor, nr_cpu_ids), cpus);
}

void choose_executor(struct actor *owner, bool may_use_shared)
{
	struct arena *arena = owner->arena;
	struct wsx_executor_attr attr = {
		.flags		= pick(owner, 8),
		/* Tasks sleep only for a time, or for tasks that are running. */
		.max_spares	= pick(owner, 4),
		.reserved_spares = pick(owner, 2),
		.nice		= (int)pick(owner, 3) - 1,
		.seed		= pick(owner, 100),
	};
	cpumask_var_t cpus;

	arena->own_executor = !may_use_shared || pick(owner, 2);
	if (!arena->own_executor) {
		arena->ex = pick(owner, 4) ? wsx_system : wsx_highpri;
		return;
	}
	await(alloc_cpumask_var(&cpus, GFP_KERNEL));
	attr.cpus = cpus;
	do {
		choose_cpus(owner, cpus);
		arena->ex = wsx_executor_create("torture", &attr);
	} while (IS_ERR(arena->ex) && expect(!cpus_stay && PTR_ERR(arena->ex) == -EINVAL));
	await(!IS_ERR(arena->ex));
	free_cpumask_var(cpus);
}

static void resize(struct actor *actor)
{
	cpumask_var_t cpus;
	int err;

	if (!actor->arena->own_executor || !alloc_cpumask_var(&cpus, GFP_KERNEL))
		return;
	choose_cpus(actor, cpus);
	err = wsx_executor_set_cpus(actor->arena->ex, cpus);
	expect(!err || (!cpus_stay && err == -EINVAL));
	free_cpumask_var(cpus);
}

static noinline void read_counters(struct actor *actor)
{
	struct wsx_counters counters;
	struct wsx_gauges gauges;

	if (!wsx_executor_counters(actor->arena->ex, pick(actor, nr_cpu_ids), &counters))
		expect(counters.cpu < nr_cpu_ids && counters.threads);
	wsx_executor_gauges(actor->arena->ex, &gauges);
	expect(gauges.ps <= nr_cpu_ids && (s64)gauges.global_len >= 0);
}

static s64 run_nothing(struct wsx_entry *entry)
{
	return 0;
}

static void add_operation(struct actor *actor)
{
	static const struct wsx_op op = {
		.owner = THIS_MODULE, .opcode = WSX_NR_OPCODES - 1, .run = run_nothing,
	};
	int err = wsx_ops_register(&op, 1);

	if (!err)
		wsx_ops_unregister(&op, 1);
	expect(!err || err == -EEXIST);
}

static void close_control(struct actor *owner)
{
	if (!owner->arena->own_executor || pick(owner, 4))
		return;
	wsx_executor_drain(owner->arena->ex);
	expect(!atomic_read(&owner->arena->unfinished));
}

static const struct action actions[] = {
	{ read_counters,	IN_HARDIRQ,	16 },
	{ add_operation,	IN_THREAD,	2 },
	{ resize,		IN_THREAD,	3 },
	{}
};

const struct family control_family = { .actions = actions, .close = close_control };
