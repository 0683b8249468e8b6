// SPDX-License-Identifier: GPL-2.0-only
/* Loads only if the fork-join workloads give their published answers. */

#include <linux/module.h>

#include "tools/workloads/workloads.h"

static bool expect(const char *name, s64 got, s64 published)
{
	pr_info("wsx answers: %s is %lld\n", name, got);
	return got == published;
}

/* A thread holds at most a family for each level that it is below the root. */
static bool expect_tree(const char *name, enum uts_tree tree, s64 nodes, unsigned int depth,
			unsigned int family)
{
	struct uts_search search = { .tree = tree, .count_live = true };
	bool right = expect(name, run_uts(wsx_system, &search), nodes);
	int peak = atomic_read(&search.peak_live);

	pr_info("wsx answers: %s has depth %u, and had at most %d live jobs\n", name, search.depth,
		peak);
	return right && search.depth == depth &&
	       peak <= 2000 + (num_online_cpus() + 2) * depth * family;
}

static int __init answers_init(void)
{
	bool right = expect("fib(35)", run_fib(wsx_system, 35), 9227465) &&
		     expect("skynet", run_skynet(wsx_system, 1000000), 499999500000) &&
		     expect("10 queens", run_queens(wsx_system, 10), 724) &&
		     expect("12 queens", run_queens(wsx_system, 12), 14200) &&
		     expect_tree("T1", UTS_T1, 4130071, 10, 100) &&
		     expect_tree("T3", UTS_T3, 4112897, 1572, 8);

	return right ? 0 : -EBADE;
}
module_init(answers_init);

static void __exit answers_exit(void)
{
	wsx_synchronize(wsx_system);
}
module_exit(answers_exit);

MODULE_DESCRIPTION("wsx test client that checks published answers");
MODULE_LICENSE("GPL");
