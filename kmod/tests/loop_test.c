// SPDX-License-Identifier: GPL-2.0-only
/* Loops, sorting and pipelines. */

#include <linux/prandom.h>
#include <linux/sort.h>
#include <wsx/parallel.h>

#include "tests/common.h"

#define INDICES 5000

static struct wsx_executor *ex;
static struct rnd_state random;
static atomic_t visits[INDICES], faults;

static int loop_init(struct kunit *test)
{
	ex = make_executor(test, 2);
	prandom_seed_state(&random, 3);
	memset(visits, 0, sizeof(visits));
	atomic_set(&faults, 0);
	return 0;
}

static int visit(u64 from, u64 to, void *arg)
{
	const struct wsx_range *range = arg;

	if (from >= to || from < range->start || to > range->end)
		return -ERANGE;
	if (range->align && ((from != range->start && from % range->align) ||
			     (to != range->end && to % range->align)))
		return -EINVAL;
	for (; from < to; from++)
		atomic_inc(&visits[from - range->start]);
	return 0;
}

static void expect_each_index_once(struct kunit *test, struct wsx_range range)
{
	u64 count = range.end > range.start ? range.end - range.start : 0;
	unsigned int i, wrong = 0;

	KUNIT_ASSERT_EQ(test, wsx_parallel_for(ex, &range, visit, &range), 0);
	for (i = 0; i < INDICES; i++)
		wrong += atomic_xchg(&visits[i], 0) != (i < count);
	KUNIT_ASSERT_EQ_MSG(test, wrong, 0, "%llu to %llu, grain %llu, align %llu", range.start,
			    range.end, range.grain, range.align);
}

static void each_index_once_at_the_edges(struct kunit *test)
{
	static const struct wsx_range ranges[] = {
		{ 0, INDICES }, { 7, 7 }, { 9, 2 }, { 0, 1 }, { U64_MAX - 1, U64_MAX },
		{ U64_MAX - INDICES, U64_MAX }, { U64_MAX - INDICES, U64_MAX, 0, 1000 },
		{ U64_MAX - INDICES, U64_MAX, U64_MAX }, { 1, INDICES, 1, U64_MAX },
		{ S64_MAX - 100, S64_MAX + 100ULL, 3, 64 }, { U32_MAX - 100, U32_MAX + 100ULL },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ranges); i++)
		expect_each_index_once(test, ranges[i]);
}

static void each_index_once_in_random_ranges(struct kunit *test)
{
	struct wsx_range range;
	unsigned int i;

	for (i = 0; i < 100; i++) {
		range.start = prandom_u32_state(&random);
		range.end = range.start + prandom_u32_state(&random) % INDICES;
		range.grain = i % 2 ? prandom_u32_state(&random) % 300 : 0;
		range.align = i % 3 ? prandom_u32_state(&random) % 70 : 0;
		expect_each_index_once(test, range);
	}
}

/* The value is the span that it covers, so that a combination out of order shows. */
struct span {
	u64 from, to;
};

static void join_spans(void *value, const void *following, void *arg)
{
	const struct span *next = following;
	struct span *span = value;

	if (span->from == span->to)
		span->from = next->from;
	else if (span->to != next->from)
		atomic_inc(&faults);
	span->to = next->to;
}

static int add_span(u64 from, u64 to, void *value, void *sleepy)
{
	if (sleepy)
		usleep_range(50, 100);
	join_spans(value, &(struct span){ from, to }, NULL);
	return 0;
}

static const struct wsx_reducer spans = { sizeof(struct span), add_span, join_spans };

static void reduce_combines_in_order(struct kunit *test)
{
	struct wsx_reducer too_big = { WSX_REDUCE_MAX_SIZE + 1, add_span, join_spans };
	struct wsx_range range = { 5, 1000 };
	struct span span = {};

	KUNIT_EXPECT_EQ(test, wsx_parallel_reduce(ex, &range, &spans, &span, test), 0);
	KUNIT_EXPECT_EQ(test, span.from, 5);
	KUNIT_EXPECT_EQ(test, span.to, 1000);
	KUNIT_EXPECT_EQ(test, atomic_read(&faults), 0);
	KUNIT_EXPECT_GT(test, total_counters(ex).stolen_forks, 0);
	KUNIT_EXPECT_EQ(test, wsx_parallel_reduce(ex, &range, &too_big, &span, NULL), -E2BIG);
}

static void whole_integer_range_takes_few_calls(struct kunit *test)
{
	struct wsx_range range = { 0, U64_MAX, 1ULL << 52 };
	struct span span = {};

	KUNIT_EXPECT_EQ(test, wsx_parallel_reduce(ex, &range, &spans, &span, NULL), 0);
	KUNIT_EXPECT_EQ(test, span.to - span.from, U64_MAX);
	KUNIT_EXPECT_EQ(test, atomic_read(&faults), 0);
}

static int find_100(u64 from, u64 to, void *arg)
{
	usleep_range(100, 200);
	atomic_inc(&visits[0]);
	return from <= 100 && to > 100 ? 42 : 0;
}

static void loop_exits_early(struct kunit *test)
{
	struct wsx_range range = { .end = 1000000 };

	KUNIT_EXPECT_EQ(test, wsx_parallel_for(ex, &range, find_100, NULL), 42);
	KUNIT_EXPECT_LT(test, atomic_read(&visits[0]), 100000);
}

static int outer(u64 from, u64 to, void *all)
{
	return wsx_parallel_for(ex, &(struct wsx_range){ 100 * from, 100 * to }, visit, all);
}

static void loops_nest(struct kunit *test)
{
	struct wsx_range all = { .end = INDICES }, rows = { .end = INDICES / 100 };
	unsigned int i;

	KUNIT_EXPECT_EQ(test, wsx_parallel_for(ex, &rows, outer, &all), 0);
	for (i = 0; i < INDICES; i++)
		KUNIT_ASSERT_EQ(test, atomic_read(&visits[i]), 1);
}

static int compare_bytes(const void *a, const void *b, const void *size)
{
	return memcmp(a, b, (size_t)size);
}

static void sort_matches_the_kernels(struct kunit *test)
{
	static const size_t sizes[] = { 1, 4, 7, 16 }, counts[] = { 0, 1, 17, 3000 };
	u8 *ours = kunit_kmalloc(test, 16 * 3000, GFP_KERNEL);
	u8 *theirs = kunit_kmalloc(test, 16 * 3000, GFP_KERNEL);
	size_t size, num;
	unsigned int i;

	KUNIT_ASSERT_TRUE(test, ours && theirs);
	for (i = 0; i < 16; i++) {
		size = sizes[i % 4];
		num = counts[i / 4];
		prandom_bytes_state(&random, ours, size * num);
		memcpy(theirs, ours, size * num);
		sort_r(theirs, num, size, compare_bytes, NULL, (void *)size);
		wsx_parallel_sort(ex, ours, num, size, compare_bytes, (void *)size);
		KUNIT_ASSERT_MEMEQ(test, ours, theirs, size * num);
		/* And again, now that it is sorted. */
		wsx_parallel_sort(ex, ours, num, size, compare_bytes, (void *)size);
		KUNIT_ASSERT_MEMEQ(test, ours, theirs, size * num);
	}
}

static int always(const void *a, const void *b, const void *verdict)
{
	atomic_inc(&visits[0]);
	return (long)verdict;
}

/* A constant answer gives the worst pivots there are; KASAN watches the bounds. */
static void sort_survives_a_comparison_that_lies(struct kunit *test)
{
	u32 *array = kunit_kcalloc(test, 2048, sizeof(*array), GFP_KERNEL);
	long verdict;

	KUNIT_ASSERT_NOT_NULL(test, array);
	for (verdict = -1; verdict <= 1; verdict++) {
		wsx_parallel_sort(ex, array, 2048, sizeof(*array), always, (void *)verdict);
		KUNIT_EXPECT_LT(test, atomic_xchg(&visits[0], 0), 5 * 2048 * 11);
	}
}

#define SLOTS 4

struct flow {
	unsigned int begun, finished, fail_at, item[SLOTS], square[SLOTS];
	int fail_in;
	atomic_t working, overlaps;
};

enum { IN_BEGIN = -EIO, IN_WORK = -EBADMSG, IN_FINISH = -ENOSPC };

static int begin(unsigned int slot, void *arg)
{
	struct flow *flow = arg;

	if (flow->begun - flow->finished >= SLOTS)
		return -EOVERFLOW;
	if (flow->begun == flow->fail_at && flow->fail_in == IN_BEGIN)
		return IN_BEGIN;
	flow->item[slot] = flow->begun++;
	return flow->item[slot] < 100;
}

static int work(unsigned int slot, void *arg)
{
	struct flow *flow = arg;
	unsigned int item = flow->item[slot];

	if (atomic_inc_return(&flow->working) > 1)
		atomic_inc(&flow->overlaps);
	usleep_range(item * 7919 % 2000, 2001);
	flow->square[slot] = item * item;
	atomic_dec(&flow->working);
	return item == flow->fail_at && flow->fail_in == IN_WORK ? IN_WORK : 0;
}

static int finish(unsigned int slot, void *arg)
{
	struct flow *flow = arg;

	if (flow->square[slot] != flow->finished * flow->finished)
		return -EILSEQ;
	if (flow->finished == flow->fail_at && flow->fail_in == IN_FINISH)
		return IN_FINISH;
	flow->finished++;
	return 0;
}

static void pipeline_finishes_in_order_up_to_the_first_error(struct kunit *test)
{
	static const int failures[] = { 0, IN_BEGIN, IN_WORK, IN_FINISH };
	struct wsx_pipeline pipeline = { SLOTS, begin, work, finish };
	struct flow flow;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(failures); i++) {
		flow = (struct flow){ .fail_at = 30, .fail_in = failures[i] };
		KUNIT_EXPECT_EQ(test, wsx_pipeline_run(ex, &pipeline, &flow), failures[i]);
		KUNIT_EXPECT_EQ(test, flow.finished, i ? 30 : 100);
		KUNIT_EXPECT_EQ(test, atomic_read(&flow.working), 0);
		KUNIT_EXPECT_GT(test, atomic_read(&flow.overlaps), 0);
	}
	pipeline.slots = 0;
	KUNIT_EXPECT_EQ(test, wsx_pipeline_run(ex, &pipeline, &flow), -EINVAL);
	pipeline.slots = WSX_PIPELINE_MAX_SLOTS + 1;
	KUNIT_EXPECT_EQ(test, wsx_pipeline_run(ex, &pipeline, &flow), -E2BIG);
}

static struct kunit_case loop_cases[] = {
	KUNIT_CASE(each_index_once_at_the_edges),
	KUNIT_CASE_SLOW(each_index_once_in_random_ranges),
	KUNIT_CASE(reduce_combines_in_order),
	KUNIT_CASE(whole_integer_range_takes_few_calls),
	KUNIT_CASE(loop_exits_early),
	KUNIT_CASE(loops_nest),
	KUNIT_CASE_SLOW(sort_matches_the_kernels),
	KUNIT_CASE(sort_survives_a_comparison_that_lies),
	KUNIT_CASE(pipeline_finishes_in_order_up_to_the_first_error),
	{}
};

static struct kunit_suite loop_suite = {
	.name = "wsx_loop",
	.init = loop_init,
	.test_cases = loop_cases,
};

kunit_test_suite(loop_suite);
