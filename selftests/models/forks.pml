/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bias of kmod/sched/forks.c and <wsx/forks.h>: each fork is taken once.
 *
 * A thread pushes FORKS forks and pops at will, and a thief robs ROBS times.
 * The stack is always listed and ripe, and any unlock by its thread may bias it.
 *
 * Broken by: NO_FENCE, NO_LEAVE_RELEASE, NO_YIELD_RELEASE.
 */

#define THREADS		2
#define DEPTH		6

/* Fork 0 is the base. */
#define LOCK		1
#define TOP		2
#define INSIDE		3
#define SHARED		4
#define BIASED		5
#define YIELDED		6
#define OLDER(f)	(7 + (f))
#define NEWER(f)	(OLDER(FORKS + 1) + (f))
#define CONTENTS(f)	(NEWER(FORKS) + (f))
#define CELLS		CONTENTS(FORKS + 1)

#include "memory.pml"
#include "tasks.pml"

/* Neither is a full barrier. */
#define spin_lock()	STEP(!mem[LOCK] && !PENDING(LOCK); mem[LOCK] = true)
#define spin_unlock()	store_release(LOCK, false)

#ifdef NO_LEAVE_RELEASE
#define wsx_stack_leave() store(INSIDE, false)
#else
#define wsx_stack_leave() store_release(INSIDE, false)
#endif

/* wsx_stack_enter(), or else wsx_stack_lock(). */
inline begin()
{
	store(INSIDE, true);
	locked = LOAD(SHARED);
	if
	:: locked ->
		wsx_stack_leave();
#ifdef NO_YIELD_RELEASE
		store(YIELDED, true);
#else
		store_release(YIELDED, true);
#endif
		spin_lock();
		store(BIASED, false)
	:: else
	fi
}

/* wsx_stack_leave(), or else wsx_stack_unlock(). */
inline finish()
{
	if
	:: locked ->
		locked = false;
		if
		:: store(BIASED, true); store(YIELDED, false); store(SHARED, false)
		:: true
		fi;
		spin_unlock()
	:: else -> wsx_stack_leave()
	fi
}

/* With wsx_stack_link(). */
inline wsx_stack_push()
{
	begin();
	fork = LOAD(TOP);
	store(OLDER(pushed), fork);
	atomic { store(NEWER(fork), pushed); fork = 0 };
	store(TOP, pushed);
	finish()
}

/* With wsx_stack_unlink(). */
inline wsx_stack_pop()
{
	begin();
	fork = LOAD(TOP);
	empty_stack = !fork;
	if
	:: fork -> atomic { store(TOP, LOAD(OLDER(fork))); take(fork) }
	:: else
	fi;
	finish()
}

proctype forker()
{
	byte pushed, fork;
	bool locked, empty_stack = true;

	do
	:: pushed < FORKS -> pushed++; empty_stack = false; prepare(pushed); wsx_stack_push()
	:: !empty_stack -> wsx_stack_pop()
	:: else -> break
	od
}

/* Answers in ok. */
inline wsx_stack_share()
{
	store(SHARED, true);
	if
	:: LOAD(YIELDED)
	:: else ->
#ifdef NO_FENCE
		smp_mb();
#else
		fence(0);
#endif
		ok = !LOAD(INSIDE)
	fi;
	if
	:: ok -> store(BIASED, false)
	:: else
	fi
}

inline wsx_stack_rob()
{
	ok = true;
	if
	:: LOAD(BIASED) -> wsx_stack_share()
	:: else
	fi;
	if
	:: ok && LOAD(TOP) ->
		oldest = LOAD(NEWER(0));
		if
		:: oldest == LOAD(TOP) -> store(TOP, 0)
		:: else ->
			newer = LOAD(NEWER(oldest));
			store(NEWER(0), newer);
			atomic { store(OLDER(newer), 0); newer = 0 }
		fi;
		take(oldest)
	:: else
	fi;
	ok = false
}

/* wsx_rob_ripe() */
proctype thief()
{
	byte robs, oldest, newer;
	bool ok;

	do
	:: robs < ROBS -> robs++; spin_lock(); wsx_stack_rob(); spin_unlock()
	:: else -> break
	od
}

init
{
	atomic {
		mem[SHARED] = true;
		run forker();
		run thief()
	}
	atomic { timeout; FAULT_IF(lost_task, waiting != 0) }
}
