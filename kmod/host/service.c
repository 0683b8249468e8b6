// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which Ps are in service: those that the host wants and whose CPUs are online.
 * The others retire. If all that are wanted are offline, they work on other CPUs.
 */

#include "host/service.h"
#include "sched/sched.h"

/* In service or not. */
struct wsx_p *wsx_find_p(struct wsx_executor *ex, unsigned int cpu)
{
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++) {
		if (ex->ps[i]->cpu == cpu)
			return ex->ps[i];
	}
	return NULL;
}

/* After a change to any P's @wanted or @offline. Sleeps, in the RCU wait @grace. */
void wsx_review_ps(struct wsx_executor *ex, void (*grace)(void))
{
	bool any_serves = false, any_left = false, serves, retiring;
	struct wsx_p *p;
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++) {
		p = ex->ps[i];
		serves = p->wanted && !p->offline;
		any_left |= xchg(&ex->by_cpu[p->cpu], serves ? p : NULL) && !serves;
		any_serves |= serves;
	}
	wsx_layout_changed(ex);
	/* So that nothing reaches a P after it has emptied its FIFOs. */
	if (any_left)
		grace();
	for (i = 0; i < ex->nr_ps; i++) {
		p = ex->ps[i];
		retiring = !ex->by_cpu[p->cpu] && (any_serves || !p->wanted);
		if (retiring != p->retiring) {
			WRITE_ONCE(ex->nr_retired, ex->nr_retired + (retiring ? 1 : -1));
			/* Pairs with wsx_may_retire(). */
			smp_store_release(&p->retiring, retiring);
			wsx_p_rouse(p);
		}
	}
}
