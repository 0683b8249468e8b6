// SPDX-License-Identifier: GPL-2.0-only
/* The calls on a whole queue. Each has the contract and the context of the kernel's own. */

#include <kunit/visibility.h>
#include <linux/delay.h>
#include <linux/slab.h>

#include "compat.h"
#include "host/params.h"
#include "wq/wq.h"

/*
 * A queue with any other flag stays on the kernel's workers. WQ_FREEZABLE is one:
 * a suspend lets its active items end first, and tells no module when. So is
 * WQ_POWER_EFFICIENT, whose meaning is a private setting of the kernel's.
 */
#define WSX_HELPER_FLAGS (WQ_UNBOUND | WQ_PERCPU | WQ_MEM_RECLAIM | WQ_HIGHPRI | \
			  WQ_CPU_INTENSIVE | __WQ_LEGACY)
#define WSX_WQ_FLAGS	 (WSX_HELPER_FLAGS | WQ_SYSFS | __WQ_ORDERED)

static DEFINE_MUTEX(wsx_wqs_lock);
struct hlist_head wsx_wqs[64];
EXPORT_SYMBOL_IF_KUNIT(wsx_wqs);
/* By their ids less WSX_FIRST_POOL, which keeps the tree shallow. */
DEFINE_XARRAY_ALLOC(wsx_pools);
/* For ordinary queues, which a suspend must not freeze. It starts with the first. */
static struct wsx_executor *wsx_wq_executor;

/* NULL if the item was last elsewhere, or its queue is gone. */
struct wsx_pool *wsx_last_pool(unsigned long data)
{
	if (!wsx_is_ours(data))
		return NULL;
	return xa_load(&wsx_pools, (data >> WORK_OFFQ_POOL_SHIFT) - WSX_FIRST_POOL);
}

static struct wsx_wq *wsx_wq_of(struct workqueue_struct *real)
{
	guard(rcu)();
	return wsx_wq_find(real);
}

static struct wsx_executor *wsx_executor_for(unsigned int flags)
{
	struct wsx_executor *ex;

	if (flags & WQ_HIGHPRI)
		return wsx_highpri;
	guard(mutex)(&wsx_wqs_lock);
	ex = wsx_wq_executor ?: wsx_create_shared("wsx-wq", WSX_EXECUTOR_NO_FREEZE, 0);
	if (!IS_ERR(ex))
		wsx_wq_executor = ex;
	return ex;
}

void wsx_workqueues_exit(void)
{
	WARN_ON(!hash_empty(wsx_wqs));
	if (wsx_wq_executor)
		wsx_executor_destroy(wsx_wq_executor);
}

#define wsx_for_each_pool(pool, i, wq) \
	for (i = 0; i < (wq)->nr_pools && (pool = (wq)->pools[i]); i++)

/* Nothing is queued or running on it. */
static void wsx_wq_free(struct wsx_wq *wq)
{
	struct wsx_pool *pool;
	unsigned int i;

	scoped_guard(mutex, &wsx_wqs_lock)
		hash_del_rcu(&wq->node);
	if (wq->helpers)
		destroy_workqueue(wq->helpers);
	wsx_for_each_pool(pool, i, wq) {
		if (pool->id)
			xa_erase(&wsx_pools, pool->id - WSX_FIRST_POOL);
	}
	/* A flusher that found a pool may yet use the key. */
	if (IS_ENABLED(CONFIG_LOCKDEP))
		synchronize_rcu();
	wsx_for_each_pool(pool, i, wq)
		wsx_pool_free(pool);
	lockdep_unregister_key(&wq->key);
	lockdep_unregister_key(&wq->helper_key);
	kfree_rcu(wq, rcu);
}

static bool wsx_wq_add_pool(struct wsx_wq *wq, unsigned int index, unsigned int max_active)
{
	int cpu = wq->flags & WQ_UNBOUND ? WORK_CPU_UNBOUND : index;
	struct wsx_pool *pool = wsx_pool_alloc(wq, cpu_possible(index) ? cpu : 0, max_active);
	u32 slot;

	wq->pools[index] = pool;
	if (!pool || xa_alloc(&wsx_pools, &slot, pool, XA_LIMIT(0, WSX_FIRST_POOL - 1), GFP_KERNEL))
		return false;
	pool->id = WSX_FIRST_POOL + slot;
	return true;
}

static bool wsx_wq_create(struct workqueue_struct *real, struct wsx_executor *ex, const char *name,
			  unsigned int flags, unsigned int max_active)
{
	unsigned int i, nr_pools = flags & WQ_UNBOUND ? 1 : nr_cpu_ids;
	struct wsx_wq *wq = kzalloc(struct_size(wq, pools, nr_pools), GFP_KERNEL);

	if (!wq)
		return false;
	wq->real = real;
	wq->ex = ex;
	wq->flags = flags;
	wq->nr_pools = nr_pools;
	sema_init(&wq->reserve, 1);
	scnprintf(wq->name, sizeof(wq->name), "(wsx)%s", name);
	lockdep_register_key(&wq->key);
	lockdep_register_key(&wq->helper_key);
	lockdep_init_map(&wq->lockdep_map, wq->name, &wq->key, 0);
	wq->helpers = alloc_workqueue("wsx-%.27s", flags & WSX_HELPER_FLAGS, 0, name);
	for (i = 0; i < nr_pools; i++) {
		if (!wq->helpers || !wsx_wq_add_pool(wq, i, max_active)) {
			wsx_wq_free(wq);
			return false;
		}
	}
	guard(mutex)(&wsx_wqs_lock);
	hash_add_rcu(wsx_wqs, &wq->node, (unsigned long)real);
	return true;
}

static unsigned int wsx_clamp_active(int max_active)
{
	return clamp_t(int, max_active, 1, WQ_MAX_ACTIVE);
}

struct workqueue_struct *wsx_alloc_workqueue(const char *format, unsigned int flags, int max_active,
					     ...)
{
	struct workqueue_struct *real;
	char name[WSX_WQ_NAME_LEN];
	struct wsx_executor *ex;
	va_list args;

	va_start(args, max_active);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	ex = flags & ~WSX_WQ_FLAGS ? NULL : wsx_executor_for(flags);
	/* The latter if no CPU of the parameter "cpus" is online. */
	if (!ex || ex == ERR_PTR(-EINVAL)) {
		pr_info("wsx: %s stays on the kernel's workqueue: flags %#x%s\n", name, flags,
			ex ? ", and none of wsx's CPUs is online" : "");
		return alloc_workqueue("%s", flags, max_active, name);
	}
	if (IS_ERR(ex))
		return NULL;
	if (flags & WQ_SYSFS)
		pr_info("wsx: %s: WQ_SYSFS is ignored\n", name);

	real = alloc_workqueue("%s", flags & ~WQ_SYSFS, max_active, name);
	max_active = wsx_clamp_active(max_active ?: WQ_DFL_ACTIVE);
	if (!real || wsx_wq_create(real, ex, name, flags, max_active))
		return real;
	destroy_workqueue(real);
	return NULL;
}
EXPORT_SYMBOL_GPL(wsx_alloc_workqueue);

/*
 * Memory for one flush of each pool, or NULL for the pools' own. Reclaim must be
 * able to flush, so with neither it waits its turn, as the kernel's flushers do
 * when its colours run out.
 */
static struct wsx_flush *wsx_get_flushes(struct wsx_wq *wq)
{
	struct wsx_flush *flushes;

	if (!down_trylock(&wq->reserve))
		return NULL;
	flushes = kmalloc_array(wq->nr_pools, sizeof(*flushes), GFP_NOWAIT);
	if (!flushes)
		down(&wq->reserve);
	return flushes;
}

/* Returns a number that stays the same only while all are empty and nothing starts. */
static unsigned long wsx_flush_pools(struct wsx_wq *wq, bool *waited)
{
	struct wsx_flush *flushes;
	unsigned long started = 0;
	struct wsx_pool *pool;
	unsigned int i;

	lock_map_acquire(&wq->lockdep_map);
	lock_map_release(&wq->lockdep_map);
	flushes = wsx_get_flushes(wq);
	*waited = false;
	/* All are marked before any wait, or later items would count. */
	wsx_for_each_pool(pool, i, wq) {
		raw_spin_lock_irq(&pool->lock);
		*waited |= wsx_pool_flush_all(pool, flushes ? &flushes[i] : &pool->reserve);
		started += pool->started;
		raw_spin_unlock_irq(&pool->lock);
	}
	wsx_for_each_pool(pool, i, wq)
		wait_for_completion(flushes ? &flushes[i].done : &pool->reserve.done);
	if (!flushes)
		up(&wq->reserve);
	kfree(flushes);
	return started;
}

/* The real queue too, since code that was built without wsx may have been handed it. */
void wsx_flush_workqueue(struct workqueue_struct *real)
{
	struct wsx_wq *wq = wsx_wq_of(real);
	bool waited;

	if (wq)
		wsx_flush_pools(wq, &waited);
	__flush_workqueue(real);
}
EXPORT_SYMBOL_GPL(wsx_flush_workqueue);

/* An item may queue another on a pool that has been passed, so it takes two quiet passes. */
static void wsx_drain(struct wsx_wq *wq)
{
	unsigned long before, after;
	bool waited;

	after = wsx_flush_pools(wq, &waited);
	do {
		before = after;
		__flush_workqueue(wq->real);
		after = wsx_flush_pools(wq, &waited);
	} while (waited || before != after);
}

void wsx_drain_workqueue(struct workqueue_struct *real)
{
	struct wsx_wq *wq = wsx_wq_of(real);

	if (wq)
		wsx_drain(wq);
	drain_workqueue(real);
}
EXPORT_SYMBOL_GPL(wsx_drain_workqueue);

static bool wsx_has_runner(struct wsx_pool *pool)
{
	bool any;

	raw_spin_lock_irq(&pool->lock);
	any = pool->runners[0].queued || pool->runners[1].queued;
	raw_spin_unlock_irq(&pool->lock);
	return any;
}

void wsx_destroy_workqueue(struct workqueue_struct *real)
{
	struct wsx_wq *wq = wsx_wq_of(real);
	struct wsx_pool *pool;
	unsigned int i;

	if (wq) {
		wsx_drain(wq);
		/* A task cannot be taken back, though it will find nothing to do. */
		wsx_for_each_pool(pool, i, wq) {
			while (wsx_has_runner(pool))
				usleep_range(100, 1000);
		}
		wsx_wq_free(wq);
	}
	destroy_workqueue(real);
}
EXPORT_SYMBOL_GPL(wsx_destroy_workqueue);

void wsx_workqueue_set_max_active(struct workqueue_struct *real, int max_active)
{
	struct wsx_wq *wq = wsx_wq_of(real);
	struct wsx_pool *pool;
	unsigned int i;

	workqueue_set_max_active(real, max_active);
	if (!wq || wq->flags & __WQ_ORDERED)
		return;
	wsx_for_each_pool(pool, i, wq) {
		raw_spin_lock_irq(&pool->lock);
		WRITE_ONCE(pool->max_active, wsx_clamp_active(max_active));
		wsx_pool_kick(pool);
		raw_spin_unlock_irq(&pool->lock);
	}
}
EXPORT_SYMBOL_GPL(wsx_workqueue_set_max_active);
