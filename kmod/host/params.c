// SPDX-License-Identifier: GPL-2.0-only
/* The module parameters that place and bound wsx's threads. */

#include <linux/cpumask.h>
#include <linux/module.h>
#include <wsx/executor.h>

#include "host/params.h"

/* Empty for the default. Parameters are parsed before anything could free an allocated one. */
static struct cpumask wsx_cpus;

static int wsx_set_cpus(const char *text, const struct kernel_param *param)
{
	if (!cpulist_parse(text, &wsx_cpus) && cpumask_intersects(&wsx_cpus, cpu_online_mask))
		return 0;
	pr_err("wsx: cpus must be a list such as 0-3,8 of CPUs below %u, with one online\n",
	       nr_cpu_ids);
	return -EINVAL;
}

static int wsx_get_cpus(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%*pbl\n", cpumask_pr_args(&wsx_cpus));
}

static const struct kernel_param_ops wsx_cpus_ops = { .set = wsx_set_cpus, .get = wsx_get_cpus };
module_param_cb(cpus, &wsx_cpus_ops, NULL, 0444);
MODULE_PARM_DESC(cpus, "The CPUs of wsx's own executors, as a list (the housekeeping CPUs)");

static int wsx_set_spares(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint_minmax(text, param, 1, WSX_MAX_SPARES);

	if (err)
		pr_err("wsx: a number of spares must be from 1 to %u\n", WSX_MAX_SPARES);
	return err;
}

static const struct kernel_param_ops wsx_spares_ops = {
	.set = wsx_set_spares,
	.get = param_get_uint,
};

static unsigned int max_spares = WSX_DEFAULT_SPARES;
module_param_cb(max_spares, &wsx_spares_ops, &max_spares, 0444);
MODULE_PARM_DESC(max_spares, "The most spare threads for each P of wsx's own executors (128)");

static unsigned int ring_spares = 32;
module_param_cb(ring_spares, &wsx_spares_ops, &ring_spares, 0644);
MODULE_PARM_DESC(ring_spares, "The most spare threads for each P of a new ring (32)");

/* An executor of wsx's own. Returns as wsx_executor_create(). */
struct wsx_executor *wsx_create_shared(const char *name, unsigned int flags, int nice)
{
	struct wsx_executor_attr attr = {
		.cpus		= cpumask_empty(&wsx_cpus) ? NULL : &wsx_cpus,
		.flags		= flags,
		.max_spares	= max_spares,
		.nice		= nice,
	};

	return wsx_executor_create(name, &attr);
}

unsigned int wsx_ring_spares(void)
{
	unsigned int spares;

	kernel_param_lock(THIS_MODULE);
	spares = ring_spares;
	kernel_param_unlock(THIS_MODULE);
	return spares;
}
