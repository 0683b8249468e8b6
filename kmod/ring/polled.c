// SPDX-License-Identifier: GPL-2.0-only
/*
 * The polled mode: a task that takes entries from the submission ring.
 *
 *   program                          task, before it stops
 *   -------                          ---------------------
 *   write sq_tail                    set WSX_SQ_NEED_ENTER
 *   full barrier                     full barrier
 *   if the flag is set, enter        look at sq_tail again
 *
 * WSX_IOC_ENTER submits as ever, and starts the task if it has stopped.
 */

#include <linux/sched/task.h>

#include "ring/ring.h"
#include "sched/sched.h"

#define WSX_POLL_IDLE_NS	2000000
/* One turn of the task, and all the patience that it has while its CPU is wanted. */
#define WSX_POLL_TURN_NS	50000
/* At the ring, for each look at anything else. */
#define WSX_POLL_LOOKS		512

/* No system call checks these entries, so the thread that started the task stands in. */
static bool wsx_polled_allowed(struct wsx_ring *ring)
{
	struct task_struct *caller = ring->poller.caller;

	return !READ_ONCE(ring->closing) && !(READ_ONCE(caller->flags) & PF_EXITING) &&
	       rcu_access_pointer(caller->real_cred) == ring->owner.cred;
}

static bool wsx_has_entries(struct wsx_mapped *mapped)
{
	/* Pairs with the program's release, so that a change of credentials before it shows. */
	return smp_load_acquire(&mapped->indices->sq_tail) != READ_ONCE(mapped->sq_head);
}

/* Returns whether there was progress, or may soon be. */
static bool wsx_polled_submit(struct wsx_ring *ring)
{
	struct wsx_task *own = NULL;
	int accepted = 0;

	if (!wsx_has_entries(&ring->mapped))
		return false;
	/* Whoever holds it may be waiting for this worker. */
	if (!mutex_trylock(&ring->submit_lock))
		return wsx_polled_allowed(ring);
	if (wsx_polled_allowed(ring))
		accepted = wsx_mapped_submit(ring, false, 0, &own);
	mutex_unlock(&ring->submit_lock);
	if (own)
		wsx_run_bundle(own);
	return accepted > 0;
}

/* Returns false if entries came just in time. */
static bool wsx_polled_stop(struct wsx_ring *ring)
{
	struct task_struct *caller = ring->poller.caller;
	u32 *flags = &ring->mapped.indices->sq_flags;

	/* Pairs with the program's barrier. */
	smp_store_mb(*flags, WSX_SQ_NEED_ENTER);
	if (wsx_polled_submit(ring)) {
		WRITE_ONCE(*flags, 0);
		return false;
	}
	spin_lock(&ring->lock);
	ring->poller.caller = NULL;
	wsx_ring_landed(ring, 1);
	spin_unlock(&ring->lock);
	put_task_struct(caller);
	return true;
}

/* Returns whether it found entries within a turn. */
static bool wsx_polled_spin(struct wsx_ring *ring)
{
	u64 start = wsx_host_clock();
	unsigned int looks;

	for (looks = 1; !wsx_has_entries(&ring->mapped); looks++) {
		if (looks % WSX_POLL_LOOKS)
			continue;
		if (wsx_has_work(ring->ex[0], false) || need_resched() ||
		    wsx_host_clock() - start > WSX_POLL_TURN_NS)
			return false;
		cpu_relax();
	}
	return wsx_polled_submit(ring);
}

static void wsx_polled_task(struct wsx_task *task)
{
	struct wsx_ring *ring = container_of(task, struct wsx_ring, poller.task);
	struct wsx_polled *poller = &ring->poller;
	u64 now, patience;

	if (wsx_polled_spin(ring)) {
		poller->idle_since = 0;
	} else {
		now = wsx_host_now();
		poller->idle_since = poller->idle_since ?: now;
		patience = single_task_running() ? WSX_POLL_IDLE_NS : WSX_POLL_TURN_NS;
		if ((now - poller->idle_since >= patience || READ_ONCE(ring->closing)) &&
		    wsx_polled_stop(ring))
			return;
	}
	/* On the poller's list it comes after stealing, so that its P helps with the work. */
	if (wsx_has_work(ring->ex[0], false))
		wsx_spawn_polled(ring->ex[0], task);
	else
		wsx_yield(ring->ex[0], task);
}

/* Once entries have been accepted, and so there is a worker. */
static void wsx_polled_start(struct wsx_ring *ring)
{
	struct wsx_polled *poller = &ring->poller;
	bool stopped;

	lockdep_assert_held(&ring->submit_lock);
	spin_lock(&ring->lock);
	stopped = !poller->caller;
	if (stopped) {
		poller->caller = get_task_struct(current);
		ring->admitted++;
	}
	spin_unlock(&ring->lock);
	if (!stopped)
		return;

	WRITE_ONCE(ring->mapped.indices->sq_flags, 0);
	poller->idle_since = 0;
	wsx_task_init(&poller->task, wsx_polled_task);
	wsx_spawn(ring->ex[0], &poller->task);
}

/*
 * As wsx_mapped_submit(), for WSX_IOC_ENTER. The program will spin on this CPU, where
 * the task would soon stop. So not even the entries may wake this CPU's P.
 */
int wsx_polled_enter(struct wsx_ring *ring, bool will_wait, u32 target)
{
	struct wsx_p *held = wsx_hold(ring->ex[0]);
	int accepted = wsx_mapped_submit(ring, will_wait, target, NULL);

	if (accepted > 0)
		wsx_polled_start(ring);
	if (held)
		wsx_release(held);
	return accepted;
}
