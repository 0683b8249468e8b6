// SPDX-License-Identifier: GPL-2.0-only
/* Tasks take turns at a mutex, and hold no thread while they wait. */

#include <linux/completion.h>
#include <linux/module.h>
#include <wsx/sync.h>

static struct wsx_waiter waiters[100];
static struct wsx_mutex mutex;
static unsigned int turns;
static DECLARE_COMPLETION(all_done);

static void locked(struct wsx_task *task)
{
	if (++turns == ARRAY_SIZE(waiters))
		complete(&all_done);
	wsx_mutex_unlock(&mutex);
}

static void take_turn(struct wsx_waiter *waiter)
{
	wsx_waiter_init(waiter, wsx_system, locked);
	if (wsx_mutex_lock_or_park(&mutex, waiter))
		locked(&waiter->task);
}

static int __init turns_init(void)
{
	unsigned int i;

	wsx_mutex_init(&mutex);
	/* Held meanwhile, so that they all park. */
	wsx_mutex_lock(&mutex);
	for (i = 0; i < ARRAY_SIZE(waiters); i++)
		take_turn(&waiters[i]);
	wsx_mutex_unlock(&mutex);
	wait_for_completion(&all_done);
	pr_info("%u tasks took a turn\n", turns);
	return 0;
}
module_init(turns_init);

static void __exit turns_exit(void)
{
	wsx_synchronize(wsx_system);
}
module_exit(turns_exit);

MODULE_DESCRIPTION("wsx example: a mutex that parks tasks");
MODULE_LICENSE("GPL");
