// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: suite-wsx remote|busy|pingpong|yield|chain UNITS
 *
 * The shapes of Tokio's scheduler benchmarks. Each call starts on a thread that is no
 * worker, allocates its tasks in one piece, and sleeps until they have counted down to
 * zero. So a lost task hangs the call, and a repeated one fails the program.
 */

#include <linux/completion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wsx/sync.h>

#include "host/host.h"
#include "tools/native/native.h"

#define SPAWNS		10000
#define PAIRS		1000
#define YIELDERS	200
#define YIELDS		1000
#define LINKS		1000
#define STALL_NS	10000

struct item {
	struct wsx_task task;
	unsigned int left;
};

struct pair {
	struct wsx_waiter pinger, ponger;
	struct wsx_channel ping, pong;
	void *slots[2];
};

static struct wsx_executor *ex;
static DECLARE_COMPLETION_ONSTACK(finished);
static atomic_t unfinished ____cacheline_aligned_in_smp;
static unsigned long units ____cacheline_aligned_in_smp;
static bool stalling = true;

static void finish(struct wsx_task *task)
{
	if (!atomic_dec_return(&unfinished))
		complete(&finished);
}

static void stall(struct wsx_task *task)
{
	for (u64 start = wsx_host_clock(); wsx_host_clock() - start < STALL_NS; )
		;
	if (READ_ONCE(stalling))
		wsx_yield(ex, task);
}

static void yield(struct wsx_task *task)
{
	if (--container_of(task, struct item, task)->left)
		wsx_yield(ex, task);
	else
		finish(task);
}

static void link_on(struct wsx_task *task)
{
	struct item *item = container_of(task, struct item, task);

	if (item->left == 1) {
		finish(task);
		return;
	}
	item[1].left = item->left - 1;
	wsx_task_init(&item[1].task, link_on);
	wsx_spawn(ex, &item[1].task);
}

static void *spawn_items(unsigned int room, unsigned int count, unsigned int left,
			 void (*fn)(struct wsx_task *))
{
	struct item *items = malloc(room * sizeof(*items));

	atomic_set(&unfinished, count);
	for (unsigned int i = 0; i < count; i++) {
		items[i].left = left;
		wsx_task_init(&items[i].task, fn);
		wsx_spawn(ex, &items[i].task);
	}
	units += room > count ? room : count * left;
	return items;
}

/* Goes on in @fn once @channel has an item. */
static void receive(struct wsx_channel *channel, struct wsx_waiter *waiter, void (*fn)(struct wsx_task *))
{
	waiter->task.fn = fn;
	if (!wsx_channel_recv_or_park(channel, waiter))
		fn(&waiter->task);
}

static void send_pong(struct wsx_task *task)
{
	if (wsx_channel_try_send(&container_of(task, struct pair, ponger.task)->pong, NULL))
		abort();
}

static void start_ponger(struct wsx_task *task)
{
	struct pair *pair = container_of(task, struct pair, ponger.task);

	receive(&pair->ping, &pair->ponger, send_pong);
}

static void start_pinger(struct wsx_task *task)
{
	struct pair *pair = container_of(task, struct pair, pinger.task);

	wsx_channel_init(&pair->ping, &pair->slots[0], 1);
	wsx_channel_init(&pair->pong, &pair->slots[1], 1);
	wsx_waiter_init(&pair->ponger, ex, start_ponger);
	wsx_spawn(ex, &pair->ponger.task);
	if (wsx_channel_try_send(&pair->ping, NULL))
		abort();
	receive(&pair->pong, &pair->pinger, finish);
}

static struct pair *pairs;

static void spawn_pairs(struct wsx_task *task)
{
	for (int i = 0; i < PAIRS; i++) {
		wsx_waiter_init(&pairs[i].pinger, ex, start_pinger);
		wsx_spawn(ex, &pairs[i].pinger.task);
	}
}

static void call(const char *name)
{
	struct wsx_task root = { .fn = spawn_pairs };
	void *memory = NULL;

	if (!strcmp(name, "pingpong")) {
		/* Kept, since a sender may still be in its channel at the end. */
		pairs = pairs ?: malloc(PAIRS * sizeof(*pairs));
		atomic_set(&unfinished, PAIRS);
		units += PAIRS;
		wsx_spawn(ex, &root);
	} else if (!strcmp(name, "yield")) {
		memory = spawn_items(YIELDERS, YIELDERS, YIELDS, yield);
	} else if (!strcmp(name, "chain")) {
		memory = spawn_items(LINKS, 1, LINKS, link_on);
	} else {
		memory = spawn_items(SPAWNS, SPAWNS, 1, finish);
	}
	wait_for_completion(&finished);
	if (!memory)
		wsx_synchronize(ex);
	free(memory);
}

int main(int argc, char **argv)
{
	unsigned int workers = sysconf(_SC_NPROCESSORS_ONLN), calls = 0;
	unsigned long wanted = strtoul(argv[2], NULL, 10);
	struct wsx_task stallers[2 * workers];
	static u64 times[1000];

	ex = wsx_native_create(workers, 0);
	for (unsigned int i = 0; !strcmp(argv[1], "busy") && i < 2 * workers; i++) {
		wsx_task_init(&stallers[i], stall);
		wsx_spawn(ex, &stallers[i]);
	}
	while (units < wanted / 4)
		call(argv[1]);
	units = 0;
	for (times[0] = wsx_host_clock(); units < wanted && calls < 999; times[++calls] = wsx_host_clock())
		call(argv[1]);
	printf("%lu %llu", units, (unsigned long long)(times[calls] - times[0]));
	for (unsigned int i = 0; i < calls; i++)
		printf(" %llu", (unsigned long long)(times[i + 1] - times[i]));
	WRITE_ONCE(stalling, false);
	wsx_executor_destroy(ex);
	return !!atomic_read(&unfinished);
}
