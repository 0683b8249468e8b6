/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kmod/sched/handoff.c, with run.c and spawn.c: a P has one user at a time, who
 * sees what the last one wrote. With THIEF, also wsx_steal_next() against
 * wsx_take_next(): a task in the next-task slot is taken once.
 *
 * WORKERS threads share one P and run TURNS tasks, each of which may spawn.
 * Any task may count as stuck, and spares try at any time, called or not.
 *
 * Broken by: NO_SPARE_FENCE, NO_INSIDE, NO_LEAVE_RELEASE; and
 * with THIEF, NO_THIEF_FENCE, NO_WORKER_CHECK, NO_WORKER_BARRIER, NO_FILL_RELEASE.
 */

#ifdef THIEF
#define THREADS		(WORKERS + 1)
#else
#define THREADS		WORKERS
#endif
#define DEPTH		6

/* A claim holds NAME() of a thread, or 0. */
#define NAME(w)		((w) + 1)
#define WORKER		1
#define P_DATA		2
#define NEXT		3
#define NEXT_THIEVES	4
#define TURN(w)		(5 + (w))
#define INSIDE(w)	(TURN(WORKERS) + (w))
#define CLAIM(w)	(INSIDE(WORKERS) + (w))
#define CONTENTS(t)	(CLAIM(WORKERS) + (t) - 1)
#define CELLS		CONTENTS(TURNS + 1)

#include "memory.pml"
#include "tasks.pml"

/* Who has the P, and what was last written to it. No thread decides by these. */
byte holder, written;
byte turns;
bool two_users, stale_p, no_user;

#define CHECK_HOLDER FAULT_IF(two_users, holder != me)

/* Stands for all that is the worker's alone: the queue's tail, the counters. */
inline use_p()
{
	atomic {
		buf[me].used < DEPTH;
		CHECK_HOLDER;
		FAULT_IF(stale_p, LOAD(P_DATA) != written);
#ifndef THIEF
		written++;
		store(P_DATA, written)
#endif
	}
}

/* With wsx_refuse_claim(). Answers in ok. */
inline wsx_owns_p()
{
	do
	:: claim = LOAD(CLAIM(me));
		if
		:: !claim -> ok = true
		:: claim == NAME(me) -> ok = false; break
		:: else -> cmpxchg(CLAIM(me), claim, 0, ok)
		fi;
		if
		:: ok -> break
		:: else -> claim = 0
		fi
	od;
	claim = 0
}

inline wsx_fill_next()
{
	prepare(task);
#ifdef NO_FILL_RELEASE
	store(NEXT, task)
#else
	store_release(NEXT, task)
#endif
}

inline wsx_take_next()
{
	if
	:: mem[NEXT_THIEVES] -> xchg(NEXT, 0, task)
	:: else -> task = LOAD(NEXT); store(NEXT, 0)
	fi;
	if
	:: task -> take(task)
	:: else
	fi
}

inline wsx_place()
{
	/* wsx_enter_p() */
	if
	:: LOAD(WORKER) == me ->
#ifndef NO_INSIDE
		store(INSIDE(me), true);
#endif
		wsx_owns_p();
		if
		:: ok ->
			ok = false;
#ifdef THIEF
			if
			:: !LOAD(NEXT) -> wsx_fill_next()
			:: else
			fi;
#endif
			use_p()
		:: else
		fi;
		/* wsx_leave_p() */
#ifdef NO_LEAVE_RELEASE
		store(INSIDE(me), false)
#else
		store_release(INSIDE(me), false)
#endif
	:: else
	fi
}

inline wsx_run_task()
{
	store_release(TURN(me), LOAD(TURN(me)) + 1);
	if
	:: wsx_place()
	:: true
	fi;
	task = 0;
	store_release(TURN(me), LOAD(TURN(me)) + 1)
}

/* Answers in ok. It stands by again at once, so a retry needs no loop of its own. */
inline wsx_take_over()
{
	w = LOAD(WORKER);
	turn = LOAD(TURN(w));
	if
	:: turn & 1 -> cmpxchg(CLAIM(w), 0, NAME(me), ok)
	:: else
	fi;
	if
	:: ok ->
#ifndef NO_SPARE_FENCE
		fence(w);
#endif
		clear = LOAD(TURN(w)) == turn;
		turn = 0;
		clear = clear && !LOAD(INSIDE(w));
		atomic {
			cmpxchg(CLAIM(w), NAME(me), (clear -> NAME(w) : 0), ok);
			ok = ok && clear;
			holder = (ok -> me : holder);
			clear = false
		}
	:: else
	fi;
	w = 0; turn = 0;
	if
	:: ok ->
		store(CLAIM(me), 0);
		use_p();
#ifdef NO_WORKER_BARRIER
		store_release(WORKER, me)
#else
		STEP(DRAINED; mem[WORKER] = me)
#endif
	:: else
	fi
}

proctype thread()
{
	byte claim, w, turn, task;
	bool ok, clear;

	do
	/* wsx_stand_by(). Its look is of no effect unless the worker is in a task. */
	:: LOAD(CLAIM(me)) == NAME(me) ->
end_spare:	mem[TURN(mem[WORKER])] & 1;
		wsx_take_over();
		ok = false
	/* wsx_run_tasks() */
	:: else ->
#ifdef THIEF
		wsx_take_next();
#endif
		use_p();
end_done:	atomic { turns < TURNS -> turns++; task = turns };
		wsx_run_task();
		wsx_owns_p();
		ok = false
	od
}

#ifdef THIEF
/* wsx_steal_next(), once. Its looks before the count only spare it the fence. */
proctype thief()
{
	byte w, turn, task;

	w = LOAD(WORKER);
end:	atomic { LOAD(TURN(w)) & 1 -> turn = LOAD(TURN(w)) };
	/* The fence starts with a barrier. */
	atomic_add_return(NEXT_THIEVES, 1);
#ifndef NO_THIEF_FENCE
	fence(w);
#endif
	if
	:: LOAD(TURN(w)) == turn ->
		turn = 0;
		if
#ifndef NO_WORKER_CHECK
		:: LOAD(WORKER) != w
#endif
		:: else -> xchg(NEXT, 0, task)
		fi
	:: else -> turn = 0
	fi;
	w = 0;
	if
	:: task -> take(task)
	:: else
	fi;
	atomic_add_return(NEXT_THIEVES, -1)
}
#endif

init
{
	byte w;

	atomic {
		for (w : 0 .. WORKERS - 1) {
			mem[CLAIM(w)] = (w -> NAME(w) : 0);
			run thread()
		}
#ifdef THIEF
		run thief()
#endif
	}
	atomic {
		timeout;
		FAULT_IF(lost_task, waiting != 0);
		FAULT_IF(no_user, turns < TURNS || mem[WORKER] != holder || mem[CLAIM(holder)])
	}
}
