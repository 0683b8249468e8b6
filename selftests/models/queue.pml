/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kmod/sched/queue.[ch]: each task is taken once, and its contents are seen.
 *
 * An owner pushes TASKS tasks and pops at will. Each of THIEVES steals STEALS
 * times, the second also from the first, and pops its haul. Slots and indices
 * wrap. What is shed counts as taken; fifo.pml has the rest of its way.
 *
 * Broken by: NO_PUBLISH_RELEASE, NO_POP_SWAP, LATE_SLOT_READ, NO_SHED_SWAP.
 */

#define THREADS		(1 + THIEVES)
#define DEPTH		3
#define SIZE		4
#define HALF		(SIZE / 2)
#define WRAP(index)	((index) & 15)
#define START		14

#define HEAD(q)		(1 + (q) * (2 + SIZE))
#define TAIL(q)		(HEAD(q) + 1)
#define SLOT(q, index)	(HEAD(q) + 2 + (index) % SIZE)
#define CONTENTS(t)	(HEAD(THREADS) + (t) - 1)
#define CELLS		CONTENTS(TASKS + 1)

#include "memory.pml"
#include "tasks.pml"

/* Only the owner writes its tail, so it keeps a copy in own_tail. */
#define wsx_queue_stage(offset, t) store(SLOT(me, own_tail + (offset)), t)

inline wsx_queue_publish(n)
{
	atomic {
#ifdef NO_PUBLISH_RELEASE
		store(TAIL(me), WRAP(own_tail + n));
#else
		store_release(TAIL(me), WRAP(own_tail + n));
#endif
		own_tail = WRAP(own_tail + n)
	}
}

/* Leaves ok false if the queue was empty. */
inline wsx_queue_pop()
{
	do
	:: head = LOAD(HEAD(me));
		if
		:: head == own_tail -> ok = false; break
		:: else
		fi;
#ifdef NO_POP_SWAP
		store(HEAD(me), WRAP(head + 1));
		ok = true;
#else
		cmpxchg(HEAD(me), head, WRAP(head + 1), ok);
#endif
		if
		:: ok -> atomic { task = LOAD(SLOT(me, head)); take(task) }; break
		:: else -> head = 0
		fi
	od;
	head = 0
}

inline wsx_queue_shed()
{
	head = WRAP(own_tail - SIZE);
#ifdef NO_SHED_SWAP
	store(HEAD(me), WRAP(head + HALF));
	ok = true;
#else
	cmpxchg(HEAD(me), head, WRAP(head + HALF), ok);
#endif
	do
	:: atomic { ok && i < HALF -> task = LOAD(SLOT(me, head + i)); take(task); i++ }
	:: else -> i = 0; head = 0; ok = false; break
	od
}

inline wsx_queue_steal()
{
	do
	:: head = LOAD(HEAD(victim));
		count = WRAP(LOAD(TAIL(victim)) - head + 1) / 2;
		if
		:: count == 0 -> break
		:: count > HALF
		:: else ->
#ifndef LATE_SLOT_READ
			task = LOAD(SLOT(victim, head));
#endif
			/* A haul is at most HALF, which is 2. */
			if
			:: count > 1 ->
				second = LOAD(SLOT(victim, head + 1));
				atomic { wsx_queue_stage(0, second); second = 0 }
			:: else
			fi;
			cmpxchg(HEAD(victim), head, WRAP(head + count), ok);
			if
			:: ok ->
#ifdef LATE_SLOT_READ
				task = LOAD(SLOT(victim, head));
#endif
				wsx_queue_publish(count - 1);
				take(task);
				break
			:: else
			fi
		fi;
		head = 0; count = 0; task = 0
	od;
	head = 0; count = 0; victim = 0
}

inline pop_all()
{
	do
	:: wsx_queue_pop();
		if
		:: !ok -> break
		:: else -> ok = false
		fi
	od
}

proctype owner()
{
	byte own_tail = START, pushed, head, task, i;
	bool ok;

	do
	:: pushed < TASKS ->
		pushed++;
		prepare(pushed);
		/* wsx_queue_push(), and wsx_overflow() */
		do
		:: WRAP(own_tail - LOAD(HEAD(me))) == SIZE -> wsx_queue_shed()
		:: else -> break
		od;
		wsx_queue_stage(0, pushed);
		wsx_queue_publish(1)
	:: pushed < TASKS && pushed > 0 -> wsx_queue_pop(); ok = false
	:: else -> break
	od;
	pop_all()
}

proctype thief()
{
	byte own_tail = START, steals, victim, head, count, task, second;
	bool ok;

	do
	:: steals < STEALS ->
		steals++;
		if
		:: victim = 0
		:: me == 2 -> victim = 1
		fi;
		wsx_queue_steal();
		pop_all()
	:: else -> break
	od
}

init
{
	byte q;

	atomic {
		for (q : 0 .. THIEVES) {
			mem[HEAD(q)] = START;
			mem[TAIL(q)] = START
		}
		run owner();
		for (q : 1 .. THIEVES) {
			run thief()
		}
	}
	atomic { timeout; FAULT_IF(lost_task, waiting != 0) }
}
