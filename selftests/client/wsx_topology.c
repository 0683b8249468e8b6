// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads only if each P is on its own node, and CPU 0 steals from its SMT
 * sibling, then its own node, then the other. Every other worker is held inside
 * a task, with one more in its local queue.
 */

#include <linux/mm.h>
#include <linux/module.h>

#include "sched/sched.h"

#define CPUS 8

static struct wsx_executor *ex;
static struct wsx_task holders[CPUS], marks[CPUS];
static atomic_t holding, marked, stolen;
static unsigned int order[CPUS];

static void mark(struct wsx_task *task)
{
	order[atomic_inc_return(&stolen) - 1] = task - marks;
}

static void spin_until(atomic_t *counter, int value)
{
	while (atomic_read(counter) < value)
		cond_resched();
}

static void hold(struct wsx_task *task)
{
	unsigned int cpu = raw_smp_processor_id();

	atomic_inc(&holding);
	spin_until(&holding, CPUS);
	if (cpu)
		wsx_queue_push(&ex->by_cpu[cpu]->queue, &marks[cpu]);
	set_bit(ex->by_cpu[cpu]->index, ex->stocked);
	atomic_inc(&marked);
	spin_until(cpu ? &stolen : &marked, cpu ? CPUS - 1 : CPUS);
}

static unsigned int rank(unsigned int cpu)
{
	return !cpumask_test_cpu(cpu, topology_sibling_cpumask(0)) +
	       (cpu_to_node(cpu) != cpu_to_node(0));
}

static int __init topology_init(void)
{
	bool right = true;
	unsigned int i;

	if (num_online_cpus() != CPUS || num_online_nodes() != 2)
		return -ENODEV;
	ex = wsx_executor_create("topology", &(struct wsx_executor_attr){ cpu_online_mask });
	if (IS_ERR(ex))
		return PTR_ERR(ex);
	ex->max_spares = 0;
	for (i = 0; i < CPUS; i++) {
		right &= page_to_nid(virt_to_page(ex->ps[i])) == cpu_to_node(ex->ps[i]->cpu);
		wsx_task_init(&marks[i], mark);
		wsx_task_init(&holders[i], hold);
	}
	for (i = 0; i < CPUS; i++)
		wsx_spawn(ex, &holders[i]);
	wsx_executor_destroy(ex);

	pr_info("wsx topology: stole from %u %u %u %u %u %u %u\n", order[0], order[1], order[2],
		order[3], order[4], order[5], order[6]);
	for (i = 0; i < CPUS - 1; i++)
		right &= rank(order[i]) == (i > 0) + (i > 2);
	return right ? 0 : -EBADE;
}
module_init(topology_init);

static void __exit topology_exit(void)
{
}
module_exit(topology_exit);

MODULE_DESCRIPTION("wsx test client that checks the order of victims");
MODULE_LICENSE("GPL");
