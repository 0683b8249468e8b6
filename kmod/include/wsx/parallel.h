/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups, fork-join, loops, sorting and pipelines. Documentation/parallel.rst is the guide. */
#ifndef _WSX_PARALLEL_H
#define _WSX_PARALLEL_H

#include <linux/completion.h>
#include <linux/errno.h>
#include <wsx/forks.h>

struct wsx_job;

/* Returns 0, or anything else to cancel its group with that as the error. */
typedef int wsx_job_fn(struct wsx_job *job);

/*
 * A task that belongs to a group, and may fork. Embed it in your own struct,
 * which must outlive it and its children. The fields are private.
 */
struct wsx_job {
	struct wsx_fork fork;
	wsx_job_fn *fn;
	struct wsx_stack *stack;	/* of the thread that runs it */
	unsigned long parent;		/* whom its end concerns; see lib/job.c */
	bool open;			/* it has children or a continuation */
	int weight;			/* what its end takes off its parent's @pending */
	int children;
	atomic_t pending;
	wsx_job_fn *then;
};

/* Jobs that end, fail and are cancelled together. The fields are private. */
struct wsx_group {
	int error;
	atomic_t pending;
	struct wsx_task *then;
	struct completion done;
	struct wsx_stack unstarted;
};

void wsx_group_init(struct wsx_group *group, struct wsx_executor *ex);
void wsx_group_spawn(struct wsx_group *group, struct wsx_job *job, wsx_job_fn *fn);
int wsx_group_wait(struct wsx_group *group);
int wsx_group_wait_killable(struct wsx_group *group);
void wsx_group_then(struct wsx_group *group, struct wsx_task *continuation);
void wsx_group_cancel(struct wsx_group *group, int error);

/**
 * wsx_group_error - why a group is cancelled
 * @group: the group
 *
 * Context: Any context.
 * Return: Its first error, or 0.
 */
static inline int wsx_group_error(const struct wsx_group *group)
{
	return READ_ONCE(group->error);
}

/**
 * wsx_job_group - the group of a running job
 * @job: the caller's own job
 *
 * Context: A job's function.
 * Return: The group.
 */
static inline struct wsx_group *wsx_job_group(const struct wsx_job *job)
{
	return job->stack->group;
}

int wsx_call(struct wsx_executor *ex, struct wsx_job *job, wsx_job_fn *fn);
int wsx_join_slowly(struct wsx_stack *stack, struct wsx_job *child);
int wsx_join_after(struct wsx_stack *stack, struct wsx_job *child, int ret);

/**
 * wsx_fork - offer a job to other CPUs, until wsx_join()
 * @job: the caller's own job
 * @child: the new one, which may be on the caller's stack
 * @fn: its function
 *
 * Context: A job's function, with interrupts on.
 * Return: 0, and the caller must join @child before it returns. Or -EOVERFLOW,
 * with nothing forked, if under three eighths of the thread's stack are left.
 */
static __always_inline int __must_check wsx_fork(struct wsx_job *job, struct wsx_job *child,
						 wsx_job_fn *fn)
{
	struct wsx_stack *stack = job->stack;

	if (unlikely((unsigned long)__builtin_frame_address(0) < stack->floor))
		return -EOVERFLOW;
	child->fn = fn;
	child->parent = 0;
	wsx_stack_push(stack, &child->fork);
	return 0;
}

/**
 * wsx_unfork - take the newest fork back, in place of joining it
 * @job: the caller's own job
 * @child: from wsx_fork()
 *
 * The caller can then do the child's work by a direct call, or drop it.
 *
 * Context: A job's function.
 * Return: true if @child will never run; false if it must still be joined.
 */
static __always_inline bool wsx_unfork(struct wsx_job *job, struct wsx_job *child)
{
	return likely(wsx_stack_pop(job->stack, &child->fork));
}

/**
 * wsx_join_as - wsx_join(), with a direct call that the compiler can inline
 * @job: the caller's own job
 * @child: from wsx_fork()
 * @fn: the function that it was forked with
 *
 * Context: A job's function; may sleep.
 * Return: As wsx_join().
 */
static __always_inline int wsx_join_as(struct wsx_job *job, struct wsx_job *child, wsx_job_fn *fn)
{
	struct wsx_stack *stack = job->stack;
	int ret;

	if (!wsx_unfork(job, child))
		return wsx_join_slowly(stack, child);
	child->stack = stack;
	child->open = false;
	ret = wsx_group_error(stack->group) ?: fn(child);
	return unlikely(ret | child->open) ? wsx_join_after(stack, child, ret) : 0;
}

/**
 * wsx_join - run a fork, or wait for the CPU that took it
 * @job: the caller's own job
 * @child: from wsx_fork()
 *
 * Context: A job's function; may sleep.
 * Return: 0, and @child has succeeded; or the group's first error, and @child
 * has ended or will never run.
 */
static __always_inline int wsx_join(struct wsx_job *job, struct wsx_job *child)
{
	return wsx_join_as(job, child, child->fn);
}

static __always_inline void wsx_job_open(struct wsx_job *job)
{
	if (job->open)
		return;
	job->open = true;
	job->children = 0;
	job->then = NULL;
	atomic_set(&job->pending, 0);
}

/**
 * wsx_job_spawn - start a child that nobody joins
 * @job: the caller's own job, which ends only after its children
 * @child: the new one, which must not be on the caller's stack
 * @fn: its function; not called if the group is cancelled first
 *
 * The child runs after the caller returns, so these nest to any depth. It runs
 * sooner if another CPU takes it, or if the caller joins a fork that is older.
 *
 * Context: A job's function.
 */
static __always_inline void wsx_job_spawn(struct wsx_job *job, struct wsx_job *child,
					  wsx_job_fn *fn)
{
	wsx_job_open(job);
	job->children++;
	child->fn = fn;
	child->weight = 1;
	child->parent = (unsigned long)job;
	wsx_stack_push(job->stack, &child->fork);
}

/**
 * wsx_job_then - go on in another function once the children have ended
 * @job: the caller's own job
 * @fn: is called with @job even if the group is cancelled, so that it can free
 *	the children; it may fork, spawn and continue again
 *
 * Context: A job's function.
 */
static inline void wsx_job_then(struct wsx_job *job, wsx_job_fn *fn)
{
	wsx_job_open(job);
	job->then = fn;
}

/**
 * struct wsx_range - the indices of a loop
 * @start: the first
 * @end: one past the last; the range is empty unless it is above @start
 * @grain: the fewest that a call gets, but for the last of a part; 0 for automatic
 * @align: every cut is at a multiple of this; 0 for any
 */
struct wsx_range {
	u64 start;
	u64 end;
	u64 grain;
	u64 align;
};

#define WSX_REDUCE_MAX_SIZE 64

/**
 * struct wsx_reducer - how to fold a range into one value
 * @size: of the value, at most WSX_REDUCE_MAX_SIZE
 * @body: folds the indices from @from to before @to into @value; non-zero ends the loop
 * @combine: folds in the value of the indices that follow; need only be associative
 */
struct wsx_reducer {
	size_t size;
	int (*body)(u64 from, u64 to, void *value, void *arg);
	void (*combine)(void *value, const void *following, void *arg);
};

int wsx_parallel_for(struct wsx_executor *ex, const struct wsx_range *range,
		     int (*body)(u64 from, u64 to, void *arg), void *arg);
int wsx_parallel_reduce(struct wsx_executor *ex, const struct wsx_range *range,
			const struct wsx_reducer *reducer, void *value, void *arg);
void wsx_parallel_sort(struct wsx_executor *ex, void *base, size_t num, size_t size,
		       cmp_r_func_t cmp, const void *priv);

/**
 * struct wsx_pipeline - three stages, of which the middle one is parallel
 * @slots: the most items in flight; each stage is told its item's slot, from 0
 * @begin: makes the next item. Returns 1, or 0 at the end, or a negative error
 * @work: runs on any CPU; non-zero ends the pipeline
 * @finish: gets the items in the order in which they began; likewise
 */
struct wsx_pipeline {
	unsigned int slots;
	int (*begin)(unsigned int slot, void *arg);
	int (*work)(unsigned int slot, void *arg);
	int (*finish)(unsigned int slot, void *arg);
};

#define WSX_PIPELINE_MAX_SLOTS 65536

int wsx_pipeline_run(struct wsx_executor *ex, const struct wsx_pipeline *pipeline, void *arg);

#endif /* _WSX_PARALLEL_H */
