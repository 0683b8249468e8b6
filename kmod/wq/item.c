// SPDX-License-Identifier: GPL-2.0-only
/*
 * The calls on one item, which may be on a queue of wsx's or of the kernel's.
 * Each has the contract and the context of the kernel's own.
 */

#include "wq/wq.h"

#define WSX_DISABLE_ONE (1UL << WORK_OFFQ_DISABLE_SHIFT)

/*
 * The kernel's cancellation would spin on an item that had moved to a pool of
 * ours. So while one is under way, no item moves from the kernel's to ours.
 */
static atomic_t wsx_kernel_cancellers;

/* Gives up PENDING. The barrier is for whoever found it set, and so did not queue. */
static void wsx_disown(struct work_struct *work, unsigned long data)
{
	xchg(work_data_bits(work), data & ~WORK_STRUCT_PENDING);
}

/* With interrupts off: takes PENDING, if the item is neither pending nor disabled. */
static __always_inline bool wsx_claim_item(struct work_struct *work)
{
	unsigned long data;

	for (;;) {
		if (test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work)))
			return false;
		data = wsx_work_data(work);
		if (likely(!(data & WORK_OFFQ_DISABLE_MASK) &&
			   (data >> WORK_OFFQ_POOL_SHIFT >= WSX_FIRST_POOL ||
			    !atomic_read(&wsx_kernel_cancellers))))
			return true;
		wsx_disown(work, data);
		if (data & WORK_OFFQ_DISABLE_MASK)
			return false;
		atomic_cond_read_relaxed(&wsx_kernel_cancellers, !VAL);
	}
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
	wq = wsx_wq_find(real);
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

/* The caller owns PENDING, with interrupts off. */
static void wsx_delay(int cpu, struct wsx_wq *wq, struct delayed_work *dwork, unsigned long delay)
{
	if (!delay) {
		wsx_enqueue(cpu, wq, &dwork->work);
		return;
	}
	dwork->wq = wq->real;
	dwork->cpu = cpu;
	dwork->timer.function = wsx_delay_over;
	dwork->timer.expires = jiffies + delay;
	add_timer_global(&dwork->timer);
}

bool wsx_queue_delayed_work_on(int cpu, struct workqueue_struct *real, struct delayed_work *dwork,
			       unsigned long delay)
{
	unsigned long flags;
	struct wsx_wq *wq;
	bool queued;

	local_irq_save(flags);
	wq = wsx_wq_find(real);
	queued = wq && wsx_claim_item(&dwork->work);
	if (queued)
		wsx_delay(cpu, wq, dwork, delay);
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

static bool wsx_take_from_kernel(struct work_struct *work, struct delayed_work *dwork)
{
	bool taken = false;

	/* Its barrier pairs with the swap in wsx_claim_item(). */
	atomic_inc_return(&wsx_kernel_cancellers);
	if (wsx_work_data(work) & WORK_STRUCT_PWQ)
		taken = dwork ? cancel_delayed_work(dwork) : cancel_work(work);
	atomic_dec_return(&wsx_kernel_cancellers);
	return taken;
}

/*
 * Takes the item from wherever it is, and returns whether it was pending. The
 * caller then owns PENDING, with interrupts off. @dwork may be NULL.
 */
static bool wsx_grab(struct work_struct *work, struct delayed_work *dwork, unsigned long *flags)
{
	bool was_pending = false;
	unsigned long data;

	for (;;) {
		local_irq_save(*flags);
		if (dwork && timer_delete(&dwork->timer)) {
			dwork->timer.function = delayed_work_timer_fn;
			return true;
		}
		if (!test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work)))
			return was_pending;
		data = wsx_work_data(work);
		if (data & WORK_STRUCT_PWQ)
			was_pending |= wsx_take_from_kernel(work, dwork);
		else if (data & WSX_WORK_QUEUED && wsx_take_from_pool(work, data))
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
	struct wsx_wq *wq = wsx_wq_find(real);

	if (data & WORK_OFFQ_DISABLE_MASK) {
		wsx_disown(&dwork->work, data);
	} else if (wq) {
		wsx_delay(cpu, wq, dwork, delay);
	} else {
		/* The kernel's timer function queues an item whose PENDING is already owned. */
		dwork->wq = real;
		dwork->cpu = cpu;
		dwork->timer.expires = jiffies + delay;
		if (delay)
			add_timer_global(&dwork->timer);
		else
			delayed_work_timer_fn(&dwork->timer);
	}
	local_irq_restore(flags);
	return was_pending;
}
EXPORT_SYMBOL_GPL(wsx_mod_delayed_work_on);

/* For an item that was last on a pool of ours. Returns whether it had to wait. */
static bool wsx_wait_for_item(struct work_struct *work, bool cancelled)
{
	struct wsx_flush flush;
	struct wsx_pool *pool;
	bool busy = false;

	might_sleep();
	rcu_read_lock();
	pool = wsx_last_pool(wsx_work_data(work));
	if (pool) {
		raw_spin_lock_irq(&pool->lock);
		busy = wsx_pool_flush_item(pool, &flush, work);
		raw_spin_unlock_irq(&pool->lock);
	}
	if (busy) {
		lock_map_acquire(&work->lockdep_map);
		lock_map_release(&work->lockdep_map);
	}
	/* On these, an item that waits for another can wait for ever. */
	if (busy && !cancelled &&
	    (READ_ONCE(pool->max_active) == 1 || pool->wq->flags & WQ_MEM_RECLAIM)) {
		lock_map_acquire(&pool->wq->lockdep_map);
		lock_map_release(&pool->wq->lockdep_map);
	}
	rcu_read_unlock();
	if (busy)
		wait_for_completion(&flush.done);
	return busy;
}

bool wsx_flush_work(struct work_struct *work)
{
	return wsx_is_ours(wsx_work_data(work)) ? wsx_wait_for_item(work, false) : flush_work(work);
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

	if (wsx_is_ours(wsx_work_data(work)))
		wsx_wait_for_item(work, true);
	else
		cancel_work_sync(work);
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
