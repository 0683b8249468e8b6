/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For what a KUnit test cannot do. Two items queue themselves at each tick, and
 * note their longest pause; or, with deadlock=1, lockdep must speak up.
 */

#include <linux/delay.h>
#include <linux/module.h>

#include "compat.h"

static bool deadlock;
module_param(deadlock, bool, 0);
static unsigned int pause_ms[2];	/* the second is freezable */
module_param_array(pause_ms, uint, NULL, 0444);

static struct ticker {
	struct workqueue_struct *wq;
	struct delayed_work dwork;
	unsigned long last;
} tickers[2];

static void tick(struct work_struct *work)
{
	struct ticker *ticker = container_of(work, struct ticker, dwork.work);
	unsigned int *longest = &pause_ms[ticker - tickers];

	*longest = max(*longest, jiffies_to_msecs(jiffies - ticker->last));
	ticker->last = jiffies;
	queue_delayed_work(ticker->wq, &ticker->dwork, 1);
}

static DEFINE_MUTEX(inverted);

static void take_mutex(struct work_struct *work)
{
	guard(mutex)(&inverted);
}

static DECLARE_WORK(taker, take_mutex);

/* The item has ended by then, so this could deadlock and does not. */
static void flush_under_its_mutex(struct workqueue_struct *wq)
{
	queue_work(wq, &taker);
	while (work_busy(&taker))
		msleep(20);
	guard(mutex)(&inverted);
	flush_workqueue(wq);
}

static int __init probe_init(void)
{
	unsigned int i;

	tickers[0].wq = alloc_workqueue("probe", WQ_UNBOUND, 0);
	if (!tickers[0].wq)
		return -ENOMEM;
	tickers[1].wq = alloc_workqueue("probe_freezable", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (!tickers[1].wq) {
		destroy_workqueue(tickers[0].wq);
		return -ENOMEM;
	}
	if (deadlock)
		flush_under_its_mutex(tickers[0].wq);
	for (i = 0; i < 2; i++) {
		tickers[i].last = jiffies;
		INIT_DELAYED_WORK(&tickers[i].dwork, tick);
		queue_delayed_work(tickers[i].wq, &tickers[i].dwork, 0);
	}
	return 0;
}
module_init(probe_init);

static void __exit probe_exit(void)
{
	unsigned int i;

	for (i = 0; i < 2; i++) {
		cancel_delayed_work_sync(&tickers[i].dwork);
		destroy_workqueue(tickers[i].wq);
	}
}
module_exit(probe_exit);

MODULE_DESCRIPTION("Workqueue conformance: freezing and lockdep");
MODULE_LICENSE("GPL");
