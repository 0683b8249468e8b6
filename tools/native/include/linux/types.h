/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's basic vocabulary, for building sched/ as a program. Shared
 * accesses are C11 atomics, so that ThreadSanitizer can tell them from races.
 */
#ifndef WSX_NATIVE_TYPES_H
#define WSX_NATIVE_TYPES_H

#include_next <linux/types.h>

#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;
typedef uint8_t u8;
typedef int (*cmp_r_func_t)(const void *a, const void *b, const void *priv);

#define ERESTARTSYS			512
#define U64_MAX				UINT64_MAX
#define U32_MAX				UINT32_MAX
#define BIT(n)				(1UL << (n))
#define likely(x)			__builtin_expect(!!(x), 1)
#define unlikely(x)			__builtin_expect(!!(x), 0)
#define barrier()			__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define __must_check			__attribute__((__warn_unused_result__))
#define __uninitialized
#define __acquires(lock)
#define __releases(lock)
#define noinline			__attribute__((__noinline__))
#define ____cacheline_aligned_in_smp	__attribute__((__aligned__(64)))
#define SMP_CACHE_BYTES			64
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))
#define WARN_ON_ONCE(condition)		({ assert(!(condition)); false; })
#define EXPORT_SYMBOL_GPL(symbol)

#undef static_assert
#define static_assert(condition)	_Static_assert(condition, #condition)

#endif
