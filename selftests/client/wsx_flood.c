// SPDX-License-Identifier: GPL-2.0-only
/* Keeps wsx_system busy for as long as it is loaded. */

#include <linux/completion.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <wsx/executor.h>

static struct wsx_task tasks[2000];
static atomic_t alive = ATOMIC_INIT(ARRAY_SIZE(tasks));
static DECLARE_COMPLETION(all_ended);
static bool stopping;

/* The longest that no task ran. */
static unsigned int pause_ms;
module_param(pause_ms, uint, 0444);

static void again(struct wsx_task *task)
{
	static unsigned long last;
	unsigned long before = READ_ONCE(last), now = jiffies;

	if (before && time_after(now, before + msecs_to_jiffies(READ_ONCE(pause_ms))))
		WRITE_ONCE(pause_ms, jiffies_to_msecs(now - before));
	WRITE_ONCE(last, now);
	if (!READ_ONCE(stopping))
		wsx_spawn(wsx_system, task);
	else if (atomic_dec_and_test(&alive))
		complete(&all_ended);
}

static int __init flood_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tasks); i++) {
		wsx_task_init(&tasks[i], again);
		wsx_spawn(wsx_system, &tasks[i]);
	}
	return 0;
}
module_init(flood_init);

static void __exit flood_exit(void)
{
	WRITE_ONCE(stopping, true);
	wait_for_completion(&all_ended);
	wsx_synchronize(wsx_system);
}
module_exit(flood_exit);

MODULE_DESCRIPTION("wsx test client that floods the executor");
MODULE_LICENSE("GPL");
