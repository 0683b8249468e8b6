/* SPDX-License-Identifier: GPL-2.0-only */
/* Tasks are numbered from 1. A model defines CONTENTS(), which a spawner sets first. */

/* A bit for each task that has been spawned and not taken. No thread decides by it. */
byte waiting;
bool taken_twice, stale_contents, lost_task;

#define BIT(t) (1 << (t))

inline prepare(p_task)
{
	atomic { store(CONTENTS(p_task), 1); waiting = waiting | BIT(p_task) }
}

/* An empty slot, or a task that is not waiting, counts as taken twice. */
inline take(t_task)
{
	STEP(FAULT_IF(taken_twice, !(waiting & BIT(t_task)));
	     FAULT_IF(stale_contents, !LOAD(CONTENTS(t_task)));
	     waiting = waiting & ~BIT(t_task);
	     t_task = 0)
}
