// SPDX-License-Identifier: GPL-2.0-only
/* sort.*: random words, against sort_r(). */

#include <linux/prandom.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>
#include <wsx/parallel.h>

#include "bench.h"

#define SMALL_ARRAY 100

static int by_value(const void *a, const void *b, const void *unused)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

s64 bench_sort(const char *row, enum bench_contestant who, unsigned int count)
{
	unsigned int i, len = strcmp(row, "sort.small") ? count : SMALL_ARRAY, wrong = 0;
	u64 *words, took, began, sum = 0;
	struct rnd_state random;

	if (count % len)
		return -EINVAL;
	words = vmalloc_array(count, sizeof(*words));
	if (!words)
		return -ENOMEM;
	prandom_seed_state(&random, 1);
	for (i = 0; i < count; i++) {
		words[i] = prandom_u32_state(&random);
		sum += words[i];
	}
	bench_start();
	for (i = 0; i < count; i += len) {
		began = bench_begin_call();
		if (who == BENCH_WSX)
			wsx_parallel_sort(wsx_system, words + i, len, sizeof(u64), by_value, NULL);
		else
			sort_r(words + i, len, sizeof(*words), by_value, NULL, NULL);
		bench_end_call(began);
	}
	took = bench_stop();
	for (i = 0; i < count; i++) {
		wrong += i % len && words[i - 1] > words[i];
		sum -= words[i];
	}
	vfree(words);
	return wrong || sum ? -EBADE : took;
}
