// SPDX-License-Identifier: GPL-2.0-only
/* <wsx/parallel.h>. */

#include <linux/slab.h>
#include <wsx/parallel.h>

#include "torture.h"

#define MOST_JOBS	256
#define MOST_INDICES	4096

/* Node n has the children 2n and 2n + 1, which it reaches in a random one of the ways. */
struct forest {
	struct wsx_group group;
	struct unit *unit;
	unsigned int size, fails_at;
	struct node {
		struct wsx_job job;
		struct forest *forest;
		u64 random;
		unsigned int runs, total;
	} nodes[];
};

#define to_node(pointer) container_of(pointer, struct node, job)

static struct node *children(struct node *node)
{
	unsigned int first = 2 * (node - node->forest->nodes);

	return first + 1 < node->forest->size ? &node->forest->nodes[first] : NULL;
}

static int add_up(struct wsx_job *job)
{
	struct node *node = to_node(job), *pair = children(node);

	node->total = 1 + (pair ? pair[0].total + pair[1].total : 0);
	return 0;
}

static int visit(struct wsx_job *job)
{
	struct node *node = to_node(job), *pair = children(node);
	u32 how = roll(&node->random, 256);
	int err;

	count_tasks(1);
	expect(!node->runs++);
	if (node - node->forest->nodes == node->forest->fails_at)
		return -EIO;
	if (how < 16)
		fsleep(how);
	if (!pair)
		return add_up(job);
	if (how % 2 || wsx_fork(job, &pair[0].job, visit)) {
		wsx_job_spawn(job, &pair[0].job, visit);
		wsx_job_spawn(job, &pair[1].job, visit);
		wsx_job_then(job, add_up);
		return 0;
	}
	err = wsx_fork(job, &pair[1].job, visit);
	if (!err && how & 2 && wsx_unfork(job, &pair[1].job))
		err = wsx_fork(job, &pair[1].job, visit);
	/* In either order. */
	if (how & 4)
		wsx_join(job, &pair[0].job);
	err = err ?: wsx_join_as(job, &pair[1].job, visit);
	if (!(how & 4))
		wsx_join(job, &pair[0].job);
	return err ?: wsx_group_error(wsx_job_group(job)) ?: add_up(job);
}

static void fell(struct forest *forest, int err)
{
	expect(!err || err == -EIO || err == -ECANCELED);
	expect(err || (!forest->fails_at && forest->nodes[1].total == forest->size - 1));
	unit_put(forest->unit);
	kvfree(forest);
}

static void forest_task(struct wsx_task *task)
{
	struct forest *forest = (struct forest *)unit_runs(task)->value;

	fell(forest, wsx_group_error(&forest->group));
}

static void grow_forest(struct actor *actor)
{
	unsigned int i, size = 2 + 2 * skewed(actor, ilog2(MOST_JOBS) - 1), how = pick(actor, 4);
	struct unit *unit = unit_get(actor, forest_task);
	struct forest *forest;

	if (!unit)
		return;
	forest = kvzalloc(struct_size(forest, nodes, size), GFP_KERNEL);
	if (!forest) {
		unit_put(unit);
		return;
	}
	unit->value = (unsigned long)forest;
	forest->unit = unit;
	forest->size = size;
	forest->fails_at = pick(actor, 8) ? 0 : pick(actor, size);
	for (i = 0; i < size; i++)
		forest->nodes[i] = (struct node){ .forest = forest, .random = pick(actor, ~0) };
	if (!how) {
		fell(forest, wsx_call(actor->arena->ex, &forest->nodes[1].job, visit));
		return;
	}
	wsx_group_init(&forest->group, actor->arena->ex);
	wsx_group_spawn(&forest->group, &forest->nodes[1].job, visit);
	udelay(skewed(actor, 7));
	if (!pick(actor, 8))
		wsx_group_cancel(&forest->group, 0);
	if (how == 1)
		wsx_group_then(&forest->group, &unit->waiter.task);
	else
		fell(forest, (how == 2 ? wsx_group_wait : wsx_group_wait_killable)(&forest->group));
}

static int mark(u64 from, u64 to, void *marks)
{
	for (; from < to; from++)
		((u8 *)marks)[from]++;
	return 0;
}

/* A run of indices. Joining two is associative, and fails unless they are in order. */
struct span {
	u64 from, to;
};

static void join_spans(void *value, const void *following, void *arg)
{
	const struct span *next = following;
	struct span *span = value;

	if (span->from == span->to)
		*span = *next;
	else if (next->from != next->to && expect(span->to == next->from))
		span->to = next->to;
}

static int extend_span(u64 from, u64 to, void *value, void *marks)
{
	join_spans(value, &(struct span){ from, to }, NULL);
	return mark(from, to, marks);
}

static int compare_bytes(const void *a, const void *b, const void *priv)
{
	return *(const u8 *)a - *(const u8 *)b;
}

static void run_loops(struct actor *actor)
{
	static const struct wsx_reducer reducer = { sizeof(struct span), extend_span, join_spans };
	unsigned int i, count = skewed(actor, ilog2(MOST_INDICES)), sum = 0;
	struct wsx_range range = { 0, count, skewed(actor, 5), skewed(actor, 3) };
	struct wsx_executor *ex = actor->arena->ex;
	u8 *marks = kzalloc(count, GFP_KERNEL);
	struct span span = {};

	if (!marks)
		return;
	expect(!wsx_parallel_for(ex, &range, mark, marks));
	expect(!wsx_parallel_reduce(ex, &range, &reducer, &span, marks));
	expect(!span.from && span.to == count && !memchr_inv(marks, 2, count));

	count = pick(actor, 4) ? 0 : count;
	for (i = 0; i < count; i++) {
		marks[i] = pick(actor, 256);
		sum += marks[i] * marks[i];
	}
	wsx_parallel_sort(ex, marks, count, 1, compare_bytes, NULL);
	for (i = 0; i < count; i++) {
		expect(!i || marks[i - 1] <= marks[i]);
		sum -= marks[i] * marks[i];
	}
	expect(!sum);
	kfree(marks);
}

struct line {
	unsigned int count, begun, finished;
	unsigned int slots[NR_EACH];
};

static int begin_item(unsigned int slot, void *arg)
{
	struct line *line = arg;

	line->slots[slot] = line->begun;
	return line->begun++ < line->count;
}

static int work_on_item(unsigned int slot, void *arg)
{
	count_tasks(1);
	udelay(5);
	((struct line *)arg)->slots[slot] *= 3;
	return 0;
}

static int finish_item(unsigned int slot, void *arg)
{
	struct line *line = arg;

	return line->slots[slot] != 3 * line->finished++;
}

static void run_pipeline(struct actor *actor)
{
	struct wsx_pipeline stages = {
		1 + pick(actor, NR_EACH), begin_item, work_on_item, finish_item
	};
	struct line line = { .count = skewed(actor, 5) };

	expect(!wsx_pipeline_run(actor->arena->ex, &stages, &line) && line.finished == line.count);
}

static const struct action actions[] = {
	{ grow_forest,	IN_TASK,	4 },
	{ run_loops,	IN_TASK,	1 },
	{ run_pipeline,	IN_TASK,	1 },
	{}
};

const struct family fork_family = { .actions = actions };
