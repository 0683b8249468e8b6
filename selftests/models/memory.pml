/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Memory with a store buffer for each thread, as in PSO: a store may be passed
 * by the thread's later loads, and by its later stores to other cells. Loads
 * are not reordered, so an acquire is a plain LOAD().
 *
 * A model defines THREADS, CELLS and DEPTH (3 or 6), leaves cell 0 unused, and
 * starts its threads from init in one step. A full buffer stalls its thread.
 * One statement is one step, so it should hold one LOAD().
 */

#define PLAIN	0
#define RELEASE	1
#define ADD	2

/* Oldest first. */
typedef buffer {
	byte used;
	byte cell[DEPTH];
	byte value[DEPTH];
	byte kind[DEPTH]
}

byte mem[CELLS];
buffer buf[THREADS];
hidden byte nth;

/* The drains and init come first. */
#define me		(_pid - THREADS - 1)
#define DRAINED		(buf[me].used == 0)
/* A break may not lead straight to a d_step. */
#define STEP(body)	atomic { d_step { body } }
/* The verifier's message then names @fault, which is a bool. */
#define FAULT_IF(fault, condition) fault = (condition); assert(!fault)

#define HOLDS(i, c)		(buf[me].cell[i] == (c))
#define FORWARD(i, c, older)	(HOLDS(i, c) -> buf[me].value[i] : older)
#define LOAD3(c)		FORWARD(2, c, FORWARD(1, c, FORWARD(0, c, mem[c])))
#define PENDING3(c)		(HOLDS(0, c) || HOLDS(1, c) || HOLDS(2, c))
#if DEPTH == 3
#define LOAD(c)		LOAD3(c)
#define PENDING(c)	PENDING3(c)
/* atomic_read(), for cells that atomic_add() changes. Signed. */
#define ADDED(i, c)	(HOLDS(i, c) -> buf[me].value[i] : 0)
#define COUNTER(c)	(((mem[c] + ADDED(0, c) + ADDED(1, c) + ADDED(2, c) + 128) & 255) - 128)
#else
#define LOAD(c)		FORWARD(5, c, FORWARD(4, c, FORWARD(3, c, LOAD3(c))))
#define PENDING(c)	(PENDING3(c) || HOLDS(3, c) || HOLDS(4, c) || HOLDS(5, c))
#endif

#define enqueue(e_cell, e_value, e_kind) \
	STEP(buf[me].used < DEPTH; \
	     buf[me].value[buf[me].used] = (e_value) & 255; \
	     buf[me].kind[buf[me].used] = e_kind; \
	     buf[me].cell[buf[me].used] = e_cell; \
	     buf[me].used++)

#define store(c, v)		enqueue(c, v, PLAIN)
#define store_release(c, v)	enqueue(c, v, RELEASE)
/* An atomic that returns nothing orders nothing. */
#define atomic_add(c, n)	enqueue(c, n, ADD)

#define smp_mb()		DRAINED
#define atomic_add_return(c, n)	STEP(DRAINED; mem[c] = (mem[c] + (n)) & 255)
#define xchg(c, v, old)		STEP(DRAINED; old = mem[c]; mem[c] = v)

/* A barrier only if it succeeds. */
#define cmpxchg(x_cell, x_old, x_new, x_ok) \
	STEP(DRAINED || (!PENDING(x_cell) && mem[x_cell] != (x_old)); \
	     x_ok = mem[x_cell] == (x_old); \
	     mem[x_cell] = (x_ok -> (x_new) : mem[x_cell]))

/* wsx_host_fence() */
inline fence(f_thread)
{
	smp_mb();
	buf[f_thread].used == 0
}

#define own		buf[_pid]
#define PASSES(i, j)	(j >= i || own.cell[j % DEPTH] != own.cell[i])
#define MAY_PASS(i)	(own.used > i && own.kind[i] != RELEASE && PASSES(i, 0) && \
			 PASSES(i, 1) && PASSES(i, 2) && PASSES(i, 3) && PASSES(i, 4))

inline commit(i)
{
	mem[own.cell[i]] = (own.value[i] + (own.kind[i] == ADD -> mem[own.cell[i]] : 0)) & 255;
	own.used--;
	nth = i;
	do
	:: nth < own.used ->
		own.cell[nth] = own.cell[nth + 1];
		own.value[nth] = own.value[nth + 1];
		own.kind[nth] = own.kind[nth + 1];
		nth++
	:: else -> break
	od;
	own.cell[nth] = 0;
	own.value[nth] = 0;
	own.kind[nth] = 0
}

active [THREADS] proctype drain()
{
end:	do
	:: d_step { own.used > 0; commit(0) }
	:: d_step { MAY_PASS(1); commit(1) }
	:: d_step { MAY_PASS(2); commit(2) }
#if DEPTH == 6
	:: d_step { MAY_PASS(3); commit(3) }
	:: d_step { MAY_PASS(4); commit(4) }
	:: d_step { MAY_PASS(5); commit(5) }
#endif
	od
}
