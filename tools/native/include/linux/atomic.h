/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_ATOMIC_H
#define WSX_NATIVE_ATOMIC_H

#include <linux/types.h>

/* For tools/bench/scale, which is told of each shared load and each atomic operation. */
#ifdef WSX_CENSUS
void wsx_census_load(const volatile void *address);
void wsx_census_change(const volatile void *address);
#define noted(how, p)		({ __auto_type at_ = (p); wsx_census_##how(at_); at_; })
#else
#define noted(how, p)		(p)
#endif

#define READ_ONCE(x)		__atomic_load_n(noted(load, &(x)), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n(noted(load, p), __ATOMIC_ACQUIRE)
#define smp_store_release(p, v)	__atomic_store_n(p, v, __ATOMIC_RELEASE)
#define smp_mb()		__atomic_thread_fence(__ATOMIC_SEQ_CST)
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define smp_wmb()		__atomic_thread_fence(__ATOMIC_RELEASE)

/* The kernel's value-returning atomics are full barriers, as x86's are by nature. */
#ifdef __x86_64__
#define smp_mb__after_atomic()	__atomic_signal_fence(__ATOMIC_SEQ_CST)
#else
#define smp_mb__after_atomic()	smp_mb()
#endif
#define fully_ordered(op)	({ __auto_type result_ = (op); smp_mb__after_atomic(); result_; })

#define xchg(p, v)		\
	fully_ordered(__atomic_exchange_n(noted(change, p), v, __ATOMIC_SEQ_CST))
#define try_cmpxchg(p, old, v)	\
	fully_ordered(__atomic_compare_exchange_n(noted(change, p), old, v, false, \
						  __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
#define cmpxchg(p, old, v)	fully_ordered(__sync_val_compare_and_swap(noted(change, p), old, v))

typedef struct { int counter; } atomic_t;
typedef struct { long counter; } atomic_long_t;

#define atomic_read(a)			READ_ONCE((a)->counter)
#define atomic_read_acquire(a)		smp_load_acquire(&(a)->counter)
#define atomic_set(a, v)		WRITE_ONCE((a)->counter, v)
#define atomic_add(n, a)		\
	__atomic_add_fetch(noted(change, &(a)->counter), n, __ATOMIC_RELAXED)
#define atomic_inc(a)			atomic_add(1, a)
#define atomic_dec(a)			atomic_add(-1, a)
#define atomic_add_return(n, a)		\
	fully_ordered(__atomic_add_fetch(noted(change, &(a)->counter), n, __ATOMIC_SEQ_CST))
#define atomic_inc_return(a)		atomic_add_return(1, a)
#define atomic_dec_return(a)		atomic_add_return(-1, a)
#define atomic_set_release(a, v)	smp_store_release(&(a)->counter, v)
#define atomic_cmpxchg(a, old, v)	cmpxchg(&(a)->counter, old, v)
#define atomic_try_cmpxchg(a, old, v)	try_cmpxchg(&(a)->counter, old, v)
#define atomic_long_read		atomic_read
#define atomic_long_add			atomic_add
#define atomic_long_sub(n, a)		atomic_add(-(long)(n), a)

static inline bool atomic_inc_not_zero(atomic_t *a)
{
	int old = atomic_read(a);

	while (old && !atomic_try_cmpxchg(a, &old, old + 1))
		;
	return old;
}

#endif
