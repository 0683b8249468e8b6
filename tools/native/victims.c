// SPDX-License-Identifier: GPL-2.0-only
/* Whom a P robs, on executors with many Ps and no threads. */

#include <kselftest_harness.h>

#include "native.h"
#include "sched/search.h"

#define VICTIMS 16

static struct wsx_executor *make_ps(unsigned int count, u32 seed)
{
	struct wsx_executor *ex = wsx_executor_alloc(0);

	ex->seed = seed;
	for (unsigned int cpu = 0; cpu < count; cpu++)
		wsx_p_attach(wsx_p_alloc(ex, cpu));
	return ex;
}

static void free_ps(struct wsx_executor *ex)
{
	wsx_executor_silence(ex);
	wsx_executor_free(ex);
}

/* The Ps that P 0 robs of their one task each, as a digit apiece. */
static u64 victim_order(u32 seed)
{
	struct wsx_executor *ex = make_ps(VICTIMS, seed);
	struct wsx_task tasks[VICTIMS];
	u64 order = 0;

	for (int cpu = 1; cpu < VICTIMS; cpu++)
		wsx_queue_push(&ex->ps[cpu]->queue, &tasks[cpu]);
	for (int i = 1; i < VICTIMS; i++)
		order = order * VICTIMS + (wsx_search(ex->ps[0]) - tasks);
	free_ps(ex);
	return order;
}

TEST(seed_fixes_the_victim_order)
{
	EXPECT_EQ(victim_order(7), victim_order(7));
	EXPECT_NE(victim_order(7), victim_order(8));
}

static unsigned int count_stocked(struct wsx_executor *ex)
{
	unsigned int i, count = 0;

	wsx_for_each_stocked(i, ex, ex->nr_ps)
		count++;
	return count;
}

TEST(search_visits_few_ps_and_misses_none)
{
	struct wsx_executor *ex = make_ps(nr_cpu_ids, 1);
	struct wsx_task tasks[2];

	for (wsx_native_cpu = 0; wsx_native_cpu < nr_cpu_ids; wsx_native_cpu++) {
		struct wsx_p *first = ex->ps[(wsx_native_cpu + 100) % nr_cpu_ids];
		struct wsx_p *second = ex->ps[(wsx_native_cpu + 200) % nr_cpu_ids];

		ASSERT_EQ(NULL, wsx_search(first));
		ASSERT_LE(count_stocked(ex), WSX_FIXED_PS + WSX_SPARE_STOCKED);
		wsx_spawn(ex, &tasks[0]);
		wsx_spawn(ex, &tasks[1]);
		ASSERT_TRUE(wsx_has_work(ex, false));
		/* The first thief takes both, and the second finds one in its queue. */
		ASSERT_EQ(&tasks[0], wsx_search(first));
		ASSERT_EQ(&tasks[1], wsx_search(second));
	}
	free_ps(ex);
}

TEST_HARNESS_MAIN
