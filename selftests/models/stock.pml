/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kmod/sched/stock.c, with idle.c: the stocked map loses no wake-up.
 *
 * A producer puts TASKS tasks on a victim that is not a fixed P and never runs
 * them itself. Two other Ps search, prune and park. Any task may run for ever, so
 * once nothing moves, no P may be asleep while the victim has a task.
 *
 * The victim's queue is a count, and a visit may miss it. Sleep is a wait for a
 * claim; idle.pml has the rest of it.
 *
 * Broken by: NO_SECOND_LOOK, NO_CLEAR_BARRIER, NO_SET_BARRIER, NO_SET.
 */

#define PS		2
#define THREADS		(PS + 1)
#define DEPTH		3

#define ACTIVE		0
#define IDLE		1
#define CALLED		2
#define SUMMONED	3

#define NR_IDLE		1
#define NR_SEARCHING	2
#define QUEUED		3
#define STOCKED		4
#define STATE(p)	(5 + (p))
#define CELLS		STATE(PS)

#include "memory.pml"

bool lost_wakeup, wrong_count;

inline wsx_mark_stocked()
{
	if
	:: !LOAD(STOCKED) ->
		store(STOCKED, true);
#ifndef NO_SET_BARRIER
		smp_mb()
#endif
	:: else
	fi
}

inline wsx_prune()
{
	if
	:: !mem[QUEUED] ->
		store(STOCKED, false);
#ifndef NO_CLEAR_BARRIER
		smp_mb();
#endif
#ifndef NO_SECOND_LOOK
		if
		:: mem[QUEUED] -> wsx_mark_stocked()
		:: else
		fi
#endif
	:: else
	fi
}

/* These four answer in ok. */
inline wsx_has_work()
{
	if
	:: LOAD(STOCKED) -> ok = mem[QUEUED] > 0
	:: else -> ok = false
	fi
}

inline wsx_should_wake()
{
	if
	:: COUNTER(NR_IDLE) > 0 -> ok = COUNTER(NR_SEARCHING) == 0
	:: else -> ok = false
	fi
}

inline wsx_claim(claimee, claimed)
{
	cmpxchg(STATE(claimee), IDLE, claimed, ok);
	if
	:: ok -> atomic_add(NR_IDLE, -1)
	:: else
	fi
}

inline wsx_claim_any(state)
{
	wsx_claim(0, state);
	if
	:: !ok -> wsx_claim(1, state)
	:: else
	fi
}

inline wsx_summon()
{
	cmpxchg(NR_SEARCHING, 0, 1, ok);
	if
	:: ok ->
		wsx_claim_any(SUMMONED);
		if
		:: !ok -> atomic_add_return(NR_SEARCHING, -1); wsx_claim_any(CALLED)
		:: else
		fi
	:: else
	fi;
	ok = false
}

/* For a searcher. */
inline wsx_pass_on()
{
	atomic_add_return(NR_SEARCHING, -1);
	wsx_should_wake();
	if
	:: ok -> wsx_has_work()
	:: else
	fi;
	if
	:: ok -> wsx_summon()
	:: else
	fi
}

/* With wsx_become_active(). */
inline wsx_park()
{
	store_release(STATE(me), IDLE);
	atomic_add_return(NR_IDLE, 1);
	if
	:: searching -> atomic_add_return(NR_SEARCHING, -1); searching = false
	:: else
	fi;
	if
	:: COUNTER(NR_SEARCHING) == 0 -> wsx_has_work()
	:: else
	fi;
	if
	:: ok -> wsx_claim(me, CALLED); ok = false
	:: else
	fi;
end_asleep:
	STEP(DRAINED && mem[STATE(me)] != IDLE;
	     searching = mem[STATE(me)] == SUMMONED; mem[STATE(me)] = ACTIVE)
}

proctype worker()
{
	bool ok, searching;

	do
	/* wsx_search_begin() */
	:: STEP(!searching && DRAINED; mem[NR_SEARCHING]++; searching = true)
	/* wsx_visit() */
	:: searching && LOAD(STOCKED) ->
		if
		:: STEP(DRAINED && mem[QUEUED]; mem[QUEUED]--); break
		:: wsx_prune()
		fi
	/* It finds a task elsewhere. */
	:: searching -> break
	:: wsx_park()
	od;
	wsx_pass_on()
}

/* wsx_push_local(), or wsx_spawn_outside() whose push is the barrier. */
proctype producer()
{
	byte spawned;
	bool ok;

	do
	:: atomic { spawned < TASKS -> spawned++ };
		atomic_add_return(QUEUED, 1);
#ifndef NO_SET
		wsx_mark_stocked();
#endif
		wsx_should_wake();
		if
		:: ok -> wsx_summon()
		:: else
		fi
	:: break
	od
}

#define SLEEPERS ((mem[STATE(0)] == IDLE) + (mem[STATE(1)] == IDLE))

init
{
	atomic {
		/* wsx_p_attach() */
		mem[STOCKED] = true;
		run worker();
		run worker();
		run producer()
	}
	atomic {
		timeout;
		FAULT_IF(lost_wakeup, mem[QUEUED] && SLEEPERS);
		FAULT_IF(wrong_count, mem[NR_IDLE] != SLEEPERS || mem[NR_SEARCHING] != 0)
	}
}
