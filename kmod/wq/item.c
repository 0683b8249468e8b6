// SPDX-License-Identifier: GPL-2.0-only
/*
 * The calls on one item, which may be on a queue of wsx's or of the kernel's.
 * Each has the contract and the context of the kernel's own.
 */

#include <linux/sched/isolation.h>

#include "wq/wq.h"

#define WSX_DISABLE_ONE BIT(WORK_OFFQ_DISABLE_SHIFT)

/*
 * The kernel's cancellation would spin on an item that had moved to a pool of
 * ours. So while this is held, nobody else takes one that was last on the kernel's.
 */
static DEFINE_RAW_SPINLOCK(wsx_kernel_items_lock);

/* Gives up PENDING. The barrier is for whoever found it set, and so did not queue. */
static void wsx_disown(struct work_struct *work, unsigned long data)
{
	xchg(work_data_bits(work), data & ~WORK_STRUCT_PENDING);
}

/* With interrupts off: takes PENDING, if nobody has it. */
static __always_inline bool wsx_own(struct work_struct *work)
{
	unsigned long data;

	while (!test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work))) {
		data = wsx_work_data(work);
		if (likely(!wsx_is_kernels(data) || !raw_spin_is_locked(&wsx_kernel_items_lock)))
			return true;
		wsx_disown(work, data);
		while (raw_spin_is_locked(&wsx_kernel_items_lock))
			cpu_relax();
	}
	return false;
}

/* The same, unless the item is disabled. */
static __always_inline bool wsx_claim_item(struct work_struct *work)
{
	unsigned long data;

	if (!wsx_own(work))
		return false;
	data = wsx_work_data(work);
	wsx_race_point();
	if (likely(!(data & WORK_OFFQ_DISABLE_MASK)))
		return true;
	wsx_disown(work, data);
	return false;
}

/*
 * NULL if the kernel is to run @work. It keeps an item that it is still running,
 * which nobody could wait for otherwise, unless the queue counts its items.
 */
static __always_inline struct wsx_wq *wsx_wq_for(struct workqueue_struct *real,
						 struct work_struct *work)
{
	struct wsx_wq *wq = wsx_wq_find(real);

	if (wq && unlikely(wsx_is_kernels(wsx_work_data(work))) &&
	    READ_ONCE(wq->pools[0]->max_active) >= WQ_DFL_ACTIVE &&
	    work_busy(work) & WORK_BUSY_RUNNING)
		return NULL;
	return wq;
}

/* Queues @work where it is still running, if that is on @wq, so that it cannot overlap itself. */
static noinline bool wsx_follow_item(struct wsx_wq *wq, struct work_struct *work)
{
	struct wsx_pool *pool = wsx_last_pool(wsx_work_data(work));
	bool running;

	if (!pool || pool->wq != wq)
		return false;
	raw_spin_lock(&pool->lock);
	running = wsx_pool_runs(pool, work);
	if (running)
		wsx_pool_add(pool, work);
	raw_spin_unlock(&pool->lock);
	return running;
}

/* The caller owns PENDING, with interrupts off. */
static __always_inline void wsx_enqueue(int cpu, struct wsx_wq *wq, struct work_struct *work)
{
	unsigned long data = wsx_work_data(work);
	struct wsx_pool *pool = wq->pools[0];

	if (wq->nr_pools > 1) {
		pool = wq->pools[cpu == WORK_CPU_UNBOUND ? raw_smp_processor_id() : cpu];
		if (data >> WORK_OFFQ_POOL_SHIFT != pool->id && wsx_is_ours(data) &&
		    wsx_follow_item(wq, work))
			return;
	}
	raw_spin_lock(&pool->lock);
	wsx_pool_add(pool, work);
	raw_spin_unlock(&pool->lock);
}

bool wsx_queue_work_on(int cpu, struct workqueue_struct *real, struct work_struct *work)
{
	unsigned long flags;
	struct wsx_wq *wq;
	bool queued;

	local_irq_save(flags);
	wq = wsx_wq_for(real, work);
	queued = wq && wsx_claim_item(work);
	if (queued)
		wsx_enqueue(cpu, wq, work);
	local_irq_restore(flags);
	return wq ? queued : queue_work_on(cpu, real, work);
}
EXPORT_SYMBOL_GPL(wsx_queue_work_on);

/* The node is only a hint. */
bool wsx_queue_work_node(int node, struct workqueue_struct *real, struct work_struct *work)
{
	guard(rcu)();
	return wsx_wq_find(real) ? wsx_queue_work_on(WORK_CPU_UNBOUND, real, work) :
				   queue_work_node(node, real, work);
}
EXPORT_SYMBOL_GPL(wsx_queue_work_node);

/*
 * Stands in for the timer's own function while that is pending for a queue of
 * ours. The kernel insists on its own for its queues. Interrupts are off.
 */
static void wsx_delay_over(struct timer_list *timer)
{
	struct delayed_work *dwork = container_of(timer, struct delayed_work, timer);
	struct wsx_wq *wq = wsx_wq_find(dwork->wq);

	timer->function = delayed_work_timer_fn;
	if (!WARN_ON_ONCE(!wq))
		wsx_enqueue(dwork->cpu, wq, &dwork->work);
}

/* The caller owns PENDING, with interrupts off. @wq is NULL if the kernel is to run it. */
static void wsx_delay(int cpu, struct workqueue_struct *real, struct wsx_wq *wq,
		      struct delayed_work *dwork, unsigned long delay)
{
	struct timer_list *timer = &dwork->timer;

	dwork->wq = real;
	dwork->cpu = cpu;
	if (!delay && wq) {
		wsx_enqueue(cpu, wq, &dwork->work);
		return;
	}
	/* This queues an item whose PENDING is already owned. */
	if (!delay) {
		delayed_work_timer_fn(timer);
		return;
	}
	if (wq)
		timer->function = wsx_delay_over;
	timer->expires = jiffies + delay;
	if (housekeeping_enabled(HK_TYPE_TIMER))
		cpu = housekeeping_any_cpu(HK_TYPE_TIMER);
	if (cpu == WORK_CPU_UNBOUND)
		add_timer_global(timer);
	else
		add_timer_on(timer, cpu);
}

bool wsx_queue_delayed_work_on(int cpu, struct workqueue_struct *real, struct delayed_work *dwork,
			       unsigned long delay)
{
	unsigned long flags;
	struct wsx_wq *wq;
	bool queued;

	local_irq_save(flags);
	wq = wsx_wq_for(real, &dwork->work);
	queued = wq && wsx_claim_item(&dwork->work);
	if (queued)
		wsx_delay(cpu, real, wq, dwork, delay);
	local_irq_restore(flags);
	return wq ? queued : queue_delayed_work_on(cpu, real, dwork, delay);
}
EXPORT_SYMBOL_GPL(wsx_queue_delayed_work_on);

static bool wsx_take_from_pool(struct work_struct *work, unsigned long data)
{
	struct wsx_pool *pool = wsx_last_pool(data);
	bool taken;

	if (!pool)
		return false;
	raw_spin_lock(&pool->lock);
	taken = wsx_work_data(work) == data;
	if (taken)
		wsx_pool_remove(pool, work);
	raw_spin_unlock(&pool->lock);
	return taken;
}

/* Returns whether the caller now owns PENDING. Disabling keeps others off until it does. */
static bool wsx_take_from_kernel(struct work_struct *work, struct delayed_work *dwork,
				 bool *was_pending)
{
	bool listed;

	raw_spin_lock(&wsx_kernel_items_lock);
	/* Pairs with the swap in wsx_own(). */
	smp_mb__after_spinlock();
	wsx_race_point();
	listed = wsx_work_data(work) & WORK_STRUCT_PWQ;
	if (listed) {
		*was_pending = dwork ? disable_delayed_work(dwork) : disable_work(work);
		while (test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work)))
			cpu_relax();
		atomic_long_sub(WSX_DISABLE_ONE, &work->data);
	}
	raw_spin_unlock(&wsx_kernel_items_lock);
	return listed;
}

/*
 * Takes the item from wherever it is, and returns whether it was pending. The
 * caller then owns PENDING, with interrupts off. @dwork may be NULL.
 */
static bool wsx_grab(struct work_struct *work, struct delayed_work *dwork, unsigned long *flags)
{
	unsigned long data;
	bool was_pending;

	for (;;) {
		local_irq_save(*flags);
		if (dwork && timer_delete(&dwork->timer)) {
			dwork->timer.function = delayed_work_timer_fn;
			return true;
		}
		if (wsx_own(work))
			return false;
		data = wsx_work_data(work);
		wsx_race_point();
		if (data & WORK_STRUCT_PWQ && wsx_take_from_kernel(work, dwork, &was_pending))
			return was_pending;
		if (data & WSX_WORK_QUEUED && wsx_take_from_pool(work, data))
			return true;
		local_irq_restore(*flags);
		cpu_relax();
	}
}

/* Cancels the item, and adds @change to how often it has been disabled. */
static bool wsx_cancel(struct work_struct *work, struct delayed_work *dwork, int change,
		       bool *enabled)
{
	unsigned long flags, data, limit = change > 0 ? WORK_OFFQ_DISABLE_MASK : 0;
	bool was_pending = wsx_grab(work, dwork, &flags);

	data = wsx_work_data(work);
	if (change && !WARN_ON_ONCE((data & WORK_OFFQ_DISABLE_MASK) == limit))
		data += change * WSX_DISABLE_ONE;
	wsx_disown(work, data);
	local_irq_restore(flags);
	if (enabled)
		*enabled = !(data & WORK_OFFQ_DISABLE_MASK);
	return was_pending;
}

bool wsx_mod_delayed_work_on(int cpu, struct workqueue_struct *real, struct delayed_work *dwork,
			     unsigned long delay)
{
	unsigned long flags;
	bool was_pending = wsx_grab(&dwork->work, dwork, &flags);
	unsigned long data = wsx_work_data(&dwork->work);

	if (data & WORK_OFFQ_DISABLE_MASK)
		wsx_disown(&dwork->work, data);
	else
		wsx_delay(cpu, real, wsx_wq_for(real, &dwork->work), dwork, delay);
	local_irq_restore(flags);
	return was_pending;
}
EXPORT_SYMBOL_GPL(wsx_mod_delayed_work_on);

/* Returns whether it had to wait. Leaves RCU meanwhile, so @pool may be gone afterwards. */
static bool wsx_wait_in_pool(struct wsx_pool *pool, struct work_struct *work, bool cancelled)
{
	struct wsx_flush flush;
	bool busy;

	raw_spin_lock_irq(&pool->lock);
	busy = wsx_pool_flush_item(pool, &flush, work);
	raw_spin_unlock_irq(&pool->lock);
	if (!busy)
		return false;
	lock_map_acquire(&work->lockdep_map);
	lock_map_release(&work->lockdep_map);
	/* On these, an item that waits for another can wait for ever. */
	if (!cancelled && (READ_ONCE(pool->max_active) == 1 || pool->wq->flags & WQ_MEM_RECLAIM)) {
		lock_map_acquire(&pool->wq->lockdep_map);
		lock_map_release(&pool->wq->lockdep_map);
	}
	rcu_read_unlock();
	wait_for_completion(&flush.done);
	rcu_read_lock();
	return true;
}

bool wsx_flush_work(struct work_struct *work)
{
	unsigned long data = wsx_work_data(work);
	struct wsx_pool *pool;

	might_sleep();
	if (!wsx_is_ours(data))
		return flush_work(work);
	guard(rcu)();
	pool = wsx_last_pool(data);
	return pool && wsx_wait_in_pool(pool, work, false);
}
EXPORT_SYMBOL_GPL(wsx_flush_work);

bool wsx_flush_delayed_work(struct delayed_work *dwork)
{
	local_irq_disable();
	if (timer_delete_sync(&dwork->timer))
		dwork->timer.function(&dwork->timer);
	local_irq_enable();
	return wsx_flush_work(&dwork->work);
}
EXPORT_SYMBOL_GPL(wsx_flush_delayed_work);

unsigned int wsx_work_busy(struct work_struct *work)
{
	unsigned int busy = work_pending(work) ? WORK_BUSY_PENDING : 0;
	struct wsx_pool *pool;
	unsigned long flags;

	guard(rcu)();
	pool = wsx_last_pool(wsx_work_data(work));
	if (!pool)
		return work_busy(work);
	raw_spin_lock_irqsave(&pool->lock, flags);
	busy |= wsx_pool_runs(pool, work) ? WORK_BUSY_RUNNING : 0;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return busy;
}
EXPORT_SYMBOL_GPL(wsx_work_busy);

/* While it is disabled it cannot queue itself again, or move between ours and the kernel's. */
static bool wsx_disable_and_wait(struct work_struct *work, struct delayed_work *dwork)
{
	bool was_pending = wsx_cancel(work, dwork, 1, NULL);
	XA_STATE(pools, &wsx_pools, 0);
	struct wsx_pool *pool;

	might_sleep();
	if (!wsx_is_ours(wsx_work_data(work)))
		cancel_work_sync(work);
	/* Every pool, since it may have queued itself elsewhere from the one that runs it. */
	guard(rcu)();
	xas_for_each(&pools, pool, ULONG_MAX) {
		/* Pairs with the release at the end of a call. */
		if (!xas_retry(&pools, pool) && smp_load_acquire(&pool->nr_running) &&
		    wsx_wait_in_pool(pool, work, true))
			xas_set(&pools, pools.xa_index + 1);
	}
	return was_pending;
}

bool wsx_enable_work(struct work_struct *work)
{
	bool enabled;

	wsx_cancel(work, NULL, -1, &enabled);
	return enabled;
}
EXPORT_SYMBOL_GPL(wsx_enable_work);

static bool wsx_cancel_and_wait(struct work_struct *work, struct delayed_work *dwork)
{
	bool was_pending = wsx_disable_and_wait(work, dwork);

	wsx_enable_work(work);
	return was_pending;
}

bool wsx_cancel_work(struct work_struct *work)
{
	return wsx_cancel(work, NULL, 0, NULL);
}
EXPORT_SYMBOL_GPL(wsx_cancel_work);

bool wsx_cancel_delayed_work(struct delayed_work *dwork)
{
	return wsx_cancel(&dwork->work, dwork, 0, NULL);
}
EXPORT_SYMBOL_GPL(wsx_cancel_delayed_work);

bool wsx_cancel_work_sync(struct work_struct *work)
{
	return wsx_cancel_and_wait(work, NULL);
}
EXPORT_SYMBOL_GPL(wsx_cancel_work_sync);

bool wsx_cancel_delayed_work_sync(struct delayed_work *dwork)
{
	return wsx_cancel_and_wait(&dwork->work, dwork);
}
EXPORT_SYMBOL_GPL(wsx_cancel_delayed_work_sync);

bool wsx_disable_work(struct work_struct *work)
{
	return wsx_cancel(work, NULL, 1, NULL);
}
EXPORT_SYMBOL_GPL(wsx_disable_work);

bool wsx_disable_delayed_work(struct delayed_work *dwork)
{
	return wsx_cancel(&dwork->work, dwork, 1, NULL);
}
EXPORT_SYMBOL_GPL(wsx_disable_delayed_work);

bool wsx_disable_work_sync(struct work_struct *work)
{
	return wsx_disable_and_wait(work, NULL);
}
EXPORT_SYMBOL_GPL(wsx_disable_work_sync);

bool wsx_disable_delayed_work_sync(struct delayed_work *dwork)
{
	return wsx_disable_and_wait(&dwork->work, dwork);
}
EXPORT_SYMBOL_GPL(wsx_disable_delayed_work_sync);

bool wsx_enable_delayed_work(struct delayed_work *dwork)
{
	return wsx_enable_work(&dwork->work);
}
EXPORT_SYMBOL_GPL(wsx_enable_delayed_work);
