/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kmod/sched/idle.c, with spawn.c and search.[ch]: no wake-up is lost.
 *
 * PS workers run TASKS tasks, which come from outside or from a task. Any task
 * may run for ever, so once nothing moves, no P may be asleep while there is a
 * task that it could take, and nr_idle and nr_searching must be exact.
 *
 * A FIFO is a count. A search may miss anything, which covers lost races, the
 * gap in a FIFO and a worker that gives way: only the last look must be right.
 *
 * FROM picks where tasks go, since all ways at once take too many states. NOISE
 * lets a sleep end early and a tick clear the parked bit.
 * SLOW is a mask of slow Ps. TICK adds a tick's alarm, and HOLD a spinning waiter.
 *
 * Broken by: NO_LAST_LOOK, NO_PARK_BARRIER, NO_PUSH_BARRIER, NO_PASS_ON,
 * NO_PASS_ON_BARRIER, NO_SECOND_CLAIM, NO_SUMMON_BARRIER, NO_SLEEP_BARRIER,
 * NO_ACTIVE_SWAP (with TICK) and NO_RELEASE_LOOK (with HOLD).
 */

#define TO_INBOX	1
#define TO_GLOBAL	2
#define TO_PINNED	4
#define OUTSIDE		7
/* P 0 starts in a task. */
#define TO_LOCAL	8

#ifndef NOISE
#define NOISE		0
#endif
#ifndef SLOW
#define SLOW		0
#endif
#ifdef TICK
#define THREADS		(PS + 2)
#else
#define THREADS		(PS + 1)
#endif
#define DEPTH		3
#define NONE		PS

#define ACTIVE		0
#define IDLE		1
#define HELD		2
#define CALLED		3
#define SUMMONED	4

#define NR_IDLE		1
#define NR_SEARCHING	2
#define GLOBAL		3
#define STATE(p)	(4 + (p))
#define PARKED(p)	(STATE(PS) + (p))
#define WAITING(p)	(PARKED(PS) + (p))
#define INBOX(p)	(WAITING(PS) + (p))
#define PINNED(p)	(INBOX(PS) + (p))
#define HEAD(p)		(PINNED(PS) + (p))
#define TAIL(p)		(HEAD(PS) + (p))
#define CELLS		TAIL(PS)

#include "memory.pml"

#define QUEUED(p)	(LOAD(TAIL(p)) - mem[HEAD(p)])
#define IS_SLOW(p)	((SLOW >> (p)) & 1)
#define LOCALS		byte i, woken = NONE; bool ok

byte unspawned = TASKS;
bool asleep[PS];
bool lost_wakeup, wrong_count;

/* These three answer in ok. */
inline wsx_should_wake()
{
	ok = COUNTER(NR_IDLE) > 0;
	if
	:: ok -> ok = COUNTER(NR_SEARCHING) == 0
	:: else
	fi
}

inline wsx_has_work()
{
	do
	:: atomic {
		ok = (i == 0 -> mem[GLOBAL] : (i % 2 -> QUEUED(i / 2) : mem[INBOX(i / 2 - 1)])) > 0;
		if
		:: ok || i == 2 * PS -> i = 0; break
		:: else -> i++
		fi
	   }
	od
}

inline wsx_claim(claimee, claimed)
{
	cmpxchg(STATE(claimee), IDLE, claimed, ok);
	if
	:: ok -> atomic_add(NR_IDLE, -1)
	:: else
	fi
}

/* Answers in woken, which is also its best so far. */
inline wsx_claim_any(except, state)
{
	do
	:: i < PS ->
		if
		:: i != except && LOAD(PARKED(i)) ->
			if
			:: LOAD(STATE(i)) == IDLE ->
				if
				:: !IS_SLOW(i) -> wsx_claim(i, state)
				:: else -> ok = false
				fi;
				if
				:: ok -> woken = i; break
				:: !ok && state != SUMMONED &&
				   (woken == NONE || IS_SLOW(woken) > IS_SLOW(i)) -> woken = i
				:: else
				fi
			:: else
			fi
		:: else
		fi;
		i++
	:: i == PS && woken == NONE -> break
	:: i == PS && woken != NONE ->
		wsx_claim(woken, state);
		if
		:: ok -> break
		:: else -> i = 0; woken = NONE
		fi
	od;
	i = 0; ok = false
}

/* With wsx_host_wake(). */
inline wsx_wake_claimed()
{
	if
	:: woken != NONE ->
		if
		:: mem[WAITING(woken)] -> atomic { mem[WAITING(woken)] = false; woken = NONE }
		:: else -> woken = NONE
		fi
	:: else
	fi
}

/* Also wsx_wake()'s claim of a near P. Leaves ok true if it woke the P. */
inline wsx_wake_p(w_p)
{
	wsx_claim(w_p, CALLED);
	woken = (ok -> w_p : NONE);
	wsx_wake_claimed()
}

/* wsx_wake(), by wsx_summon(). */
inline wake_far(near)
{
	cmpxchg(NR_SEARCHING, 0, 1, ok);
	if
	:: ok ->
		ok = false;
		wsx_claim_any(near, SUMMONED);
		if
		:: woken == NONE ->
			atomic_add(NR_SEARCHING, -1);
#ifndef NO_SUMMON_BARRIER
			smp_mb();
#endif
#ifndef NO_SECOND_CLAIM
			wsx_claim_any(NONE, CALLED)
#endif
		:: else
		fi;
		wsx_wake_claimed()
	:: else
	fi
}

inline wake_near(n_p)
{
	if
	:: !IS_SLOW(n_p) -> wsx_wake_p(n_p)
	:: else -> ok = false
	fi;
	if
	:: !ok -> wake_far(n_p)
	:: else -> ok = false
	fi
}

/* With wake_near(), this is wsx_lend_cpu(). */
#define HAND_OVER(wake) \
	wsx_should_wake(); \
	if \
	:: ok -> ok = false; wsx_has_work(); if :: ok -> ok = false; wake :: else fi \
	:: else \
	fi
#define wsx_hand_over() HAND_OVER(wake_far(NONE))

inline wsx_pass_on()
{
	if
#ifdef NO_PASS_ON_BARRIER
	:: searching -> atomic_add(NR_SEARCHING, -1)
	:: else
#else
	:: searching -> atomic_add_return(NR_SEARCHING, -1)
	:: else -> smp_mb()
#endif
	fi;
	searching = false;
#ifndef NO_PASS_ON
	wsx_hand_over()
#endif
}

inline wsx_host_sleep()
{
	store(WAITING(me), true);
#ifndef NO_SLEEP_BARRIER
	smp_mb();
#endif
	if
	:: atomic {
		LOAD(STATE(me)) == IDLE ->
		asleep[me] = true;
end_asleep:	DRAINED && !mem[WAITING(me)];
		asleep[me] = false
	   }
	/* It has been claimed, or returns early. */
	:: NOISE || LOAD(STATE(me)) != IDLE -> STEP(DRAINED; mem[WAITING(me)] = false)
	fi
}

/* Leaves found true if the last look kept it up. */
inline wsx_park()
{
	if
	:: !LOAD(PARKED(me)) -> store(PARKED(me), true)
	:: else
	fi;
	store_release(STATE(me), IDLE);
#ifdef NO_PARK_BARRIER
#define park_add atomic_add
#else
#define park_add atomic_add_return
#endif
	park_add(NR_IDLE, 1);
	if
	:: searching -> park_add(NR_SEARCHING, -1); searching = false
	:: else
	fi;
	if
	:: mem[INBOX(me)] -> ok = true
	:: else ->
		if
		:: mem[PINNED(me)] -> ok = true
		:: else ->
#ifdef NO_LAST_LOOK
			skip
#else
			if
			:: COUNTER(NR_SEARCHING) == 0 -> wsx_has_work()
			:: else
			fi
#endif
		fi
	fi;
	if
	:: ok -> ok = false; found = true
	:: else -> wsx_host_sleep()
	fi;
	do
	:: LOAD(STATE(me)) < CALLED ->
		wsx_claim(me, CALLED);
		if
		:: !ok -> cmpxchg(STATE(me), HELD, CALLED, ok)
		:: else
		fi;
		ok = false
	:: else -> break
	od
}

inline wsx_become_active()
{
	if
	:: LOAD(STATE(me)) == SUMMONED ->
#ifdef NO_ACTIVE_SWAP
		store(STATE(me), ACTIVE);
		searching = true
#else
		STEP(DRAINED; searching = mem[STATE(me)] == SUMMONED; mem[STATE(me)] = ACTIVE)
#endif
	:: LOAD(STATE(me)) == CALLED -> store(STATE(me), ACTIVE)
	:: LOAD(STATE(me)) == ACTIVE
	fi
}

/* wsx_fifo_take(), of one task or of all. */
#define TAKE_ONE(c)	STEP(DRAINED && mem[c]; mem[c]--; haul = 1)
#define TAKE_ALL(c)	STEP(DRAINED && mem[c] > 1; haul = mem[c]; mem[c] = 0)
/* wsx_queue_pop() and wsx_queue_steal() */
#define TAKE_QUEUED(p, n) STEP(DRAINED && QUEUED(p) > 0; haul = n; \
			       mem[HEAD(p)] = mem[HEAD(p)] + haul)
#define STEAL_FROM(p) \
	:: TAKE_ONE(INBOX(p)) \
	:: TAKE_ALL(INBOX(p)) \
	:: TAKE_QUEUED(p, (QUEUED(p) + 1) / 2)

/* Answers in haul. Whether a P may search is a free choice, as is the order. */
inline wsx_search()
{
	wsx_become_active();
	do
	:: TAKE_ONE(PINNED(me)); break
	:: TAKE_ONE(INBOX(me)); break
	:: TAKE_ALL(INBOX(me)); break
	:: TAKE_ONE(GLOBAL); break
	:: TAKE_ALL(GLOBAL); break
	/* wsx_search_begin() */
	:: STEP(!searching && DRAINED; mem[NR_SEARCHING]++; searching = true)
	:: atomic {
		searching && DRAINED ->
		if
		STEAL_FROM((me + 1) % PS)
#if PS == 3
		STEAL_FROM((me + 2) % PS)
#endif
		:: else
		fi;
		break
	   }
	:: break
	od;
	if
	:: haul > 1 -> store_release(TAIL(me), LOAD(TAIL(me)) + haul - 1); haul = 1
	:: else
	fi;
	if
	:: haul && !searching -> wsx_has_work()
	:: else -> ok = haul
	fi
}

inline wsx_push_local()
{
	store_release(TAIL(me), LOAD(TAIL(me)) + 1);
#ifndef NO_PUSH_BARRIER
	smp_mb();
#endif
	wsx_should_wake();
	if
	:: ok -> wake_far(me)
	:: else
	fi
}

/* wsx_p_run() */
proctype worker()
{
	LOCALS;
	byte haul;
	bool searching, found;

	if
	:: FROM == TO_LOCAL && me == 0 -> goto task
	:: else
	fi;
search:
	wsx_search();
	if
	:: !haul ->
		wsx_park();
		/* It passes on if it is about to give way. */
		if
		:: found -> ok = true
		:: true
		fi;
		found = false
	:: else
	fi;
	if
	:: ok -> ok = false; wsx_pass_on()
	:: else
	fi;
	if
	:: !haul -> goto search
	:: else
	fi;
task:
	haul = 0;
	do
	:: atomic { FROM == TO_LOCAL && unspawned -> unspawned-- }; wsx_push_local()
	:: true -> goto end_never
	:: break
	od;
	/* wsx_tick() */
	if
	:: NOISE && LOAD(PARKED(me)) -> store(PARKED(me), false)
	:: true
	fi;
	if
	/* wsx_take_owed() */
	:: TAKE_ONE(GLOBAL)
	:: TAKE_ONE(INBOX(me))
	:: TAKE_ONE(PINNED(me))
	/* wsx_take_local() */
	:: TAKE_QUEUED(me, 1)
	:: QUEUED(me) == 0 -> goto search
	fi;
	goto task;
end_never:
	false
}

inline wsx_release()
{
	cmpxchg(STATE(0), HELD, IDLE, ok);
	if
	:: ok ->
		ok = false;
		atomic_add_return(NR_IDLE, 1);
#ifndef NO_RELEASE_LOOK
		if
		:: mem[PINNED(0)] -> wsx_wake_p(0)
		:: else
		fi;
		HAND_OVER(wake_near(0))
#endif
	:: else
	fi
}

/* A thread on the CPU of P 0, or on one that has no P. */
proctype producer()
{
	LOCALS;
#ifdef HOLD
	bool held;

	/* wsx_hold() */
	wsx_claim(0, HELD);
	held = ok;
	ok = false;
#endif
	do
	:: atomic { FROM != TO_LOCAL && unspawned -> unspawned-- };
		if
		/* wsx_spawn_outside() */
		:: FROM & TO_INBOX -> atomic_add_return(INBOX(0), 1);
			wsx_should_wake();
			if
			:: ok -> wake_near(0)
			:: ok -> wake_far(0)
			:: else
			fi
		:: FROM & TO_GLOBAL -> atomic_add_return(GLOBAL, 1);
			wsx_should_wake();
			if
			:: ok -> wake_far(NONE)
			:: else
			fi
		/* wsx_spawn_on() */
		:: FROM & TO_PINNED -> atomic_add_return(PINNED(0), 1);
			wsx_wake_p(0);
			ok = false
		fi
	:: break
	od;
#ifdef HOLD
	if
	:: held -> wsx_release()
	:: else
	fi
#endif
}

#ifdef TICK
/* wsx_tick_alarm(), once, for any P. */
proctype tick(byte p)
{
	LOCALS;

	cmpxchg(STATE(p), SUMMONED, CALLED, ok);
	if
	:: ok -> atomic_add_return(NR_SEARCHING, -1)
	:: else -> ok = mem[STATE(p)] == CALLED
	fi;
	if
	:: ok -> p = 0; wsx_hand_over()
	:: else
	fi
}
#endif

init
{
	byte p, sleepers, loose;

	atomic {
		for (p : 0 .. PS - 1) {
			run worker()
		}
		run producer();
#ifdef TICK
		select (p : 0 .. PS - 1);
		run tick(p);
		p = 0
#endif
	}
	atomic {
		timeout;
		loose = mem[GLOBAL];
		for (p : 0 .. PS - 1) {
			loose = loose + mem[INBOX(p)] + mem[TAIL(p)] - mem[HEAD(p)];
			sleepers = sleepers + asleep[p];
			FAULT_IF(lost_wakeup, asleep[p] && (mem[PINNED(p)] || mem[STATE(p)] != IDLE))
		}
		FAULT_IF(lost_wakeup, loose && sleepers);
		FAULT_IF(wrong_count, mem[NR_IDLE] != sleepers || mem[NR_SEARCHING] != 0)
	}
}
