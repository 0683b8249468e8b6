// SPDX-License-Identifier: GPL-2.0-only
/*
 * Groups. @pending counts the jobs that have not ended, the workers that
 * are helping, and the owner until it goes to sleep or leaves a continuation.
 */

#include "lib/job.h"

/**
 * wsx_group_init - start an empty group
 * @group: may be on the stack; must not be in use
 * @ex: whose workers may help
 *
 * Once it has a job, its owner must call wsx_group_wait() or wsx_group_then().
 *
 * Context: Process context.
 */
void wsx_group_init(struct wsx_group *group, struct wsx_executor *ex)
{
	group->error = 0;
	group->then = NULL;
	atomic_set(&group->pending, 1);
	init_completion(&group->done);
	wsx_stack_init(&group->unstarted, ex, group, wsx_job_task, NULL);
}
EXPORT_SYMBOL_GPL(wsx_group_init);

/**
 * wsx_group_cancel - keep a group's unstarted jobs from starting
 * @group: the group
 * @error: becomes the group's error unless it has one; 0 means -ECANCELED
 *
 * Running jobs can notice through wsx_group_error().
 *
 * Context: Any context.
 */
void wsx_group_cancel(struct wsx_group *group, int error)
{
	if (!wsx_group_error(group))
		cmpxchg(&group->error, 0, error ?: -ECANCELED);
}
EXPORT_SYMBOL_GPL(wsx_group_cancel);

static struct wsx_job *wsx_group_pop(struct wsx_group *group)
{
	struct wsx_stack *stack = &group->unstarted;
	struct wsx_fork *fork = wsx_stack_empty(stack) ? NULL : wsx_stack_pop_shared(stack, NULL);

	return fork ? container_of(fork, struct wsx_job, fork) : NULL;
}

/* With no waiter to fall back on, jobs become tasks, which a busy executor cannot starve. */
static void wsx_group_release_jobs(struct wsx_group *group)
{
	struct wsx_executor *ex = group->unstarted.ex;
	struct wsx_job *job;

	while ((job = wsx_group_pop(group))) {
		wsx_task_init(&job->fork.task, wsx_job_task);
		job->fork.group = group;
		wsx_spawn(ex, &job->fork.task);
	}
}

/**
 * wsx_group_spawn - add a job to a group
 * @group: the group
 * @job: must live until the group ends
 * @fn: its function; not called if the group is cancelled first
 *
 * An idle worker takes the job if the owner has not come to wait for it within
 * a few microseconds, or 50 if the worker is parked.
 *
 * Context: Process context, with interrupts on. Once the owner waits, only the
 * group's own jobs.
 */
void wsx_group_spawn(struct wsx_group *group, struct wsx_job *job, wsx_job_fn *fn)
{
	job->fn = fn;
	job->parent = WSX_PARENT_GROUP;
	atomic_inc(&group->pending);
	wsx_stack_push_shared(&group->unstarted, &job->fork);
}
EXPORT_SYMBOL_GPL(wsx_group_spawn);

void wsx_group_put(struct wsx_group *group)
{
	if (atomic_dec_return(&group->pending))
		return;
	wsx_race_point();
	wsx_stack_close(&group->unstarted);
	if (group->then)
		wsx_spawn(group->unstarted.ex, group->then);
	else
		complete(&group->done);
}

/*
 * How a worker starts a job. It then runs whatever was added to the group, so
 * that an owner who has gone to sleep depends on no other worker.
 */
void wsx_job_task(struct wsx_task *task)
{
	struct wsx_job *job = container_of(task, struct wsx_job, fork.task);
	struct wsx_group *group = job->fork.group;

	atomic_inc(&group->pending);
	do {
		wsx_job_run(group, job);
	} while ((job = wsx_group_pop(group)));
	wsx_group_put(group);
}

/**
 * wsx_group_then - have a task spawned when a group ends, in place of waiting
 * @group: the group, which must not be on the stack
 * @continuation: an initialised task; it may read the error, and free the group
 *
 * Context: Process context, with interrupts on; the group's owner. Does not sleep.
 */
void wsx_group_then(struct wsx_group *group, struct wsx_task *continuation)
{
	group->then = continuation;
	wsx_group_release_jobs(group);
	wsx_group_put(group);
}
EXPORT_SYMBOL_GPL(wsx_group_then);

static bool wsx_group_over(struct wsx_group *group)
{
	return atomic_read_acquire(&group->pending) == 1;
}

/* Returns false if it was killed first, with the owner's count intact. */
static noinline bool wsx_group_sleep(struct wsx_group *group, bool killable)
{
	wsx_lend_cpu(group->unstarted.ex);
	wsx_group_put(group);
	wsx_race_point();
	if (killable && wait_for_completion_killable(&group->done)) {
		if (atomic_inc_not_zero(&group->pending))
			return false;
		killable = false;
	}
	if (!killable)
		wait_for_completion(&group->done);
	return true;
}

/* Runs the unstarted jobs, and spins a little for the others. Returns whether all have ended. */
static bool wsx_group_help(struct wsx_group *group, bool killable)
{
	struct wsx_job *job;
	u64 start = 0;

	while (!wsx_group_over(group)) {
		if (killable && wsx_host_killed()) {
			wsx_group_cancel(group, -EINTR);
			return false;
		}
		job = wsx_group_pop(group);
		if (job) {
			wsx_job_help(group, job);
			continue;
		}
		start = start ?: wsx_host_clock();
		if (!wsx_keep_spinning(start))
			return false;
	}
	return true;
}

static int wsx_group_finish(struct wsx_group *group, bool killable)
{
	bool has_room = wsx_stack_has_room();

	might_sleep();
	/* Only then, since tasks cannot be taken back, and every worker may want our locks. */
	if (!has_room)
		wsx_group_release_jobs(group);
	if (has_room && wsx_group_help(group, killable)) {
		wsx_stack_close(&group->unstarted);
	} else if (!wsx_group_sleep(group, killable)) {
		wsx_group_cancel(group, -EINTR);
		return -ERESTARTSYS;
	}
	return wsx_group_error(group);
}

/**
 * wsx_group_wait - run a group's unstarted jobs, and wait for the others
 * @group: the group; afterwards it can be freed or initialised again
 *
 * The caller runs no other work meanwhile, so it may hold locks.
 *
 * Context: Process context; sleeps. The group's owner.
 * Return: The group's first error, or 0.
 */
int wsx_group_wait(struct wsx_group *group)
{
	return wsx_group_finish(group, false);
}
EXPORT_SYMBOL_GPL(wsx_group_wait);

/**
 * wsx_group_wait_killable - wsx_group_wait(), unless the caller is killed
 * @group: the group, none of whose jobs returns -ERESTARTSYS
 *
 * Context: Process context; sleeps. The group's owner.
 * Return: As wsx_group_wait(), or -ERESTARTSYS for a fatal signal. The group is
 * then cancelled but not over: the caller must still wait for it, or leave it
 * to wsx_group_then().
 */
int wsx_group_wait_killable(struct wsx_group *group)
{
	return wsx_group_finish(group, true);
}
EXPORT_SYMBOL_GPL(wsx_group_wait_killable);

/**
 * wsx_call - run a job on this thread, and wait for all that it forks
 * @ex: whose workers may help
 * @job: may be on the stack
 * @fn: its function
 *
 * Context: Process context; sleeps.
 * Return: The first error of any of the jobs, or 0. -EOVERFLOW, with nothing
 * run, if under three eighths of the thread's stack are left.
 */
int wsx_call(struct wsx_executor *ex, struct wsx_job *job, wsx_job_fn *fn)
{
	struct wsx_group group;

	if (!wsx_stack_has_room())
		return -EOVERFLOW;
	wsx_group_init(&group, ex);
	atomic_set(&group.pending, 2);
	job->fn = fn;
	job->parent = WSX_PARENT_GROUP;
	wsx_job_help(&group, job);
	return wsx_group_wait(&group);
}
EXPORT_SYMBOL_GPL(wsx_call);
