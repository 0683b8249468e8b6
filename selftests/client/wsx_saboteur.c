// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails the nth allocation of the next module's init function.
 * /proc/PID/fail-nth would spend hundreds of turns on the module loader.
 */

#include <linux/module.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

static unsigned int nth;
module_param(nth, uint, 0644);
MODULE_PARM_DESC(nth, "Afterwards 0 if a fault was injected");

static struct tracepoint *start, *finish;

static void arm(void *data, initcall_t fn)
{
	current->fail_nth = nth;
}

static void disarm(void *data, initcall_t fn, int ret)
{
	nth = xchg(&current->fail_nth, 0);
}

static void find(struct tracepoint *point, void *data)
{
	if (!strcmp(point->name, "initcall_start"))
		start = point;
	if (!strcmp(point->name, "initcall_finish"))
		finish = point;
}

static int __init saboteur_init(void)
{
	int err;

	for_each_kernel_tracepoint(find, NULL);
	if (!start || !finish)
		return -ENOENT;
	err = tracepoint_probe_register(start, arm, NULL);
	if (err)
		return err;
	err = tracepoint_probe_register(finish, disarm, NULL);
	if (err)
		tracepoint_probe_unregister(start, arm, NULL);
	return err;
}
module_init(saboteur_init);

static void __exit saboteur_exit(void)
{
	tracepoint_probe_unregister(start, arm, NULL);
	tracepoint_probe_unregister(finish, disarm, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(saboteur_exit);

MODULE_DESCRIPTION("Fails an allocation in the next module's init function");
MODULE_LICENSE("GPL");
