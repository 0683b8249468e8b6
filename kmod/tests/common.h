/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_TESTS_COMMON_H
#define _WSX_TESTS_COMMON_H

#include <kunit/test.h>

#include "sched/sched.h"

/* Generous: only a broken scheduler reaches it. */
#define DEADLINE (60 * HZ)

/* Whether @condition comes true before the deadline. */
#define eventually(condition) ({						\
	unsigned long end_ = jiffies + DEADLINE;				\
	bool true_;								\
										\
	while (!(true_ = (condition)) && time_before(jiffies, end_))		\
		usleep_range(1000, 2000);					\
	true_;									\
})

struct item {
	struct wsx_task task;
	atomic_t runs;
};

#define to_item(pointer) container_of(pointer, struct item, task)

/* Freed when the test ends, after any executor that was made later. */
void *make_array(struct kunit *test, size_t count, size_t size);
struct item *make_items(struct kunit *test, unsigned int count, void (*fn)(struct wsx_task *));
void count_run(struct wsx_task *task);
void expect_each_ran_once(struct kunit *test, const struct item *items, unsigned int count);

/* On the first @cpus CPUs; destroyed when the test ends. */
struct wsx_executor *make_executor(struct kunit *test, unsigned int cpus);
struct wsx_executor *make_executor_as(struct kunit *test, unsigned int cpus,
				      struct wsx_executor_attr attr);
void pin_to(unsigned int cpu);
/* The sum over all Ps. */
struct wsx_counters total_counters(struct wsx_executor *ex);

#endif
