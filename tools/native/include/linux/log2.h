/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/types.h>

#define roundup_pow_of_two(n)	((n) > 1 ? 2U << (31 - __builtin_clz((n) - 1)) : 1)
#define ilog2(n)		(63 - __builtin_clzll(n))
