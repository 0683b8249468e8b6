// SPDX-License-Identifier: GPL-2.0-only
/*
 * The poller. A parked task is an entry on its file's waitqueues. A wake-up, the
 * timeout and a cancellation each set a bit in its state, and whichever finds
 * it parked puts it on the poller's list. The task then decides, on a worker:
 * it polls the file again, and parks again if there is nothing to report.
 */

#include <linux/file.h>
#include <linux/slab.h>
#include <wsx/poll.h>

#include "compat.h"
#include "sched/sched.h"

/* A state of 0 means parked. */
enum {
	WSX_POLL_AWAKE		= BIT(0),
	WSX_POLL_SIGNALLED	= BIT(1),
	WSX_POLL_TIMED_OUT	= BIT(2),
	WSX_POLL_ORPHANED	= BIT(3),	/* a waitqueue has been freed */
	WSX_POLL_CANCELLED	= BIT(4),
};

struct wsx_poll_table {
	poll_table table;
	struct wsx_poll *poll;
	int err;
};

static void wsx_poll_kick(struct wsx_poll *poll, int cause)
{
	if (!atomic_fetch_or(cause | WSX_POLL_AWAKE, &poll->state))
		wsx_spawn_polled(poll->ex, &poll->task);
}

/* Under the waitqueue's lock, perhaps in an interrupt. */
static int wsx_poll_wake(wait_queue_entry_t *wait, unsigned int mode, int sync, void *key)
{
	struct wsx_poll_entry *entry = container_of(wait, struct wsx_poll_entry, wait);
	__poll_t events = key_to_poll(key);

	if (unlikely(events & POLLFREE)) {
		wsx_poll_kick(entry->poll, WSX_POLL_ORPHANED);
		list_del_init(&wait->entry);
		/* Pairs with wsx_poll_leave(), which may free the entry from here on. */
		smp_store_release(&entry->head, NULL);
	} else if (!events || events & entry->poll->wanted) {
		wsx_poll_kick(entry->poll, WSX_POLL_SIGNALLED);
	}
	return 0;
}

static enum hrtimer_restart wsx_poll_expire(struct hrtimer *timeout)
{
	wsx_poll_kick(container_of(timeout, struct wsx_poll, timeout), WSX_POLL_TIMED_OUT);
	return HRTIMER_NORESTART;
}

/* The file calls this for each of its waitqueues. Most have one. */
static void wsx_poll_join(struct file *file, wait_queue_head_t *head, poll_table *table)
{
	struct wsx_poll_table *joining = container_of(table, struct wsx_poll_table, table);
	struct wsx_poll_entry *first = &joining->poll->entry, *entry = first;

	if (first->poll) {
		entry = kmalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
		if (!entry) {
			joining->err = -ENOMEM;
			return;
		}
		entry->next = first->next;
		first->next = entry;
	}
	entry->poll = joining->poll;
	entry->head = head;
	init_waitqueue_func_entry(&entry->wait, wsx_poll_wake);
	add_wait_queue(head, &entry->wait);
}

/* Also waits for a wake-up that is running. */
static void wsx_poll_leave(struct wsx_poll_entry *entry)
{
	wait_queue_head_t *head;
	unsigned long flags;

	/* A waitqueue that sends POLLFREE is freed a grace period later. */
	rcu_read_lock();
	/* Pairs with wsx_poll_wake(). */
	head = smp_load_acquire(&entry->head);
	if (head) {
		spin_lock_irqsave(&head->lock, flags);
		list_del(&entry->wait.entry);
		spin_unlock_irqrestore(&head->lock, flags);
	}
	rcu_read_unlock();
}

/* Ends a wait. Afterwards only wsx_poll_cancel() touches @poll. */
static int wsx_poll_finish(struct wsx_poll *poll, __poll_t events, int err)
{
	struct wsx_poll_entry *entry, *next;

	wsx_poll_leave(&poll->entry);
	for (entry = poll->entry.next; entry; entry = next) {
		next = entry->next;
		wsx_poll_leave(entry);
		kfree(entry);
	}
	if (poll->timed)
		hrtimer_cancel(&poll->timeout);
	if (poll->file)
		fput(poll->file);
	poll->task.fn = poll->resume;
	poll->events = err ? 0 : events;
	poll->err = err;
	return err;
}

static __poll_t wsx_poll_file(struct wsx_poll *poll, poll_table *table)
{
	table->_key = poll->wanted;
	return poll->file ? vfs_poll(poll->file, table) & poll->wanted : 0;
}

/* Clears the signal first, so that one that comes during the poll is not lost. */
static __poll_t wsx_poll_again(struct wsx_poll *poll)
{
	poll_table table = {};

	if (atomic_fetch_andnot(WSX_POLL_SIGNALLED, &poll->state) & WSX_POLL_ORPHANED)
		return EPOLLHUP;
	return wsx_poll_file(poll, &table);
}

/* @events is what the last poll found. Returns as wsx_poll_or_park(). */
static int wsx_poll_decide(struct wsx_poll *poll, __poll_t events)
{
	int state = atomic_read(&poll->state);

	/* Before readiness, or a file that is always ready could outrun a canceller. */
	if (state & WSX_POLL_CANCELLED)
		return wsx_poll_finish(poll, 0, -ECANCELED);
	if (events)
		return wsx_poll_finish(poll, events, 0);
	if (state & WSX_POLL_TIMED_OUT)
		return wsx_poll_finish(poll, 0, -ETIME);
	wsx_race_point();
	if (atomic_cmpxchg(&poll->state, WSX_POLL_AWAKE, 0) != WSX_POLL_AWAKE)
		wsx_spawn_polled(poll->ex, &poll->task);
	return -EINPROGRESS;
}

static void wsx_poll_check(struct wsx_task *task)
{
	struct wsx_poll *poll = container_of(task, struct wsx_poll, task);

	if (wsx_poll_decide(poll, wsx_poll_again(poll)) == -EINPROGRESS)
		return;
	wsx_name_task(poll->ex, task->fn);
	task->fn(task);
}

/**
 * wsx_poll_init - prepare a task that can wait for files
 * @poll: must not be parked or queued
 * @ex: where it runs after a wait
 * @fn: its task's function, which wsx_task_init() can change between waits
 *
 * Context: Any context.
 */
void wsx_poll_init(struct wsx_poll *poll, struct wsx_executor *ex, void (*fn)(struct wsx_task *))
{
	wsx_task_init(&poll->task, fn);
	poll->events = 0;
	poll->err = 0;
	poll->ex = ex;
	atomic_set(&poll->state, WSX_POLL_AWAKE);
}
EXPORT_SYMBOL_GPL(wsx_poll_init);

/**
 * wsx_poll_or_park - find a file ready, or park a task until it is
 * @poll: the task
 * @file: any pollable file, or NULL to wait for the timeout alone. The wait holds
 *	a reference, so closing the file elsewhere does not end it
 * @events: EPOLLIN and the like; EPOLLERR and EPOLLHUP always count
 * @timeout_ns: on CLOCK_MONOTONIC, or WSX_NO_TIMEOUT
 *
 * A parked task runs once, with the result in &wsx_poll.err and
 * &wsx_poll.events. That may be before this returns, so the caller must then
 * leave it alone. Any other result is in the same fields too.
 *
 * Context: Process context; may sleep, if the file's poll method does.
 * Return: -EINPROGRESS if the task is parked; 0 if the file is ready; -ETIME if
 * it is not, and @timeout_ns is 0; -ECANCELED; or -ENOMEM.
 */
int wsx_poll_or_park(struct wsx_poll *poll, struct file *file, __poll_t events, u64 timeout_ns)
{
	struct wsx_poll_table joining = { .poll = poll };

	might_sleep();
	atomic_and(WSX_POLL_AWAKE | WSX_POLL_CANCELLED, &poll->state);
	poll->resume = poll->task.fn;
	poll->task.fn = wsx_poll_check;
	poll->file = file ? get_file(file) : NULL;
	poll->wanted = events | EPOLLERR | EPOLLHUP;
	poll->entry.head = NULL;
	poll->entry.poll = NULL;
	poll->entry.next = NULL;
	poll->timed = false;

	init_poll_funcptr(&joining.table, timeout_ns ? wsx_poll_join : NULL);
	events = wsx_poll_file(poll, &joining.table);
	if (!events && joining.err)
		return wsx_poll_finish(poll, 0, joining.err);
	if (!timeout_ns) {
		atomic_or(WSX_POLL_TIMED_OUT, &poll->state);
	} else if (!events && timeout_ns < KTIME_MAX) {
		poll->timed = true;
		hrtimer_setup(&poll->timeout, wsx_poll_expire, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_SOFT);
		/* With slack, as poll(2) has, so that many timeouts share an interrupt. */
		hrtimer_start_range_ns(&poll->timeout, timeout_ns, timeout_ns >> 10,
				       HRTIMER_MODE_REL_SOFT);
	}
	return wsx_poll_decide(poll, events);
}
EXPORT_SYMBOL_GPL(wsx_poll_or_park);

/**
 * wsx_poll_cancel - end a task's wait, and all its later ones, with -ECANCELED
 * @poll: the task, parked or not; the caller keeps it from being freed
 *
 * Does not wait. It lasts until wsx_poll_init(), so it cannot miss a task that
 * is between two waits.
 *
 * Context: As wsx_spawn().
 */
void wsx_poll_cancel(struct wsx_poll *poll)
{
	wsx_poll_kick(poll, WSX_POLL_CANCELLED);
}
EXPORT_SYMBOL_GPL(wsx_poll_cancel);
