/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_SPINLOCK_H
#define WSX_NATIVE_SPINLOCK_H

#include <linux/atomic.h>
#include <sched.h>

typedef struct { int held; } raw_spinlock_t;

static inline void raw_spin_lock(raw_spinlock_t *lock)
{
	/* A holder can be preempted here. */
	for (unsigned int tries = 1; __atomic_exchange_n(noted(change, &lock->held), 1, __ATOMIC_ACQUIRE); ) {
		while (READ_ONCE(lock->held)) {
			if (!(tries++ % 65536))
				sched_yield();
		}
	}
}

#define raw_spin_lock_init(lock)		((lock)->held = 0)
#define raw_spin_unlock(lock)			smp_store_release(&(lock)->held, 0)
#define raw_spin_lock_irqsave(lock, flags)	((flags) = 0, raw_spin_lock(lock))
#define raw_spin_unlock_irqrestore(lock, flags)	((void)(flags), raw_spin_unlock(lock))

#endif
