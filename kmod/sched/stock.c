// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stocked map, which keeps a search from visiting every P of a large machine.
 *
 *   producer                        searcher that found the P empty
 *   --------                        -------------------------------
 *   put work on the P               clear its bit
 *   full barrier                    full barrier
 *   if its bit is clear, set it     if it has work, set the bit again
 *
 * So a P with work has its bit, except while a searcher is between those steps.
 * That searcher has yet to take its last look, and so answers for the work.
 *
 * Each visit in vain beyond a few clears a bit that a producer had set, which bounds
 * the cost for each task.
 */

#include "sched/sched.h"

bool wsx_mark_stocked(struct wsx_p *p)
{
	if (test_bit(p->index, p->ex->stocked))
		return false;
	wsx_race_point();
	set_bit(p->index, p->ex->stocked);
	/* Stands in for the producer's own, which pairs with wsx_park() and wsx_pass_on(). */
	smp_mb__after_atomic();
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_mark_stocked);

/* A slot counts only during the task that its watch last saw. The watch marks the P again. */
static bool wsx_is_worth_a_visit(struct wsx_p *p)
{
	return wsx_has_queued(p) || wsx_has_forks(p) ||
	       (READ_ONCE(p->next) && READ_ONCE(p->next_watch.mark) == wsx_started(p));
}

/* For a P that is counted in nr_searching. */
void wsx_prune(struct wsx_p *victim)
{
	if (victim->index < WSX_FIXED_PS || wsx_is_worth_a_visit(victim))
		return;
	wsx_race_point();
	clear_bit(victim->index, victim->ex->stocked);
	/* Pairs with the barrier before each wsx_stock(). */
	smp_mb__after_atomic();
	wsx_race_point();
	if (wsx_is_worth_a_visit(victim))
		wsx_mark_stocked(victim);
}

bool wsx_too_many_stocked(struct wsx_executor *ex)
{
	unsigned int word, count = 0;

	for (word = 0; word < BITS_TO_LONGS(wsx_nr_ps(ex)); word++)
		count += hweight_long(READ_ONCE(ex->stocked[word]));
	return count > WSX_FIXED_PS + WSX_SPARE_STOCKED;
}
EXPORT_SYMBOL_IF_KUNIT(wsx_too_many_stocked);
