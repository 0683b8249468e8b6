// SPDX-License-Identifier: GPL-2.0-only
/* A first task. */

#include <linux/completion.h>
#include <linux/module.h>
#include <wsx/executor.h>

struct greeting {
	struct wsx_task task;
	struct completion done;
	const char *whom;
};

static struct greeting hello = { .whom = "world" };

static void greet(struct wsx_task *task)
{
	struct greeting *greeting = container_of(task, struct greeting, task);

	pr_info("hello, %s, from %s\n", greeting->whom, current->comm);
	complete(&greeting->done);
}

static int __init hello_init(void)
{
	init_completion(&hello.done);
	wsx_task_init(&hello.task, greet);
	wsx_spawn(wsx_system, &hello.task);
	wait_for_completion(&hello.done);
	return 0;
}
module_init(hello_init);

static void __exit hello_exit(void)
{
	/* greet() has signalled, but it may not have returned. */
	wsx_synchronize(wsx_system);
}
module_exit(hello_exit);

MODULE_DESCRIPTION("wsx example: a first task");
MODULE_LICENSE("GPL");
