// SPDX-License-Identifier: GPL-2.0-only

#include <linux/minmax.h>
#include <linux/slab.h>

#include "workloads.h"

/* A job with an argument and an answer. */
struct call {
	struct wsx_job job;
	s64 value;
	u32 size, columns, left, right;
};

static s64 answer(struct wsx_executor *ex, struct call call, wsx_job_fn *fn)
{
	int err = wsx_call(ex, &call.job, fn);

	return err ?: call.value;
}

static __always_inline int reply(struct wsx_job *job, s64 value)
{
	container_of(job, struct call, job)->value = value;
	return min_t(s64, value, 0);
}

static int fib_job(struct wsx_job *job);

static s64 fib_branch(struct wsx_job *job, s64 n);

static __always_inline s64 fib(struct wsx_job *job, s64 n)
{
	return n < 2 ? n : fib_branch(job, n);
}

static s64 fib_branch(struct wsx_job *job, s64 n)
{
	struct call other __uninitialized;
	s64 own;

	other.value = n - 2;
	if (wsx_fork(job, &other.job, fib_job))
		return -EOVERFLOW;
	own = fib(job, n - 1);
	if (wsx_unfork(job, &other.job))
		other.value = fib(job, n - 2);
	else
		other.value = wsx_join(job, &other.job) ?: other.value;
	return (own | other.value) < 0 ? -EOVERFLOW : own + other.value;
}

static int fib_job(struct wsx_job *job)
{
	return reply(job, fib(job, container_of(job, struct call, job)->value));
}

s64 run_fib(struct wsx_executor *ex, unsigned int n)
{
	return answer(ex, (struct call){ .value = n }, fib_job);
}

/* Joins @count forks, and sums their answers. */
static __always_inline s64 join_all(struct wsx_job *job, struct call *calls, unsigned int count,
				    int err, wsx_job_fn *fn)
{
	s64 sum = 0;

	while (count--) {
		err = wsx_join_as(job, &calls[count].job, fn) ?: err;
		sum += calls[count].value;
	}
	return err ?: sum;
}

static int skynet_job(struct wsx_job *job);

static noinline s64 skynet_branch(struct call *self)
{
	struct call calls[10] __uninitialized;
	unsigned int i;

	for (i = 0; i < 10; i++) {
		calls[i].size = self->size / 10;
		calls[i].value = self->value + i * calls[i].size;
		if (wsx_fork(&self->job, &calls[i].job, skynet_job))
			break;
	}
	return join_all(&self->job, calls, i, i < 10 ? -EOVERFLOW : 0, skynet_job);
}

static int skynet_job(struct wsx_job *job)
{
	struct call *self = container_of(job, struct call, job);

	return self->size == 1 ? 0 : reply(job, skynet_branch(self));
}

s64 run_skynet(struct wsx_executor *ex, unsigned int leaves)
{
	return answer(ex, (struct call){ .size = leaves }, skynet_job);
}

static int queens_job(struct wsx_job *job)
{
	struct call *self = container_of(job, struct call, job), *calls;
	u32 all = (1U << self->size) - 1, bit;
	u32 safe = all & ~(self->columns | self->left | self->right);
	unsigned int count = 0;
	int err;

	if (!safe)
		return reply(job, self->columns == all);
	calls = kvmalloc_array(self->size, sizeof(*calls), GFP_KERNEL);
	if (!calls)
		return -ENOMEM;
	for (; safe; safe -= bit, count++) {
		bit = safe & -safe;
		calls[count].value = 0;
		calls[count].size = self->size;
		calls[count].columns = self->columns | bit;
		calls[count].left = (self->left | bit) << 1;
		calls[count].right = (self->right | bit) >> 1;
		if (wsx_fork(job, &calls[count].job, queens_job))
			break;
	}
	err = reply(job, join_all(job, calls, count, safe ? -EOVERFLOW : 0, queens_job));
	kvfree(calls);
	return err;
}

s64 run_queens(struct wsx_executor *ex, unsigned int n)
{
	return answer(ex, (struct call){ .size = n }, queens_job);
}

struct visit {
	struct wsx_job job;
	struct uts_search *search;
	struct visit *parent, *children;
	struct uts_node node;
	unsigned int index, nr_children, deepest;
	s64 nodes;
};

static void count_live(struct uts_search *search, int change)
{
	int live = atomic_add_return(change, &search->live);
	int peak = atomic_read(&search->peak_live);

	while (live > peak && !atomic_try_cmpxchg(&search->peak_live, &peak, live))
		;
}

static int sum_children(struct wsx_job *job)
{
	struct visit *self = container_of(job, struct visit, job);
	unsigned int i;

	for (i = 0; i < self->nr_children; i++) {
		self->nodes += self->children[i].nodes;
		self->deepest = max(self->deepest, self->children[i].deepest);
	}
	kvfree(self->children);
	if (self->search->count_live)
		count_live(self->search, -(int)self->nr_children);
	return 0;
}

static int visit_job(struct wsx_job *job)
{
	struct visit *self = container_of(job, struct visit, job), *parent = self->parent, *child;
	struct uts_search *search = self->search;
	unsigned int count;

	if (parent)
		count = uts_child(search->tree, &parent->node, self->index, &self->node);
	else
		count = uts_root(search->tree, &self->node);
	self->deepest = self->node.depth;
	if (!count)
		return 0;

	self->nr_children = count;
	self->children = kvmalloc_array(count, sizeof(*child), GFP_KERNEL);
	if (!self->children)
		return -ENOMEM;
	if (search->count_live)
		count_live(search, count);
	for (child = self->children; count--; child++) {
		child->search = search;
		child->parent = self;
		child->index = count;
		child->nodes = 1;
		child->deepest = 0;
		wsx_job_spawn(job, &child->job, visit_job);
	}
	wsx_job_then(job, sum_children);
	return 0;
}

s64 run_uts(struct wsx_executor *ex, struct uts_search *search)
{
	struct visit root = { .search = search, .nodes = 1 };
	int err = wsx_call(ex, &root.job, visit_job);

	search->depth = root.deepest;
	return err ?: root.nodes;
}

/* Some of a node's children. */
struct brood {
	struct wsx_job job;
	const struct uts_node *parent;
	enum uts_tree tree;
	unsigned int from, to;
	s64 nodes;
};

static int brood_job(struct wsx_job *job);
static s64 count_brood(struct wsx_job *job, enum uts_tree tree, const struct uts_node *parent,
		       unsigned int from, unsigned int to);

static __always_inline s64 count_children(struct wsx_job *job, enum uts_tree tree,
					  const struct uts_node *parent, unsigned int from,
					  unsigned int to)
{
	struct uts_node child __uninitialized;

	if (to - from > 1)
		return count_brood(job, tree, parent, from, to);
	to = uts_child(tree, parent, from, &child);
	return to ? 1 + count_brood(job, tree, &child, 0, to) : 1;
}

/* After an error, which the group keeps, the count means nothing. */
static s64 count_brood(struct wsx_job *job, enum uts_tree tree, const struct uts_node *parent,
		       unsigned int from, unsigned int to)
{
	struct brood upper __uninitialized;
	s64 nodes;

	if (to - from == 1)
		return count_children(job, tree, parent, from, to);
	upper.parent = parent;
	upper.tree = tree;
	upper.from = (from + to) / 2;
	upper.to = to;
	if (wsx_fork(job, &upper.job, brood_job)) {
		wsx_group_cancel(wsx_job_group(job), -EOVERFLOW);
		return 0;
	}
	nodes = count_children(job, tree, parent, from, (from + to) / 2);
	if (wsx_unfork(job, &upper.job))
		return nodes + count_children(job, tree, parent, (from + to) / 2, to);
	return wsx_join(job, &upper.job) ? 0 : nodes + upper.nodes;
}

static int brood_job(struct wsx_job *job)
{
	struct brood *self = container_of(job, struct brood, job);

	self->nodes = count_brood(job, self->tree, self->parent, self->from, self->to);
	return 0;
}

s64 run_uts_joined(struct wsx_executor *ex, enum uts_tree tree)
{
	struct uts_node root;
	struct brood all = { .parent = &root, .tree = tree, .to = uts_root(tree, &root) };

	return wsx_call(ex, &all.job, brood_job) ?: 1 + all.nodes;
}
