// SPDX-License-Identifier: GPL-2.0-only

#include <linux/vmalloc.h>

#include "compat.h"
#include "tests/common.h"

KUNIT_DEFINE_ACTION_WRAPPER(free_array, vfree, void *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_executor, wsx_executor_destroy, struct wsx_executor *);

void *make_array(struct kunit *test, size_t count, size_t size)
{
	void *array = vcalloc(count, size);

	KUNIT_ASSERT_NOT_NULL(test, array);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_array, array), 0);
	return array;
}

struct item *make_items(struct kunit *test, unsigned int count, void (*fn)(struct wsx_task *))
{
	struct item *items = make_array(test, count, sizeof(*items));

	while (count--)
		wsx_task_init(&items[count].task, fn);
	return items;
}

void count_run(struct wsx_task *task)
{
	atomic_inc(&to_item(task)->runs);
}

void expect_each_ran_once(struct kunit *test, const struct item *items, unsigned int count)
{
	unsigned int wrong = 0;

	while (count--)
		wrong += atomic_read(&items[count].runs) != 1;
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

struct wsx_executor *make_executor(struct kunit *test, unsigned int cpus)
{
	return make_executor_as(test, cpus, (struct wsx_executor_attr){});
}

struct wsx_executor *make_executor_as(struct kunit *test, unsigned int cpus,
				      struct wsx_executor_attr attr)
{
	struct cpumask *mask = kunit_kzalloc(test, cpumask_size(), GFP_KERNEL);
	struct wsx_executor *ex;

	if (cpus > num_online_cpus())
		kunit_skip(test, "needs %u CPUs", cpus);
	KUNIT_ASSERT_NOT_NULL(test, mask);
	bitmap_set(cpumask_bits(mask), 0, cpus);
	attr.cpus = mask;
	ex = wsx_executor_create("wsx_test", &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ex);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_executor, ex), 0);
	wsx_executor_drain(ex);
	return ex;
}

/* Each test has a thread of its own, so this needs no undoing. */
void pin_to(unsigned int cpu)
{
	WARN_ON(set_cpus_allowed_ptr(current, cpumask_of(cpu)));
}

struct wsx_counters total_counters(struct wsx_executor *ex)
{
	struct wsx_counters total = {}, one;
	unsigned int i, field;

	for (i = 0; !wsx_executor_counters(ex, i, &one); i++) {
		for (field = 0; field < sizeof(one) / sizeof(u64); field++)
			((u64 *)&total)[field] += ((u64 *)&one)[field];
	}
	return total;
}

WSX_IMPORT_KUNIT_SYMBOLS();
MODULE_DESCRIPTION("wsx KUnit tests");
MODULE_LICENSE("GPL");
