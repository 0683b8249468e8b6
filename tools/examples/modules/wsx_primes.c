// SPDX-License-Identifier: GPL-2.0-only
/* A parallel loop: counts the primes below a limit. */

#include <linux/module.h>
#include <wsx/parallel.h>

static unsigned int limit = 100000;
module_param(limit, uint, 0444);

static bool is_prime(u32 n)
{
	u32 divisor;

	for (divisor = 2; divisor <= n / divisor; divisor++) {
		if (n % divisor == 0)
			return false;
	}
	return n > 1;
}

static int count_primes(u64 from, u64 to, void *count, void *arg)
{
	for (; from < to; from++)
		*(u32 *)count += is_prime(from);
	return 0;
}

static void add(void *count, const void *more, void *arg)
{
	*(u32 *)count += *(const u32 *)more;
}

static int __init primes_init(void)
{
	static const struct wsx_reducer sum = { sizeof(u32), count_primes, add };
	struct wsx_range range = { .end = limit };
	u32 count = 0;
	int err = wsx_parallel_reduce(wsx_system, &range, &sum, &count, NULL);

	if (!err)
		pr_info("%u primes below %u\n", count, limit);
	return err;
}
module_init(primes_init);

/* A loop returns after its last call has, so there is nothing to wait for. */
static void __exit primes_exit(void)
{
}
module_exit(primes_exit);

MODULE_DESCRIPTION("wsx example: a parallel loop");
MODULE_LICENSE("GPL");
