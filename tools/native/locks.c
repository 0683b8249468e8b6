// SPDX-License-Identifier: GPL-2.0-only
/* tools/workloads/locks.c under ThreadSanitizer, and the order of victims. */

#include <kselftest_harness.h>

#include "native.h"
#include "sched/search.h"
#include "tools/workloads/locks.h"

#define TIMEOUT_S	300
#define VICTIMS		16

FIXTURE(locks) {
	struct wsx_executor *ex;
};

FIXTURE_VARIANT(locks) {
	unsigned int workers;
};

FIXTURE_VARIANT_ADD(locks, 2_workers) { 2 };
FIXTURE_VARIANT_ADD(locks, 16_workers) { 16 };

FIXTURE_SETUP(locks)
{
	self->ex = wsx_native_create(variant->workers, 0);
}

FIXTURE_TEARDOWN(locks)
{
	wsx_executor_destroy(self->ex);
}

TEST_F_TIMEOUT(locks, exclusion_and_order, TIMEOUT_S)
{
	for (int i = 0; i < NR_LOCK_CHECKS; i++) {
		EXPECT_EQ(0, run_lock_check(&lock_checks[i], self->ex, 400))
			TH_LOG("%s", lock_checks[i].name);
	}
}

/* The Ps that P 0 robs of their one task each, as a digit apiece. */
static u64 victim_order(u32 seed)
{
	struct wsx_executor *ex = wsx_executor_alloc(0);
	struct wsx_task tasks[VICTIMS];
	u64 order = 0;

	ex->seed = seed;
	for (int cpu = 0; cpu < VICTIMS; cpu++) {
		wsx_p_attach(wsx_p_alloc(ex, cpu));
		if (cpu)
			wsx_queue_push(&ex->ps[cpu]->queue, &tasks[cpu]);
	}
	for (int i = 1; i < VICTIMS; i++)
		order = order * VICTIMS + (wsx_search(ex->ps[0]) - tasks);
	wsx_executor_silence(ex);
	wsx_executor_free(ex);
	return order;
}

TEST(seed_fixes_the_victim_order)
{
	EXPECT_EQ(victim_order(7), victim_order(7));
	EXPECT_NE(victim_order(7), victim_order(8));
}

TEST_HARNESS_MAIN
