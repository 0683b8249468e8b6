// SPDX-License-Identifier: GPL-2.0-only
/* Quicksort whose halves are forks, with the kernel's heapsort for small and unlucky parts. */

#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/sort.h>
#include <linux/unaligned.h>

#include "lib/job.h"

#define WSX_SORT_LEAF	16

struct wsx_sort {
	size_t size;
	cmp_r_func_t cmp;
	const void *priv;
};

struct wsx_sort_part {
	struct wsx_job job;
	const struct wsx_sort *sort;
	char *base;
	size_t num;
	unsigned int cuts_left;
};

static void wsx_exchange(char *a, char *b, size_t size)
{
	u32 word;

	for (; size >= sizeof(word); size -= sizeof(word), a += sizeof(word), b += sizeof(word)) {
		word = get_unaligned((u32 *)a);
		put_unaligned(get_unaligned((u32 *)b), (u32 *)a);
		put_unaligned(word, (u32 *)b);
	}
	while (size--)
		swap(a[size], b[size]);
}

static bool wsx_before(const struct wsx_sort *sort, const char *a, const char *b)
{
	if (need_resched())
		cond_resched();
	return sort->cmp(a, b, sort->priv) < 0;
}

static char *wsx_median(const struct wsx_sort *sort, char *a, char *b, char *c)
{
	if (wsx_before(sort, b, a))
		swap(a, b);
	if (!wsx_before(sort, c, b))
		return b;
	return wsx_before(sort, c, a) ? a : c;
}

/* Returns the pivot's final index. Stays in bounds even if @cmp contradicts itself. */
static size_t wsx_partition(const struct wsx_sort *sort, char *base, size_t num)
{
	size_t size = sort->size, quarter = num / 4 * size, low = 1, high = num - 1;

	wsx_exchange(base, wsx_median(sort, base + quarter, base + 2 * quarter, base + 3 * quarter),
		     size);
	for (;; low++, high--) {
		while (low <= high && wsx_before(sort, base + low * size, base))
			low++;
		while (low <= high && wsx_before(sort, base, base + high * size))
			high--;
		if (low >= high)
			break;
		wsx_exchange(base + low * size, base + high * size, size);
	}
	wsx_exchange(base, base + high * size, size);
	return high;
}

/* sort_r() never reschedules. */
static int wsx_compare_politely(const void *a, const void *b, const void *data)
{
	const struct wsx_sort *sort = data;

	if (need_resched())
		cond_resched();
	return sort->cmp(a, b, sort->priv);
}

static void wsx_heapsort(const struct wsx_sort_part *part)
{
	const struct wsx_sort *sort = part->sort;

	if (part->num <= WSX_SORT_LEAF)
		sort_r(part->base, part->num, sort->size, sort->cmp, NULL, sort->priv);
	else
		sort_r(part->base, part->num, sort->size, wsx_compare_politely, NULL, sort);
}

static int wsx_sort_job(struct wsx_job *job);

/* Recurses only into the smaller side, and so at most log2(num) deep. */
static void wsx_quicksort(struct wsx_job *job, struct wsx_sort_part *part)
{
	struct wsx_sort_part small, large;
	size_t pivot;

	while (part->num > WSX_SORT_LEAF && part->cuts_left--) {
		pivot = wsx_partition(part->sort, part->base, part->num);
		small = (struct wsx_sort_part){ .sort = part->sort, .base = part->base,
						.num = pivot, .cuts_left = part->cuts_left };
		large = small;
		large.base += (pivot + 1) * part->sort->size;
		large.num = part->num - pivot - 1;
		if (large.num < small.num) {
			swap(small.base, large.base);
			swap(small.num, large.num);
		}
		if (wsx_fork(job, &large.job, wsx_sort_job))
			break;
		wsx_quicksort(job, &small);
		if (!wsx_unfork(job, &large.job)) {
			wsx_join(job, &large.job);
			return;
		}
		part->base = large.base;
		part->num = large.num;
	}
	wsx_heapsort(part);
}

static int wsx_sort_job(struct wsx_job *job)
{
	wsx_quicksort(job, container_of(job, struct wsx_sort_part, job));
	return 0;
}

/**
 * wsx_parallel_sort - sort an array in place, on this CPU and on idle ones
 * @ex: whose workers may help
 * @base: the array
 * @num: how many elements it has
 * @size: the size of each
 * @cmp: as for sort_r(); called on several CPUs at once
 * @priv: for @cmp
 *
 * Not stable. Takes O(n log n) comparisons at worst, and allocates nothing.
 *
 * Context: Process context; sleeps.
 */
void wsx_parallel_sort(struct wsx_executor *ex, void *base, size_t num, size_t size,
		       cmp_r_func_t cmp, const void *priv)
{
	struct wsx_sort sort = { .size = size, .cmp = cmp, .priv = priv };
	struct wsx_sort_part all = { .sort = &sort, .base = base, .num = num };

	might_sleep();
	if (num < 2 || !size)
		return;
	all.cuts_left = 2 * ilog2(num);
	if (wsx_call(ex, &all.job, wsx_sort_job))
		wsx_heapsort(&all);
}
EXPORT_SYMBOL_GPL(wsx_parallel_sort);
