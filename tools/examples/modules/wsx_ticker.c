// SPDX-License-Identifier: GPL-2.0-only
/* A timer that starts itself again, and how to unload while it does. */

#include <linux/module.h>
#include <wsx/timer.h>

static struct wsx_timer ticker;
static unsigned int ticks;
module_param(ticks, uint, 0444);

static void tick(struct wsx_timer *timer)
{
	ticks++;
	wsx_timer_start(timer, 10 * NSEC_PER_MSEC);
}

static int __init ticker_init(void)
{
	wsx_timer_init(&ticker, wsx_system, tick);
	wsx_timer_start(&ticker, 0);
	return 0;
}
module_init(ticker_init);

static void __exit ticker_exit(void)
{
	wsx_timer_cancel_sync(&ticker);
}
module_exit(ticker_exit);

MODULE_DESCRIPTION("wsx example: a timer");
MODULE_LICENSE("GPL");
