// SPDX-License-Identifier: GPL-2.0-only
/* What needs native speed: no guest, and no ThreadSanitizer. */

#include <kselftest_harness.h>

#include "host/host.h"
#include "native.h"
#include "tools/workloads/workloads.h"

FIXTURE(answers) {
	struct wsx_executor *ex;
};

FIXTURE_SETUP(answers)
{
	self->ex = wsx_native_create(2, 0);
}

FIXTURE_TEARDOWN(answers)
{
	wsx_executor_destroy(self->ex);
}

TEST_F_TIMEOUT(answers, t3l_with_live_jobs_that_grow_with_depth, 300)
{
	struct uts_search search = { .tree = UTS_T3L, .count_live = true };

	EXPECT_EQ(111345631, run_uts(self->ex, &search));
	EXPECT_EQ(17844, search.depth);
	TH_LOG("at most %d live jobs", atomic_read(&search.peak_live));
	/* A family of five for each level, on each of three threads. */
	EXPECT_LE(atomic_read(&search.peak_live), 2000 + 3 * 5 * 17844);
}

TEST_F_TIMEOUT(answers, fourteen_queens, 300)
{
	EXPECT_EQ(365596, run_queens(self->ex, 14));
}

static int count_visitors(u64 from, u64 to, void *elsewhere)
{
	if (wsx_native_worker)
		atomic_inc((atomic_t *)elsewhere);
	return 0;
}

/* Only a loop that is preempted midway lasts long enough to be robbed. */
TEST_F(answers, small_loops_stay_on_their_thread)
{
	struct wsx_range range = { .end = 16 };
	atomic_t elsewhere = {};

	wsx_executor_drain(self->ex);
	for (int i = 0; i < 100000; i++)
		ASSERT_EQ(0, wsx_parallel_for(self->ex, &range, count_visitors, &elsewhere));
	EXPECT_LT(atomic_read(&elsewhere), 10000);
}

TEST_HARNESS_MAIN
