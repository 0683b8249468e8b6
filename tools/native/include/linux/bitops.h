/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_BITOPS_H
#define WSX_NATIVE_BITOPS_H

#include <linux/atomic.h>

#define BITS_PER_LONG		(8 * sizeof(long))
#define BITS_TO_LONGS(n)	(((n) + BITS_PER_LONG - 1) / BITS_PER_LONG)
#define BIT_MASK(n)		BIT((n) % BITS_PER_LONG)

#define hweight_long		__builtin_popcountl
#define __ffs			__builtin_ctzl
#define test_bit(n, map)	(READ_ONCE((map)[(n) / BITS_PER_LONG]) & BIT_MASK(n))
#define set_bit(n, map)		\
	__atomic_fetch_or(noted(change, &(map)[(n) / BITS_PER_LONG]), BIT_MASK(n), __ATOMIC_RELAXED)
#define clear_bit(n, map)	\
	__atomic_fetch_and(noted(change, &(map)[(n) / BITS_PER_LONG]), ~BIT_MASK(n), __ATOMIC_RELAXED)

static inline unsigned long find_next_bit(const unsigned long *map, unsigned long size,
					  unsigned long n)
{
	for (; n < size; n = (n | (BITS_PER_LONG - 1)) + 1) {
		unsigned long word = READ_ONCE(map[n / BITS_PER_LONG]) >> n % BITS_PER_LONG;

		if (word)
			return n + __builtin_ctzl(word);
	}
	return size;
}

#define for_each_set_bit(n, map, size) \
	for ((n) = 0; (n) = find_next_bit(map, size, n), (n) < (size); (n)++)

#endif
