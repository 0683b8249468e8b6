// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bounded channel. Senders wait only while it is full and receivers only
 * while it is empty, so its waiters are all of one kind; senders are marked
 * exclusive. Whoever wakes a waiter has done its transfer for it.
 */

#include "lib/waiter.h"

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
	if (channel->closed)
		return -EPIPE;
	if (!waiter)
		return -EAGAIN;
	waiter->exclusive = sender;
	waiter->item = item;
	waiter->err = 0;
	list_add_tail(&waiter->node, &channel->waiters.list);
	return -EINPROGRESS;
}

static __always_inline int wsx_send(struct wsx_channel *channel, void *item,
				    struct wsx_waiter *waiter)
{
	struct wsx_waiter *receiver;
	unsigned long flags;
	int err = 0;

	raw_spin_lock_irqsave(&channel->waiters.lock, flags);
	receiver = wsx_pop_peer(channel, false);
	if (receiver)
		receiver->item = item;
	else if (channel->len < channel->capacity && !channel->closed)
		channel->slots[wsx_slot_after(channel, channel->len++)] = item;
	else
		err = wsx_channel_park(channel, waiter, true, item);
	raw_spin_unlock_irqrestore(&channel->waiters.lock, flags);
	wsx_wake_waiter(receiver);
	return err;
}

static __always_inline int wsx_recv(struct wsx_channel *channel, void **item,
				    struct wsx_waiter *waiter)
{
	struct wsx_waiter *sender;
	unsigned long flags;
	int err = 0;

	raw_spin_lock_irqsave(&channel->waiters.lock, flags);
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
	raw_spin_unlock_irqrestore(&channel->waiters.lock, flags);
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
 * @waiter: the task. After a wait, &wsx_waiter.err has the result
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
 * @waiter: the task. The item is &wsx_waiter.item, and after a wait &wsx_waiter.err
 *	has the result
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
		raw_spin_lock_irqsave(&channel->waiters.lock, flags);
		channel->closed = true;
		first = wsx_pop_waiter(&channel->waiters);
		if (first)
			first->err = -EPIPE;
		more = !list_empty(&channel->waiters.list);
		raw_spin_unlock_irqrestore(&channel->waiters.lock, flags);
		wsx_wake_waiter(first);
	} while (more);
}
EXPORT_SYMBOL_GPL(wsx_channel_close);
