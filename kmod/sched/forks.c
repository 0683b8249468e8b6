// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fork stacks, as thieves see them.
 *
 * A stack that may hold forks is listed on one P, whose forks_lock is the
 * stack's lock too. Unlike a queued task, a fork can be taken back, so a small
 * job finishes on its own CPU whatever else the executor is doing. Listing
 * wakes nobody until the stack is ripe; forks_watch fetches the first thief.
 */

#include "sched/sched.h"

/* A stack that lives this long is worth robbing. */
#define WSX_RIPE_NS	3000
/* How long a thief waits for a busy thread to give up its bias, before it interrupts. */
#define WSX_YIELD_NS	2000
#define WSX_CALM_ENOUGH	32
/* A pipeline lists a stack for each slot, and the lock is to be short. */
#define WSX_LOOK_STACKS	64

void wsx_forks_alarm(struct wsx_alarm *alarm)
{
	struct wsx_p *p = container_of(alarm, struct wsx_p, forks_watch.alarm);
	unsigned long listings = READ_ONCE(p->listings);

	if (!wsx_has_forks(p) && listings == READ_ONCE(p->forks_watch.mark)) {
		wsx_race_point();
		/* Its barrier pairs with wsx_stack_announce(). */
		xchg(&p->forks_watched, false);
		wsx_race_point();
		if (!wsx_has_forks(p) || xchg(&p->forks_watched, true))
			return;
	}
	wsx_watch_again(&p->forks_watch, p, wsx_has_forks(p), listings);
}

static void wsx_stack_announce(struct wsx_stack *stack, bool wake)
{
	struct wsx_p *p = stack->p;

	/* Pairs with wsx_forks_alarm() and wsx_pass_on(). */
	smp_mb();
	wake |= wsx_stock(p) && wsx_has_queued(p);
	if (!READ_ONCE(p->forks_watched) && !xchg(&p->forks_watched, true))
		wsx_watch_start(&p->forks_watch, READ_ONCE(p->listings));
	if (wake && wsx_should_wake(stack->ex))
		wsx_wake(stack->ex, wsx_cpu_p(stack->ex, wsx_host_cpu()), WSX_WAKE_THIEF);
}

static void wsx_stack_list(struct wsx_stack *stack)
{
	struct wsx_p *p = stack->p;

	list_add_tail(&stack->node, &p->stacks);
	if (!p->nr_stacks)
		WRITE_ONCE(p->listings, p->listings + 1);
	WRITE_ONCE(p->nr_stacks, p->nr_stacks + 1);
}

static void wsx_stack_unlist(struct wsx_stack *stack)
{
	list_del_init(&stack->node);
	WRITE_ONCE(stack->p->nr_stacks, stack->p->nr_stacks - 1);
}

/* With a @root, only the calling thread may push and pop. Thieves' forks start with @run. */
void wsx_stack_init(struct wsx_stack *stack, struct wsx_executor *ex, struct wsx_group *group,
		    void (*run)(struct wsx_task *), const struct wsx_fork *root)
{
	stack->top = &stack->base;
	stack->inside = false;
	stack->shared = true;
	stack->group = group;
	stack->floor = wsx_host_stack_floor();
	stack->base.task.fn = run;
	stack->ex = ex;
	stack->p = wsx_cpu_p(ex, wsx_host_cpu()) ?: ex->ps[0];
	INIT_LIST_HEAD(&stack->node);
	stack->root = root;
	stack->thread = root ? wsx_host_self() : NULL;
	stack->seen_ns = 0;
	stack->calm = 0;
	stack->biased = false;
	stack->yielded = false;
	stack->ripe = false;
	stack->used = false;
}

static __always_inline void wsx_stack_lock(struct wsx_stack *stack)
	__acquires(&stack->p->forks_lock)
{
	/* Pairs with wsx_stack_share(). */
	smp_store_release(&stack->yielded, true);
	/* A thief may hold the lock while it waits for this CPU to take an interrupt. */
	lockdep_assert_irqs_enabled();
	raw_spin_lock(&stack->p->forks_lock);
	stack->biased = false;
}

static __always_inline void wsx_stack_unlock(struct wsx_stack *stack)
	__releases(&stack->p->forks_lock)
{
	if (stack->thread && ++stack->calm >= WSX_CALM_ENOUGH && !list_empty(&stack->node)) {
		stack->biased = true;
		WRITE_ONCE(stack->yielded, false);
		WRITE_ONCE(stack->shared, false);
	}
	raw_spin_unlock(&stack->p->forks_lock);
}

void wsx_stack_push_shared(struct wsx_stack *stack, struct wsx_fork *fork)
{
	bool unlisted, ripe;

	wsx_stack_lock(stack);
	wsx_stack_link(stack, fork);
	unlisted = list_empty(&stack->node);
	if (unlisted)
		wsx_stack_list(stack);
	stack->used = true;
	ripe = stack->ripe;
	wsx_stack_unlock(stack);
	if (unlisted)
		wsx_stack_announce(stack, ripe);
}
EXPORT_SYMBOL_GPL(wsx_stack_push_shared);

struct wsx_fork *wsx_stack_pop_shared(struct wsx_stack *stack, const struct wsx_fork *only)
{
	struct wsx_fork *fork;

	wsx_stack_lock(stack);
	fork = wsx_stack_unlink(stack, only);
	wsx_stack_unlock(stack);
	return fork;
}
EXPORT_SYMBOL_GPL(wsx_stack_pop_shared);

/* The job is known not to be small: calls for a thief now. */
void wsx_stack_ripen(struct wsx_stack *stack)
{
	WRITE_ONCE(stack->ripe, true);
	if (!wsx_stack_empty(stack))
		wsx_stack_announce(stack, true);
}

/* The stack is empty for good. Afterwards no thief looks at it. */
void wsx_stack_close(struct wsx_stack *stack)
{
	if (!stack->used)
		return;
	raw_spin_lock(&stack->p->forks_lock);
	if (!list_empty(&stack->node))
		wsx_stack_unlist(stack);
	raw_spin_unlock(&stack->p->forks_lock);
}

/*
 * Takes the bias away. A thread that forks often notices by itself. Otherwise
 * the fence stands in for the barriers that wsx_stack_enter() leaves out:
 * after it, either we see @inside or the thread sees @shared.
 */
static bool wsx_stack_share(struct wsx_stack *stack)
{
	u64 start = wsx_host_clock();

	wsx_race_point();
	WRITE_ONCE(stack->shared, true);
	/* Pairs with wsx_stack_lock(). */
	while (!smp_load_acquire(&stack->yielded)) {
		if (wsx_host_clock() - start < WSX_YIELD_NS)
			continue;
		wsx_host_fence(stack->thread);
		/* Pairs with wsx_stack_leave(). */
		if (smp_load_acquire(&stack->inside))
			return false;
		break;
	}
	stack->biased = false;
	return true;
}

static struct wsx_task *wsx_stack_rob(struct wsx_stack *stack)
{
	struct wsx_fork *oldest;

	if (stack->biased && !wsx_stack_share(stack))
		return NULL;
	stack->calm = 0;
	if (wsx_stack_empty(stack)) {
		wsx_stack_unlist(stack);
		return NULL;
	}

	oldest = stack->base.newer;
	if (oldest == stack->top) {
		WRITE_ONCE(stack->top, &stack->base);
		wsx_stack_unlist(stack);
	} else {
		stack->base.newer = oldest->newer;
		oldest->newer->older = &stack->base;
	}
	oldest->task.fn = stack->base.task.fn;
	oldest->group = stack->group;
	return &oldest->task;
}

static bool wsx_stack_is_ripe(struct wsx_stack *stack)
{
	u64 now;

	if (READ_ONCE(stack->ripe))
		return true;
	now = wsx_host_clock();
	stack->seen_ns = stack->seen_ns ?: now;
	if (now - stack->seen_ns < WSX_RIPE_NS)
		return false;
	WRITE_ONCE(stack->ripe, true);
	return true;
}

static struct wsx_task *wsx_rob_ripe(struct wsx_p *victim, const struct wsx_stack *waiter,
				     const struct wsx_fork *root, bool *unripe)
{
	struct wsx_stack *stack, *next;
	unsigned int left = WSX_LOOK_STACKS;
	struct wsx_task *task = NULL;

	raw_spin_lock(&victim->forks_lock);
	list_for_each_entry_safe(stack, next, &victim->stacks, node) {
		if (!left--)
			break;
		if (root && (stack->root != root || stack->group != waiter->group))
			continue;
		if (wsx_stack_is_ripe(stack))
			task = wsx_stack_rob(stack);
		else
			*unripe = true;
		if (task)
			break;
	}
	raw_spin_unlock(&victim->forks_lock);
	return task;
}

/* Takes the oldest fork listed on @victim. Waits for one to ripen if *@patient, once. */
struct wsx_task *wsx_steal_fork(struct wsx_p *victim, bool *patient)
{
	bool unripe = false;
	struct wsx_task *task = wsx_rob_ripe(victim, NULL, NULL, &unripe);

	if (task || !unripe || !*patient)
		return task;
	*patient = false;
	wsx_pause(WSX_RIPE_NS);
	return wsx_rob_ripe(victim, NULL, NULL, &unripe);
}

/* For a thread that waits for @root: takes a fork back from whoever stole that. */
struct wsx_task *wsx_steal_back(const struct wsx_stack *waiter, const struct wsx_fork *root)
{
	struct wsx_executor *ex = waiter->ex;
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	struct wsx_task *task = NULL;
	bool unripe;

	wsx_for_each_stocked(i, ex, nr_ps) {
		if (wsx_has_forks(ex->ps[i]))
			task = wsx_rob_ripe(ex->ps[i], waiter, root, &unripe);
		if (task)
			break;
	}
	return task;
}
