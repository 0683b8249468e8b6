// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bounded channel. Senders wait only while it is full and receivers only
 * while it is empty, so its waiters are all of one kind; senders are marked
 * exclusive. Whoever wakes a waiter has done its transfer for it.
 *
 * Most often a channel is empty, with at most one task waiting to receive. That
 * state is all in @lone, NULL or the waiter, and changes without the lock.
 */

#include "lib/waiter.h"

/* In @lone: any other state. */
#define WSX_SEE_LOCK ((struct wsx_waiter *)1)

/**
 * wsx_channel_init - prepare a channel of pointers
 * @channel: the channel
 * @slots: room for @capacity items, for as long as the channel is used
 * @capacity: up to INT_MAX. With 0, each sender waits for a receiver
 *
 * Context: Any context.
 */
void wsx_channel_init(struct wsx_channel *channel, void **slots, unsigned int capacity)
{
	*channel = (struct wsx_channel){ .slots = slots, .capacity = capacity };
	wsx_waiters_init(&channel->waiters);
}
EXPORT_SYMBOL_GPL(wsx_channel_init);

static __always_inline unsigned long wsx_channel_lock(struct wsx_channel *channel)
	__acquires(&channel->waiters.lock)
{
	struct wsx_waiter *lone;
	unsigned long flags;

	raw_spin_lock_irqsave(&channel->waiters.lock, flags);
	if (READ_ONCE(channel->lone) != WSX_SEE_LOCK) {
		lone = xchg(&channel->lone, WSX_SEE_LOCK);
		if (lone) {
			lone->exclusive = false;
			list_add(&lone->node, &channel->waiters.list);
		}
	}
	return flags;
}

static __always_inline void wsx_channel_unlock(struct wsx_channel *channel, unsigned long flags)
	__releases(&channel->waiters.lock)
{
	if (!channel->len && !channel->closed && list_empty(&channel->waiters.list))
		WRITE_ONCE(channel->lone, NULL);
	raw_spin_unlock_irqrestore(&channel->waiters.lock, flags);
}

static __always_inline unsigned int wsx_slot_after(struct wsx_channel *channel, unsigned int n)
{
	n += channel->first;
	return n < channel->capacity ? n : n - channel->capacity;
}

/* Takes the first waiter off the list if it is of the given kind. */
static __always_inline struct wsx_waiter *wsx_pop_peer(struct wsx_channel *channel, bool sender)
{
	struct wsx_waiter *first = wsx_first_waiter(&channel->waiters);

	if (!first || first->exclusive != sender || channel->closed)
		return NULL;
	return wsx_pop_waiter(&channel->waiters);
}

/* The transfer cannot be done now. @waiter may be NULL. */
static __always_inline int wsx_channel_park(struct wsx_channel *channel, struct wsx_waiter *waiter,
					    bool sender, void *item)
{
	if (!waiter)
		return channel->closed ? -EPIPE : -EAGAIN;
	if (channel->closed) {
		waiter->err = -EPIPE;
		return -EPIPE;
	}
	waiter->exclusive = sender;
	waiter->item = item;
	list_add_tail(&waiter->node, &channel->waiters.list);
	return -EINPROGRESS;
}

static __always_inline int wsx_send(struct wsx_channel *channel, void *item,
				    struct wsx_waiter *waiter)
{
	struct wsx_waiter *receiver = READ_ONCE(channel->lone);
	unsigned long flags;
	int err = 0;

	if (waiter)
		waiter->err = 0;
	wsx_race_point();
	if (receiver && receiver != WSX_SEE_LOCK && try_cmpxchg(&channel->lone, &receiver, NULL)) {
		receiver->item = item;
		wsx_wake_waiter(receiver);
		return 0;
	}
	flags = wsx_channel_lock(channel);
	receiver = wsx_pop_peer(channel, false);
	if (receiver)
		receiver->item = item;
	else if (channel->len < channel->capacity && !channel->closed)
		channel->slots[wsx_slot_after(channel, channel->len++)] = item;
	else
		err = wsx_channel_park(channel, waiter, true, item);
	wsx_channel_unlock(channel, flags);
	wsx_wake_waiter(receiver);
	return err;
}

static __always_inline int wsx_recv(struct wsx_channel *channel, void **item,
				    struct wsx_waiter *waiter)
{
	struct wsx_waiter *sender;
	unsigned long flags;
	int err = 0;

	if (waiter) {
		waiter->err = 0;
		/* A thread must be on the list, to leave it if it is killed. */
		if (waiter->ex && !READ_ONCE(channel->lone) &&
		    !cmpxchg(&channel->lone, NULL, waiter))
			return -EINPROGRESS;
	}
	flags = wsx_channel_lock(channel);
	sender = wsx_pop_peer(channel, true);
	if (channel->len) {
		*item = channel->slots[channel->first];
		/* With a sender waiting it is full, so the slot just read comes last. */
		if (sender)
			channel->slots[channel->first] = sender->item;
		else
			channel->len--;
		channel->first = wsx_slot_after(channel, 1);
	} else if (sender) {
		*item = sender->item;
	} else {
		err = wsx_channel_park(channel, waiter, false, NULL);
	}
	wsx_channel_unlock(channel, flags);
	wsx_wake_waiter(sender);
	return err;
}

static int wsx_channel_sleep(struct wsx_channel *channel, struct wsx_sleeper *sleeper, int err)
{
	if (err != -EINPROGRESS)
		return err;
	return wsx_sleep_killable(sleeper, &channel->waiters) ?: sleeper->waiter.err;
}

/**
 * wsx_channel_send_or_park - send an item, or park a task until it is sent
 * @channel: the channel
 * @item: the item
 * @waiter: the task. &wsx_waiter.err has the final result either way
 *
 * Context: As wsx_spawn().
 * Return: 0, -EINPROGRESS if @waiter is parked, or -EPIPE if the channel is closed.
 */
int wsx_channel_send_or_park(struct wsx_channel *channel, void *item, struct wsx_waiter *waiter)
{
	return wsx_send(channel, item, waiter);
}
EXPORT_SYMBOL_GPL(wsx_channel_send_or_park);

/**
 * wsx_channel_recv_or_park - take the oldest item, or park a task until it has one
 * @channel: the channel
 * @waiter: the task. The item is &wsx_waiter.item, and &wsx_waiter.err has the
 *	final result either way
 *
 * Context: As wsx_spawn().
 * Return: 0, -EINPROGRESS if @waiter is parked, or -EPIPE if the channel is
 * closed and empty.
 */
int wsx_channel_recv_or_park(struct wsx_channel *channel, struct wsx_waiter *waiter)
{
	return wsx_recv(channel, &waiter->item, waiter);
}
EXPORT_SYMBOL_GPL(wsx_channel_recv_or_park);

/**
 * wsx_channel_try_send - send an item if that needs no wait
 * @channel: the channel
 * @item: the item
 *
 * Context: As wsx_spawn().
 * Return: 0, -EAGAIN, or -EPIPE if the channel is closed.
 */
int wsx_channel_try_send(struct wsx_channel *channel, void *item)
{
	return wsx_channel_send_or_park(channel, item, NULL);
}
EXPORT_SYMBOL_GPL(wsx_channel_try_send);

/**
 * wsx_channel_try_recv - take the oldest item if there is one
 * @channel: the channel
 * @item: where to put it
 *
 * Context: As wsx_spawn().
 * Return: 0, -EAGAIN, or -EPIPE if the channel is closed and empty.
 */
int wsx_channel_try_recv(struct wsx_channel *channel, void **item)
{
	return wsx_recv(channel, item, NULL);
}
EXPORT_SYMBOL_GPL(wsx_channel_try_recv);

/**
 * wsx_channel_send - sleep until an item is sent
 * @channel: the channel
 * @item: the item
 *
 * Context: Process context; sleeps.
 * Return: 0, -EPIPE if the channel is closed, or -EINTR if the caller was killed first.
 */
int wsx_channel_send(struct wsx_channel *channel, void *item)
{
	struct wsx_sleeper sleeper;
	int err;

	might_sleep();
	err = wsx_channel_send_or_park(channel, item, wsx_sleeper_init(&sleeper));
	return wsx_channel_sleep(channel, &sleeper, err);
}
EXPORT_SYMBOL_GPL(wsx_channel_send);

/**
 * wsx_channel_recv - sleep until the caller has the oldest item
 * @channel: the channel
 * @item: where to put it
 *
 * Context: Process context; sleeps.
 * Return: 0, -EPIPE if the channel is closed and empty, or -EINTR if the caller
 * was killed first.
 */
int wsx_channel_recv(struct wsx_channel *channel, void **item)
{
	struct wsx_sleeper sleeper;
	int err;

	might_sleep();
	err = wsx_channel_recv_or_park(channel, wsx_sleeper_init(&sleeper));
	err = wsx_channel_sleep(channel, &sleeper, err);
	if (!err)
		*item = sleeper.waiter.item;
	return err;
}
EXPORT_SYMBOL_GPL(wsx_channel_recv);

/**
 * wsx_channel_close - end every wait and every later send with -EPIPE
 * @channel: the channel; the items that it holds can still be received
 *
 * Context: As wsx_spawn().
 */
void wsx_channel_close(struct wsx_channel *channel)
{
	struct wsx_waiter *first;
	unsigned long flags;
	bool more;

	do {
		flags = wsx_channel_lock(channel);
		channel->closed = true;
		first = wsx_pop_waiter(&channel->waiters);
		if (first)
			first->err = -EPIPE;
		more = !list_empty(&channel->waiters.list);
		wsx_channel_unlock(channel, flags);
		wsx_wake_waiter(first);
	} while (more);
}
EXPORT_SYMBOL_GPL(wsx_channel_close);
