// SPDX-License-Identifier: GPL-2.0-only
/* A loop fills a table, and a group of jobs checks it. */

#include <linux/module.h>
#include <wsx/parallel.h>

#define NR_PARTS	4
#define PART_LEN	1024

static u32 squares[NR_PARTS * PART_LEN];

static int square(u64 from, u64 to, void *arg)
{
	u32 *table = arg;

	for (; from < to; from++)
		table[from] = from * from;
	return 0;
}

static int fill(void)
{
	struct wsx_range range = { .end = ARRAY_SIZE(squares) };

	return wsx_parallel_for(wsx_system, &range, square, squares);
}

struct part {
	struct wsx_job job;
	u32 start;
};

static int check_part(struct wsx_job *job)
{
	struct part *part = container_of(job, struct part, job);
	u32 i;

	for (i = part->start; i < part->start + PART_LEN; i++) {
		if (squares[i] != i * i)
			return -EILSEQ;
	}
	return 0;
}

static int check(void)
{
	struct part parts[NR_PARTS];
	struct wsx_group group;
	unsigned int i;

	wsx_group_init(&group, wsx_system);
	for (i = 0; i < NR_PARTS; i++) {
		parts[i].start = i * PART_LEN;
		wsx_group_spawn(&group, &parts[i].job, check_part);
	}
	return wsx_group_wait(&group);
}

static int __init squares_init(void)
{
	int err = fill() ?: check();

	if (!err)
		pr_info("%zu squares are right\n", ARRAY_SIZE(squares));
	return err;
}
module_init(squares_init);

static void __exit squares_exit(void)
{
}
module_exit(squares_exit);

MODULE_DESCRIPTION("wsx example: a loop and a group");
MODULE_LICENSE("GPL");
