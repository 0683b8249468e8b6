// SPDX-License-Identifier: GPL-2.0-only
/* Fork and join: a Fibonacci number, the slow way. */

#include <linux/module.h>
#include <wsx/parallel.h>

struct fib {
	struct wsx_job job;
	unsigned int n;
	u64 value;
};

static int fib(struct wsx_job *job)
{
	struct fib *self = container_of(job, struct fib, job);
	struct fib a = { .n = self->n - 1 }, b = { .n = self->n - 2 };
	int err;

	self->value = self->n;
	if (self->n < 2)
		return 0;
	err = wsx_fork(job, &a.job, fib);
	if (err)
		return err;
	err = wsx_fork(job, &b.job, fib) ?: wsx_join(job, &b.job);
	/* Every fork is joined, whatever has failed. */
	err = wsx_join(job, &a.job) ?: err;
	self->value = a.value + b.value;
	return err;
}

static int __init fib_init(void)
{
	struct fib root = { .n = 20 };
	int err = wsx_call(wsx_system, &root.job, fib);

	if (!err)
		pr_info("fib(%u) is %llu\n", root.n, root.value);
	return err;
}
module_init(fib_init);

static void __exit fib_exit(void)
{
}
module_exit(fib_exit);

MODULE_DESCRIPTION("wsx example: fork and join");
MODULE_LICENSE("GPL");
