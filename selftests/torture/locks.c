// SPDX-License-Identifier: GPL-2.0-only
/*
 * <wsx/sync.h>. Each wait comes with whatever will end it, so none is left at the close. A lock
 * that was taken is often given up by a later task.
 */

#include "torture.h"

#define UNITS_OF_SEMAPHORE 3

/* Runs @unit's function here, or as a task. */
static void go_on(struct actor *actor, struct unit *unit)
{
	struct wsx_task *task = &unit->waiter.task;

	if (pick(actor, 4))
		task->fn(task);
	else
		wsx_spawn(unit->arena->ex, task);
}

static void mutex_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);
	struct arena *arena = unit->arena;

	expect(arena->under_mutex == atomic_long_fetch_inc_relaxed(&arena->mutex_turns));
	expect(!wsx_mutex_trylock(&arena->mutex));
	arena->under_mutex++;
	wsx_mutex_unlock(&arena->mutex);
	unit_put(unit);
}

static bool lock_mutex(struct actor *actor, struct unit *unit)
{
	struct wsx_mutex *mutex = &actor->arena->mutex;

	if (!may_block(actor))
		return wsx_mutex_trylock(mutex) || wsx_mutex_lock_or_park(mutex, &unit->waiter);
	wsx_mutex_lock(mutex);
	return true;
}

static void use_mutex(struct actor *actor)
{
	struct unit *unit = unit_get(actor, mutex_task);

	if (unit && lock_mutex(actor, unit))
		go_on(actor, unit);
}

static bool has_token(void *arena)
{
	return atomic_read(&((struct arena *)arena)->tokens) > 0;
}

static void consumer_task(struct wsx_task *task)
{
	struct unit *unit = container_of(task, struct unit, waiter.task);

	expect(atomic_dec_return(&unit->arena->tokens) >= 0);
	mutex_task(task);
}

static void cond_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);
	struct arena *arena = unit->arena;

	unit_arm(unit, consumer_task);
	if (wsx_cond_wait_or_park(&arena->cond, &arena->mutex, has_token, arena, &unit->waiter))
		consumer_task(task);
}

static void producer_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	atomic_inc(&unit->arena->tokens);
	(roll(&unit->random, 4) ? wsx_cond_signal : wsx_cond_broadcast)(&unit->arena->cond);
	unit_put(unit);
}

/* Both or neither. */
static bool get_pair(struct actor *actor, struct unit *pair[2], void (*first)(struct wsx_task *),
		     void (*second)(struct wsx_task *))
{
	pair[0] = unit_get(actor, first);
	pair[1] = pair[0] ? unit_get(actor, second) : NULL;
	if (pair[0] && !pair[1])
		unit_put(pair[0]);
	return pair[1];
}

static void use_cond(struct actor *actor)
{
	struct arena *arena = actor->arena;
	struct unit *pair[2];

	if (!get_pair(actor, pair, cond_task, producer_task))
		return;
	if (may_block(actor)) {
		wsx_spawn(arena->ex, &pair[1]->waiter.task);
		wsx_mutex_lock(&arena->mutex);
		expect(!wsx_cond_wait(&arena->cond, &arena->mutex, has_token, arena));
		consumer_task(&pair[0]->waiter.task);
		return;
	}
	if (lock_mutex(actor, pair[0]))
		go_on(actor, pair[0]);
	go_on(actor, pair[1]);
}

static void reader_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);
	struct arena *arena = unit->arena;

	atomic_inc(&arena->readers);
	expect(arena->under_rwlock % 2 == 0);
	atomic_dec(&arena->readers);
	wsx_rwlock_unlock(&arena->rwlock);
	unit_put(unit);
}

static void writer_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);
	struct arena *arena = unit->arena;

	expect(arena->under_rwlock++ % 2 == 0);
	expect(!atomic_fetch_add(0, &arena->readers));
	arena->under_rwlock++;
	wsx_rwlock_unlock(&arena->rwlock);
	unit_put(unit);
}

static void use_rwlock(struct actor *actor)
{
	struct wsx_rwlock *lock = &actor->arena->rwlock;
	bool write = !pick(actor, 3);
	struct unit *unit = unit_get(actor, write ? writer_task : reader_task);

	if (!unit)
		return;
	if (may_block(actor))
		(write ? wsx_write_lock : wsx_read_lock)(lock);
	else if (!(write ? wsx_write_lock_or_park : wsx_read_lock_or_park)(lock, &unit->waiter))
		return;
	go_on(actor, unit);
}

static void up_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	atomic_dec(&unit->arena->holders);
	wsx_semaphore_up(&unit->arena->semaphore);
	unit_put(unit);
}

static void holder_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	expect(atomic_inc_return(&unit->arena->holders) <= UNITS_OF_SEMAPHORE);
	unit_arm(unit, up_task);
	wsx_yield(unit->arena->ex, task);
}

static void use_semaphore(struct actor *actor)
{
	struct wsx_semaphore *sem = &actor->arena->semaphore;
	struct unit *unit = unit_get(actor, holder_task);

	if (!unit)
		return;
	if (may_block(actor))
		expect(!wsx_semaphore_down(sem));
	else if (!wsx_semaphore_trydown(sem) && !wsx_semaphore_down_or_park(sem, &unit->waiter))
		return;
	go_on(actor, unit);
}

static void sent_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	expect(!unit->waiter.err);
	atomic_long_add(unit->value, &unit->arena->in_transit);
	unit_put(unit);
}

static void received_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	expect(!unit->waiter.err);
	atomic_long_sub((long)unit->waiter.item, &unit->arena->in_transit);
	unit_put(unit);
}

static void transfer(struct actor *actor, struct unit *unit, bool send, bool block)
{
	struct wsx_channel *channel = &actor->arena->channel;
	struct wsx_waiter *waiter = &unit->waiter;
	void *item = (void *)unit->value;
	int err = -EAGAIN;

	if (block)
		err = send ? wsx_channel_send(channel, item) :
			     wsx_channel_recv(channel, &waiter->item);
	else if (pick(actor, 2))
		err = send ? wsx_channel_try_send(channel, item) :
			     wsx_channel_try_recv(channel, &waiter->item);
	if (err == -EAGAIN)
		err = send ? wsx_channel_send_or_park(channel, item, waiter) :
			     wsx_channel_recv_or_park(channel, waiter);
	if (err != -EINPROGRESS && expect(!err))
		go_on(actor, unit);
}

static void use_channel(struct actor *actor)
{
	bool receive_first = pick(actor, 2);
	struct unit *pair[2];

	if (!get_pair(actor, pair, sent_task, received_task))
		return;
	pair[0]->value = pick(actor, INT_MAX);
	pair[1]->value = 0;
	transfer(actor, pair[receive_first], !receive_first, false);
	transfer(actor, pair[!receive_first], receive_first, may_block(actor));
}

static void open_locks(struct actor *owner)
{
	struct arena *arena = owner->arena;

	wsx_mutex_init(&arena->mutex);
	wsx_cond_init(&arena->cond);
	wsx_rwlock_init(&arena->rwlock);
	wsx_semaphore_init(&arena->semaphore, UNITS_OF_SEMAPHORE);
	wsx_channel_init(&arena->channel, arena->slots, pick(owner, NR_EACH + 1));
}

static void refused_task(struct wsx_task *task)
{
	struct unit *unit = unit_runs(task);

	expect(unit->waiter.err == -EPIPE);
	unit_put(unit);
}

static void close_locks(struct actor *owner)
{
	struct wsx_channel *channel = &owner->arena->channel;
	unsigned int left = pick(owner, 4);
	struct unit *unit;

	while (left-- && (unit = unit_get(owner, refused_task)))
		expect(wsx_channel_recv_or_park(channel, &unit->waiter) == -EINPROGRESS);
	wsx_channel_close(channel);
	expect(wsx_channel_try_send(channel, NULL) == -EPIPE);
}

static void audit_locks(struct arena *arena)
{
	unsigned int units = 0;

	while (wsx_semaphore_trydown(&arena->semaphore))
		units++;
	expect(units == UNITS_OF_SEMAPHORE);
	expect(wsx_mutex_trylock(&arena->mutex));
	expect(!atomic_read(&arena->tokens) && !atomic_long_read(&arena->in_transit));
}

static const struct action actions[] = {
	{ use_mutex,		IN_HARDIRQ,	1 },
	{ use_cond,		IN_HARDIRQ,	1 },
	{ use_rwlock,		IN_HARDIRQ,	1 },
	{ use_semaphore,	IN_HARDIRQ,	1 },
	{ use_channel,		IN_HARDIRQ,	1 },
	{}
};

const struct family lock_family = {
	.actions = actions, .open = open_locks, .close = close_locks, .audit = audit_locks,
};
