// SPDX-License-Identifier: GPL-2.0-only
/* tools/workloads/locks.c under ThreadSanitizer. */

#include <kselftest_harness.h>

#include "native.h"
#include "tools/workloads/locks.h"

#define TIMEOUT_S	300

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

TEST_HARNESS_MAIN
