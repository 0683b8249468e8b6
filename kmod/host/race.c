// SPDX-License-Identifier: GPL-2.0-only
/* Delays at the race points, for test builds only. */

#include <linux/delay.h>
#include <linux/export.h>
#include <linux/hash.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>

#include "host/race.h"

static unsigned int race_odds;
module_param(race_odds, uint, 0644);
MODULE_PARM_DESC(race_odds, "Delay one in so many callers at the race points; 0 for none");

static DEFINE_PER_CPU(u32, wsx_race_visits);

void wsx_race_point(void)
{
	unsigned int odds = READ_ONCE(race_odds);
	u32 random;

	if (!odds)
		return;
	/* A count that an interrupt upsets is as good. */
	random = hash_32(data_race(this_cpu_inc_return(wsx_race_visits)), 32);
	random = hash_32(random ^ random >> 15, 24);
	/* Up to 256 us, and mostly far less. */
	if ((random >> 8) % odds == 0)
		udelay(1 + ((random & 255) >> (random & 7)));
}
EXPORT_SYMBOL_GPL(wsx_race_point);
