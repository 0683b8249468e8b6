// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running jobs, and the two ways to wait for a fork: joining it, and leaving a
 * continuation.
 *
 * A thread that starts on a job makes a fork stack for it, so the stack only
 * ever holds that job's descendants, and a waiter that pops it helps nobody
 * else. A joiner with an empty stack robs its fork's thief, and failing that
 * sleeps; a spare then takes its P.
 */

#include "lib/job.h"

#define WSX_HELP_ROOM 6144

static struct wsx_job *wsx_job_of(struct wsx_fork *fork)
{
	return container_of(fork, struct wsx_job, fork);
}

/* The end of a job that a group or a joiner waits for. It may be freed at once. */
static void wsx_job_report(struct wsx_group *group, struct wsx_job *job)
{
	unsigned long waiter;

	if (READ_ONCE(job->parent) == WSX_PARENT_GROUP) {
		wsx_group_put(group);
		return;
	}
	waiter = xchg(&job->parent, WSX_PARENT_DONE);
	if (waiter)
		complete((struct completion *)(waiter - WSX_PARENT_WAITER));
}

/*
 * A family's weights sum to 0: each child's is 1, and their parent's is minus
 * their number. A thread hands its @weight on to the next child that it pops,
 * so a family that nobody robs needs no atomic operation. Only the weights
 * with nobody to go to meet in @pending.
 *
 * Returns the child to start, or @parent if its family has ended, or NULL.
 */
static __always_inline struct wsx_job *wsx_job_settle(struct wsx_stack *stack,
						      struct wsx_job *parent, int weight)
{
	struct wsx_fork *fork;

	if (!weight)
		return parent;
	fork = wsx_stack_pop(stack, NULL);
	if (likely(fork && READ_ONCE(wsx_job_of(fork)->parent) == (unsigned long)parent)) {
		wsx_job_of(fork)->weight += weight;
		return wsx_job_of(fork);
	}
	if (fork)
		wsx_stack_push(stack, fork);
	return atomic_add_return(-weight, &parent->pending) ? NULL : parent;
}

static __always_inline int wsx_job_call(struct wsx_stack *stack, struct wsx_job *job)
{
	job->stack = stack;
	job->open = false;
	return wsx_group_error(stack->group) ?: job->fn(job);
}

/* A function of @job has returned @ret. Runs children and continuations, in a loop. */
static void wsx_job_returned(struct wsx_stack *stack, struct wsx_job *job, int ret)
{
	struct wsx_job *family, *next;
	unsigned long parent;

	for (;;) {
		if (unlikely(ret))
			wsx_group_cancel(stack->group, ret);
		if (unlikely(need_resched()))
			cond_resched();
		family = job;
		next = job->open ? wsx_job_settle(stack, job, -job->children) : job;

		/* While a family has ended and has no continuation, so has its parent job. */
		while (next == family && (!family->open || !family->then)) {
			parent = READ_ONCE(next->parent);
			if (parent <= WSX_PARENT_GROUP || parent & WSX_PARENT_WAITER) {
				wsx_job_report(stack->group, next);
				return;
			}
			family = (struct wsx_job *)parent;
			next = wsx_job_settle(stack, family, next->weight);
		}
		if (!next)
			return;

		job = next;
		if (job == family) {
			job->stack = stack;
			job->open = false;
			ret = job->then(job);
		} else {
			ret = wsx_job_call(stack, job);
		}
	}
}

static __always_inline void wsx_job_start(struct wsx_stack *stack, struct wsx_job *job)
{
	wsx_job_returned(stack, job, wsx_job_call(stack, job));
}

static void wsx_count_guest(struct wsx_stack *stack, int change)
{
	if (stack->guest)
		atomic_add(change, &stack->p->guests);
}

/* Runs @job, and those of its descendants that nobody steals. Returns as wsx_name_task(). */
const void *wsx_job_run(struct wsx_group *group, struct wsx_job *job)
{
	struct wsx_fork *fork = &job->fork;
	struct wsx_stack stack;
	const void *caller;

	wsx_stack_init(&stack, group->unstarted.ex, group, wsx_job_task, fork);
	stack.guest = !wsx_host_is_worker(&wsx_p_worker(stack.p)->host);
	wsx_count_guest(&stack, 1);
	caller = stack.guest ? NULL : wsx_name_task(stack.ex, job->fn);
	/* The group may be gone once the stack is empty. */
	do {
		wsx_job_start(&stack, wsx_job_of(fork));
		fork = wsx_stack_empty(&stack) ? NULL : wsx_stack_pop(&stack, NULL);
	} while (fork);
	wsx_stack_close(&stack);
	wsx_count_guest(&stack, -1);
	return caller;
}

static bool wsx_fork_done(struct wsx_job *child)
{
	/* Pairs with the swap in wsx_job_report(). */
	return smp_load_acquire(&child->parent) == WSX_PARENT_DONE;
}

static noinline void wsx_wait_for_thief(struct wsx_stack *stack, struct wsx_job *child)
{
	DECLARE_COMPLETION_ONSTACK(done);
	/* Helping costs frames that the work itself did not ask for. */
	bool may_help = (unsigned long)__builtin_frame_address(0) > stack->floor + WSX_HELP_ROOM;
	u64 start = wsx_host_clock();
	struct wsx_task *task;

	do {
		if (wsx_fork_done(child))
			return;
		task = may_help ? wsx_steal_back(stack, &child->fork) : NULL;
		if (task) {
			wsx_job_help(stack->group, container_of(task, struct wsx_job, fork.task));
			start = wsx_host_clock();
		}
	} while (wsx_keep_spinning(start));
	wsx_count_guest(stack, -1);
	wsx_lend_cpu(stack->ex);
	wsx_race_point();
	if (!cmpxchg(&child->parent, 0, (unsigned long)&done + WSX_PARENT_WAITER))
		wait_for_completion(&done);
	else
		wsx_fork_done(child);
	wsx_count_guest(stack, 1);
}

/* @child is not the newest fork: it is stolen, or lies under others. */
int wsx_join_slowly(struct wsx_stack *stack, struct wsx_job *child)
{
	struct wsx_fork *fork;

	while (!wsx_fork_done(child)) {
		fork = wsx_stack_pop(stack, NULL);
		if (!fork) {
			wsx_wait_for_thief(stack, child);
			break;
		}
		wsx_job_start(stack, wsx_job_of(fork));
	}
	return wsx_group_error(stack->group);
}
EXPORT_SYMBOL_GPL(wsx_join_slowly);

/* wsx_join() has called @child, which failed or is not over. */
int wsx_join_after(struct wsx_stack *stack, struct wsx_job *child, int ret)
{
	wsx_job_returned(stack, child, ret);
	return wsx_join_slowly(stack, child);
}
EXPORT_SYMBOL_GPL(wsx_join_after);
