/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fork stack. Only <wsx/parallel.h>'s inline functions may use this header.
 *
 * A thread pushes and pops forks at the top, and thieves take the oldest. The
 * stack is linked through the forks, so it cannot overflow. It starts shared:
 * every access takes a lock. Once thieves have left it alone for a while it is
 * biased to its thread, which then uses plain loads and stores, and the next
 * thief pays to share it again. See sched/forks.c.
 */
#ifndef _WSX_FORKS_H
#define _WSX_FORKS_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <wsx/executor.h>

struct wsx_fork {
	union {
		struct wsx_task task;		/* once a thief has it */
		struct wsx_fork *older;
	};
	union {
		struct wsx_group *group;	/* once a thief has it */
		struct wsx_fork *newer;
	};
};

struct wsx_stack {
	struct wsx_fork *top;
	bool inside;		/* its thread is using the bias */
	bool shared;		/* its thread must not */
	bool guest;		/* its thread is not the worker of @p */
	struct wsx_group *group;
	unsigned long floor;	/* the thread's own stack must stay above this */
	struct wsx_fork base;

	/* Under the lock of @p. */
	struct wsx_executor *ex;
	struct wsx_p *p;
	struct list_head node;
	const struct wsx_fork *root;	/* what all its forks descend from, if anything */
	void *thread;		/* or NULL if it is never biased */
	u64 seen_ns;		/* when a thief first saw it, or 0 */
	unsigned int calm;	/* locked accesses since a thief's */
	bool biased;
	bool yielded;		/* its thread has noticed @shared */
	bool ripe;		/* it has outlived the small jobs */
	bool used;		/* it has been listed */
};

void wsx_stack_push_shared(struct wsx_stack *stack, struct wsx_fork *fork);
struct wsx_fork *wsx_stack_pop_shared(struct wsx_stack *stack, const struct wsx_fork *only);

static __always_inline void wsx_stack_leave(struct wsx_stack *stack)
{
	/* Pairs with wsx_stack_share(). */
	smp_store_release(&stack->inside, false);
}

static __always_inline bool wsx_stack_enter(struct wsx_stack *stack)
{
	WRITE_ONCE(stack->inside, true);
	/* A thief makes these two full barriers when it needs them; see wsx_stack_share(). */
	barrier();
	if (likely(!READ_ONCE(stack->shared))) {
		barrier();
		return true;
	}
	wsx_stack_leave(stack);
	return false;
}

static __always_inline void wsx_stack_link(struct wsx_stack *stack, struct wsx_fork *fork)
{
	fork->older = stack->top;
	stack->top->newer = fork;
	WRITE_ONCE(stack->top, fork);
}

static __always_inline struct wsx_fork *wsx_stack_unlink(struct wsx_stack *stack,
							 const struct wsx_fork *only)
{
	struct wsx_fork *fork = stack->top;

	if (only ? fork != only : fork == &stack->base)
		return NULL;
	WRITE_ONCE(stack->top, fork->older);
	return fork;
}

static __always_inline void wsx_stack_push(struct wsx_stack *stack, struct wsx_fork *fork)
{
	if (likely(wsx_stack_enter(stack))) {
		wsx_stack_link(stack, fork);
		wsx_stack_leave(stack);
	} else {
		wsx_stack_push_shared(stack, fork);
	}
}

/* Takes the newest fork; unless @only is NULL, only if it is that one. */
static __always_inline struct wsx_fork *wsx_stack_pop(struct wsx_stack *stack,
						      const struct wsx_fork *only)
{
	struct wsx_fork *fork;

	if (unlikely(!wsx_stack_enter(stack)))
		return wsx_stack_pop_shared(stack, only);
	fork = wsx_stack_unlink(stack, only);
	wsx_stack_leave(stack);
	return fork;
}

static __always_inline bool wsx_stack_empty(const struct wsx_stack *stack)
{
	return READ_ONCE(stack->top) == &stack->base;
}

#endif /* _WSX_FORKS_H */
