// SPDX-License-Identifier: GPL-2.0-only
/* sync.channel, whose peers are programs. */

#include <linux/vmalloc.h>
#include <wsx/sync.h>

#include "bench.h"

#define PAIRS 1000

/* Receives a number, and sends the next to its partner. */
struct player {
	struct wsx_waiter waiter;
	struct wsx_channel channel;
	void *slot;
	struct player *partner;
	unsigned long turns, last;
} ____cacheline_aligned_in_smp;

static void play(struct wsx_task *task)
{
	struct player *player = container_of(task, struct player, waiter.task);

	do {
		player->last = (unsigned long)player->waiter.item;
		WARN_ON(wsx_channel_try_send(&player->partner->channel, player->waiter.item + 1));
		if (!--player->turns) {
			bench_finish();
			return;
		}
	} while (!wsx_channel_recv_or_park(&player->channel, &player->waiter));
}

/* @count is the number of messages. */
s64 bench_channel(const char *row, enum bench_contestant who, unsigned int count)
{
	unsigned long i, sum = 0, turns = count / (2 * PAIRS);
	struct player *players;
	s64 took;

	if (count % (2 * PAIRS))
		return -EINVAL;
	players = vcalloc(2 * PAIRS, sizeof(*players));
	if (!players)
		return -ENOMEM;
	bench_expect(2 * PAIRS);

	bench_start();
	for (i = 0; i < 2 * PAIRS; i++) {
		players[i].partner = &players[i ^ 1];
		players[i].turns = turns;
		wsx_waiter_init(&players[i].waiter, wsx_system, play);
		wsx_channel_init(&players[i].channel, &players[i].slot, 1);
		WARN_ON(!wsx_channel_recv_or_park(&players[i].channel, &players[i].waiter));
		if (i % 2)
			WARN_ON(wsx_channel_try_send(&players[i].channel, NULL));
	}
	bench_await();
	took = bench_stop();
	bench_peers_flush();
	for (i = 0; i < 2 * PAIRS; i += 2)
		sum += players[i].last + 1;
	vfree(players);
	return sum == count ? took : -EBADE;
}
