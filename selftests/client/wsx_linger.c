// SPDX-License-Identifier: GPL-2.0-only
/* Its task stays in this module's text long after it has signalled its end. */

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <wsx/executor.h>

static DECLARE_COMPLETION(ended);
static struct wsx_task last_task;
static bool returned;

static void linger(struct wsx_task *task)
{
	complete(&ended);
	msleep(200);
	WRITE_ONCE(returned, true);
}

static int __init linger_init(void)
{
	wsx_task_init(&last_task, linger);
	return 0;
}
module_init(linger_init);

static void __exit linger_exit(void)
{
	wsx_spawn(wsx_system, &last_task);
	wait_for_completion(&ended);
	wsx_synchronize(wsx_system);
	WARN_ON(!READ_ONCE(returned));
}
module_exit(linger_exit);

MODULE_DESCRIPTION("wsx test client that unloads under its own task");
MODULE_LICENSE("GPL");
