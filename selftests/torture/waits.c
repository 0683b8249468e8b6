// SPDX-License-Identifier: GPL-2.0-only
/* <wsx/timer.h> and <wsx/poll.h>. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/slab.h>

#include "torture.h"

static void shared_timer_rings(struct wsx_timer *timer)
{
	count_tasks(1);
	atomic_dec(&container_of(timer, struct arena_timer, timer)->owed);
}

static void use_shared_timer(struct actor *actor)
{
	struct arena_timer *shared = one_of(actor, actor->arena->timers);

	if (pick(actor, 3))
		atomic_add(!wsx_timer_start(&shared->timer, skewed(actor, 30)), &shared->owed);
	else
		atomic_sub(wsx_timer_cancel(&shared->timer), &shared->owed);
}

struct own_timer {
	struct wsx_timer timer;
	u64 not_before;
	unsigned int rings;
};

static void own_timer_rings(struct wsx_timer *timer)
{
	struct own_timer *own = container_of(timer, struct own_timer, timer);

	count_tasks(1);
	expect(ktime_get_ns() >= own->not_before);
	udelay(8);
	own->rings++;
}

static void free_timer_at_its_deadline(struct actor *actor)
{
	struct own_timer *own = kzalloc(sizeof(*own), GFP_KERNEL | __GFP_NOFAIL);
	unsigned int us = pick(actor, 200);
	bool was_pending;

	wsx_timer_init(&own->timer, actor->arena->ex, own_timer_rings);
	own->not_before = ktime_get_ns() + us * NSEC_PER_USEC;
	wsx_timer_start(&own->timer, us * NSEC_PER_USEC);
	fsleep(us + pick(actor, 50));
	was_pending = wsx_timer_cancel_sync(&own->timer);
	expect(own->rings + was_pending == 1);
	kfree(own);
}

static __poll_t poll_arena(struct file *file, poll_table *table)
{
	struct arena *arena = file->private_data;

	poll_wait(file, &arena->queues[0], table);
	poll_wait(file, &arena->queues[1], table);
	return READ_ONCE(arena->ready) ? EPOLLIN : 0;
}

static void set_ready(struct actor *actor, bool ready)
{
	WRITE_ONCE(actor->arena->ready, ready);
	wake_up_poll(one_of(actor, actor->arena->queues), EPOLLIN);
}

static void change_readiness(struct actor *actor)
{
	set_ready(actor, !pick(actor, 3));
}

static void polled_task(struct wsx_task *task)
{
	struct arena_poll *slot = container_of(task, struct arena_poll, poll.task);
	struct wsx_poll *poll = &slot->poll;

	count_tasks(1);
	expect(atomic_xchg_relaxed(&slot->armed, 0) == 1);
	expect(poll->err == -ETIME || poll->err == -ECANCELED || poll->events == EPOLLIN);
	atomic_set_release(&slot->busy, 0);
}

static void start_poll(struct actor *actor)
{
	struct arena *arena = actor->arena;
	struct arena_poll *slot = one_of(actor, arena->polls);
	u64 timeout = pick(actor, 3) ? skewed(actor, 20) : WSX_NO_TIMEOUT;

	if (atomic_xchg(&slot->busy, 1))
		return;
	wsx_poll_init(&slot->poll, arena->ex, polled_task);
	atomic_set(&slot->armed, 1);
	if (wsx_poll_or_park(&slot->poll, arena->file, EPOLLIN, timeout) != -EINPROGRESS)
		polled_task(&slot->poll.task);
}

static void cancel_poll(struct actor *actor)
{
	wsx_poll_cancel(&one_of(actor, actor->arena->polls)->poll);
}

static void open_waits(struct actor *owner)
{
	/* It has no owner, or the module could never unload. */
	static const struct file_operations fops = { .poll = poll_arena };
	struct arena *arena = owner->arena;
	unsigned int i;

	init_waitqueue_head(&arena->queues[0]);
	init_waitqueue_head(&arena->queues[1]);
	await(!IS_ERR(arena->file = anon_inode_getfile("torture", &fops, arena, O_RDONLY)));
	for (i = 0; i < NR_EACH; i++) {
		wsx_timer_init(&arena->timers[i].timer, arena->ex, shared_timer_rings);
		wsx_poll_init(&arena->polls[i].poll, arena->ex, polled_task);
	}
}

static void close_waits(struct actor *owner)
{
	struct arena *arena = owner->arena;
	bool cancel = pick(owner, 2);
	unsigned int i;

	if (!cancel)
		set_ready(owner, true);
	for (i = 0; i < NR_EACH; i++) {
		atomic_sub(wsx_timer_cancel_sync(&arena->timers[i].timer), &arena->timers[i].owed);
		expect(!atomic_read(&arena->timers[i].owed));
		if (cancel)
			wsx_poll_cancel(&arena->polls[i].poll);
		await(!atomic_read_acquire(&arena->polls[i].busy));
	}
	__fput_sync(arena->file);
}

static const struct action actions[] = {
	{ use_shared_timer,		IN_HARDIRQ,	4 },
	{ cancel_poll,			IN_HARDIRQ,	1 },
	{ change_readiness,		IN_SOFTIRQ,	2 },
	{ start_poll,			IN_TASK,	6 },
	{ free_timer_at_its_deadline,	IN_THREAD,	2 },
	{}
};

const struct family wait_family = { .actions = actions, .open = open_waits, .close = close_waits };
