/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kmod/sched/fifo.h: each task is taken once, and its contents are seen.
 *
 * One thread pushes the list 1, 2 and another pushes 3. Two takers take one or
 * two at a time, and whoever first gets task 1 or 3 may push it again, so that a
 * link is reused. A haul counts as taken; queue.pml has the rest of its way.
 *
 * Broken by: NO_PUSH_BARRIER, NO_HEAD_SWAP, NO_TAIL_SWAP.
 */

#define THREADS		4
#define DEPTH		3
#define TASKS		3

/* TAIL holds the cell of a link. */
#define TAIL		1
#define HEAD		2
#define NEXT(t)		(HEAD + (t))
#define CONTENTS(t)	(NEXT(TASKS) + (t))
#define CELLS		CONTENTS(TASKS + 1)

#include "memory.pml"
#include "tasks.pml"

bool reused;
/* A bit for each thread that has yet to fill in its link. No thread decides by it. */
byte pushing;

/* Takers would stop at such a gap for ever, and the last check would never come. */
#define GAP_FOR_GOOD(t) (!pushing && !mem[NEXT(t)] && \
			 buf[0].used + buf[1].used + buf[2].used + buf[3].used == 0)

inline wsx_fifo_push(first, last)
{
	atomic { store(NEXT(last), 0); pushing = pushing | BIT(me) };
#ifdef NO_PUSH_BARRIER
	STEP(link = mem[TAIL]; mem[TAIL] = NEXT(last));
#else
	xchg(TAIL, NEXT(last), link);
#endif
	atomic { store_release(link, first); link = 0; pushing = pushing & ~BIT(me) }
}

/* The caller has seen a head. The loop ends at the caller's max: 1 or 2. */
inline wsx_fifo_take()
{
#ifdef NO_HEAD_SWAP
	task = LOAD(HEAD);
	store(HEAD, 0);
#else
	xchg(HEAD, 0, task);
#endif
	do
	:: task && count < 2 ->
		next = LOAD(NEXT(task));
		if
		:: !next ->
#ifdef NO_TAIL_SWAP
			store(TAIL, HEAD);
			ok = true;
#else
			cmpxchg(TAIL, NEXT(task), HEAD, ok);
#endif
			if
			:: !ok -> STEP(FAULT_IF(lost_task, GAP_FOR_GOOD(task))); break
			:: else -> ok = false
			fi
		:: else
		fi;
		atomic {
			again = (count || reused || task == 2 -> again : task);
			take(task);
			task = next; next = 0; count++
		}
	:: !task || count > 0 -> break
	od;
	if
	:: atomic { task -> count = 0 }; atomic { store_release(HEAD, task); task = 0 }
	:: else -> count = 0
	fi
}

proctype list_pusher()
{
	byte link;

	prepare(1);
	prepare(2);
	store(NEXT(1), 2);
	wsx_fifo_push(1, 2)
}

proctype pusher()
{
	byte link;

	prepare(3);
	wsx_fifo_push(3, 3)
}

proctype taker()
{
	byte task, next, count, link, again;
	bool ok;

end:	do
	:: LOAD(HEAD) ->
		wsx_fifo_take();
		if
		:: atomic { again && !reused -> reused = true };
			prepare(again);
			wsx_fifo_push(again, again)
		:: true
		fi;
		again = 0
	od
}

init
{
	atomic {
		mem[TAIL] = HEAD;
		run list_pusher();
		run pusher();
		run taker();
		run taker()
	}
	atomic { timeout; FAULT_IF(lost_task, waiting != 0 || mem[TAIL] != HEAD) }
}
