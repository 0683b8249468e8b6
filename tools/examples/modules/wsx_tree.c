// SPDX-License-Identifier: GPL-2.0-only
/* Continuations: grows a binary tree, and counts its nodes on the way back. */

#include <linux/module.h>
#include <linux/slab.h>
#include <wsx/parallel.h>

struct subtree {
	struct wsx_job job;
	struct subtree *children;
	unsigned int height, size;
};

static int add_up(struct wsx_job *job)
{
	struct subtree *tree = container_of(job, struct subtree, job);

	tree->size += tree->children[0].size + tree->children[1].size;
	kfree(tree->children);
	return 0;
}

static int visit(struct wsx_job *job)
{
	struct subtree *tree = container_of(job, struct subtree, job);
	int i;

	tree->size = 1;
	if (!tree->height)
		return 0;
	tree->children = kcalloc(2, sizeof(*tree), GFP_KERNEL);
	if (!tree->children)
		return -ENOMEM;
	for (i = 0; i < 2; i++) {
		tree->children[i].height = tree->height - 1;
		wsx_job_spawn(job, &tree->children[i].job, visit);
	}
	wsx_job_then(job, add_up);
	return 0;
}

static int __init tree_init(void)
{
	struct subtree root = { .height = 9 };
	int err = wsx_call(wsx_system, &root.job, visit);

	if (!err)
		pr_info("the tree has %u nodes\n", root.size);
	return err;
}
module_init(tree_init);

static void __exit tree_exit(void)
{
}
module_exit(tree_exit);

MODULE_DESCRIPTION("wsx example: continuations");
MODULE_LICENSE("GPL");
