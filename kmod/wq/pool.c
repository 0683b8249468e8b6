// SPDX-License-Identifier: GPL-2.0-only
/* A pool: its list of items, the runners and helpers that start them, and who waits for them. */

#include <linux/slab.h>

#include "sched/sched.h"
#include "wq/wq.h"

/* Items that one runner starts, unless a jiffy passes first. */
#define WSX_POOL_BATCH	64
/* A runner that has not started in this time may never get a thread. */
#define WSX_MAYDAY	(HZ / 20 + 1)

/* An item that is running. It may free itself, so this is on the runner's stack. */
struct wsx_call {
	struct hlist_node node;
	const struct work_struct *work;
	work_func_t fn;
	unsigned long epoch;
};

struct wsx_helper {
	struct work_struct work;
	struct wsx_pool *pool;
};

/* As for the kernel, an item is its address and its function, since its memory may be reused. */
static __always_inline bool wsx_is_running(struct wsx_pool *pool, const struct work_struct *work)
{
	struct wsx_call *call;

	hash_for_each_possible(pool->calls, call, node, (unsigned long)work) {
		if (call->work == work && call->fn == work->func)
			return true;
	}
	return false;
}

bool wsx_pool_runs(struct wsx_pool *pool, const struct work_struct *work)
{
	return wsx_is_running(pool, work);
}

static void wsx_call_helper(struct wsx_pool *pool)
{
	if (!pool->helper_queued)
		queue_work_on(pool->cpu, pool->wq->helpers, &pool->helper->work);
	pool->helper_queued = true;
}

static __always_inline unsigned int wsx_startable(const struct wsx_pool *pool)
{
	return min(pool->nr_items, pool->max_active - min(pool->max_active, pool->nr_running));
}

static noinline void wsx_spawn_runner(struct wsx_pool *pool, struct wsx_runner *runner)
{
	struct wsx_task *task = &runner->task;

	/* Not wsx_spawn(), whose next-task slot would wake no other P. */
	if (pool->cpu == WORK_CPU_UNBOUND) {
		wsx_spawn_list(pool->wq->ex, task, task, 1, false);
	} else if (!wsx_spawn_on(pool->wq->ex, pool->cpu, task)) {
		wsx_call_helper(pool);
		return;
	}
	runner->queued = true;
	if (!timer_pending(&pool->mayday)) {
		pool->mayday_mark = pool->started;
		mod_timer(&pool->mayday, jiffies + WSX_MAYDAY);
	}
}

/* One runner wakes the caller's P, and a second another. Each that starts an item spawns more. */
static __always_inline void wsx_kick(struct wsx_pool *pool)
{
	unsigned int startable = wsx_startable(pool);
	struct wsx_runner *runners = pool->runners;

	if (!startable)
		return;
	if (unlikely(pool->stranded))
		wsx_call_helper(pool);
	if (!runners[0].queued && !runners[1].queued)
		wsx_spawn_runner(pool, runners);
	else if (pool->cpu == WORK_CPU_UNBOUND && startable > 1 &&
		 runners[0].queued != runners[1].queued)
		wsx_spawn_runner(pool, &runners[runners[0].queued]);
}

void wsx_pool_kick(struct wsx_pool *pool)
{
	wsx_kick(pool);
}

static void wsx_mayday(struct timer_list *timer)
{
	struct wsx_pool *pool = container_of(timer, struct wsx_pool, mayday);
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if ((pool->runners[0].queued || pool->runners[1].queued) && !pool->stranded) {
		pool->stranded = pool->mayday_mark == pool->started;
		pool->mayday_mark = pool->started;
		if (pool->stranded)
			wsx_kick(pool);
		else
			mod_timer(timer, jiffies + WSX_MAYDAY);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

static void wsx_flush_ended(struct wsx_flush *flush)
{
	list_del(&flush->node);
	complete(&flush->done);
}

/* From now on @flush waits for @running of the calls that have started. */
static void wsx_flush_count(struct wsx_flush *flush, unsigned int running)
{
	flush->counting = true;
	flush->running = running;
	if (!running)
		wsx_flush_ended(flush);
}

static bool wsx_flush_covers(const struct wsx_flush *flush, const struct wsx_call *call)
{
	if (flush->work)
		return flush->work == call->work && flush->fn == call->fn;
	return (long)(call->epoch - flush->epoch) <= 0;
}

/* All that was queued before @flush has started. So may some that passed its marker. */
static void wsx_end_epoch(struct wsx_pool *pool, struct wsx_flush *flush)
{
	unsigned int bucket, running = 0;
	struct wsx_call *call;

	flush->epoch = pool->epoch++;
	hash_for_each(pool->calls, bucket, call, node)
		running += wsx_flush_covers(flush, call);
	wsx_flush_count(flush, running);
}

/* @work has left the list, to run or not. */
static noinline void wsx_flushes_see_removal(struct wsx_pool *pool, const struct work_struct *work)
{
	struct wsx_flush *flush, *next;
	struct work_struct *first;

	list_for_each_entry_safe(flush, next, &pool->flushes, node) {
		if (flush->work == work && !flush->counting)
			wsx_flush_count(flush, wsx_is_running(pool, work));
	}
	while ((first = list_first_entry_or_null(&pool->items, struct work_struct, entry)) &&
	       !first->func) {
		list_del(&first->entry);
		wsx_end_epoch(pool, container_of(first, struct wsx_flush, marker));
	}
}

static noinline void wsx_flushes_see_end(struct wsx_pool *pool, const struct wsx_call *call)
{
	struct wsx_flush *flush, *next;

	list_for_each_entry_safe(flush, next, &pool->flushes, node) {
		if (flush->counting && wsx_flush_covers(flush, call) && !--flush->running)
			wsx_flush_ended(flush);
	}
}

static void wsx_flush_begin(struct wsx_pool *pool, struct wsx_flush *flush,
			    struct work_struct *work)
{
	flush->work = work;
	flush->fn = work ? work->func : NULL;
	flush->marker.func = NULL;
	flush->counting = false;
	init_completion(&flush->done);
	list_add_tail(&flush->node, &pool->flushes);
}

bool wsx_pool_flush_all(struct wsx_pool *pool, struct wsx_flush *flush)
{
	wsx_flush_begin(pool, flush, NULL);
	if (pool->nr_items)
		list_add_tail(&flush->marker.entry, &pool->items);
	else
		wsx_end_epoch(pool, flush);
	return pool->nr_items || pool->nr_running;
}

bool wsx_pool_flush_item(struct wsx_pool *pool, struct wsx_flush *flush, struct work_struct *work)
{
	unsigned long data = wsx_work_data(work);
	bool queued = wsx_is_ours(data) && data >> WORK_OFFQ_POOL_SHIFT == pool->id &&
		      data & WSX_WORK_QUEUED;

	if (!queued && !wsx_is_running(pool, work))
		return false;
	wsx_flush_begin(pool, flush, work);
	if (!queued)
		wsx_flush_count(flush, 1);
	return true;
}

/* The caller owns PENDING. */
void wsx_pool_add(struct wsx_pool *pool, struct work_struct *work)
{
	if (WARN_ON_ONCE(!work->func || !list_empty(&work->entry)))
		return;
	wsx_set_work_data(work, pool->id, WORK_STRUCT_PENDING | WSX_WORK_QUEUED);
	list_add_tail(&work->entry, &pool->items);
	pool->nr_items++;
	/* If it is running, its own runner will come back for it. */
	if (!pool->nr_running || !wsx_is_running(pool, work))
		wsx_kick(pool);
}

static __always_inline void wsx_unlist(struct wsx_pool *pool, struct work_struct *work)
{
	list_del_init(&work->entry);
	pool->nr_items--;
	if (unlikely(!list_empty(&pool->flushes)))
		wsx_flushes_see_removal(pool, work);
}

/* The caller owns PENDING afterwards. */
void wsx_pool_remove(struct wsx_pool *pool, struct work_struct *work)
{
	wsx_unlist(pool, work);
	wsx_set_work_data(work, pool->id, WORK_STRUCT_PENDING);
}

/* The oldest that may start. One that is still running keeps its place. */
static __always_inline struct work_struct *wsx_pick(struct wsx_pool *pool, unsigned long *epoch)
{
	struct work_struct *work;

	if (pool->nr_running >= pool->max_active)
		return NULL;
	*epoch = pool->epoch;
	list_for_each_entry(work, &pool->items, entry) {
		if (unlikely(!work->func))
			++*epoch;
		else if (likely(!pool->nr_running || !wsx_is_running(pool, work)))
			return work;
	}
	return NULL;
}

/* Drops the lock meanwhile. */
static __always_inline void wsx_run_item(struct wsx_pool *pool, struct work_struct *work,
					 unsigned long epoch)
	__must_hold(&pool->lock)
{
	struct wsx_call call = { .work = work, .fn = work->func, .epoch = epoch };
#ifdef CONFIG_LOCKDEP
	struct lockdep_map item_map;

	lockdep_copy_map(&item_map, &work->lockdep_map);
#endif
	hash_add(pool->calls, &call.node, (unsigned long)work);
	pool->started++;
	WRITE_ONCE(pool->nr_running, pool->nr_running + 1);
	wsx_unlist(pool, work);
	/* So that the next can start if this one sleeps, or elsewhere. */
	wsx_kick(pool);
	/* Whoever owns it next sees it off the list. */
	smp_wmb();
	wsx_set_work_data(work, pool->id, 0);
	/* Pairs with the swap in a queueing that found it pending: the function sees its stores. */
	smp_mb();
	raw_spin_unlock_irq(&pool->lock);

	wsx_race_point();
	wsx_name_task(pool->wq->ex, call.fn);
	lock_map_acquire(&pool->wq->lockdep_map);
	lock_map_acquire(&item_map);
	call.fn(work);
	lock_map_release(&item_map);
	lock_map_release(&pool->wq->lockdep_map);

	raw_spin_lock_irq(&pool->lock);
	__hlist_del(&call.node);
	/* For a canceller, which passes over idle pools without their locks. */
	smp_store_release(&pool->nr_running, pool->nr_running - 1);
	if (unlikely(!list_empty(&pool->flushes)))
		wsx_flushes_see_end(pool, &call);
}

/* A runner moves when its P is taken away, but the items may not. */
static __always_inline bool wsx_is_astray(const struct wsx_pool *pool)
{
	return pool->cpu != WORK_CPU_UNBOUND && pool->cpu != smp_processor_id() &&
	       !(current->flags & PF_WQ_WORKER);
}

static void wsx_serve(struct wsx_pool *pool) __must_hold(&pool->lock)
{
	unsigned long epoch, start = jiffies;
	struct work_struct *work;
	unsigned int ran = 0;

	while ((work = wsx_pick(pool, &epoch))) {
		if (unlikely(wsx_is_astray(pool))) {
			wsx_call_helper(pool);
			break;
		}
		if (ran++ &&
		    (ran > WSX_POOL_BATCH || time_is_before_jiffies(start) || need_resched())) {
			wsx_kick(pool);
			break;
		}
		wsx_run_item(pool, work, epoch);
	}
}

static void wsx_runner_task(struct wsx_task *task)
{
	struct wsx_runner *runner = container_of(task, struct wsx_runner, task);
	struct wsx_pool *pool = runner->pool;

	raw_spin_lock_irq(&pool->lock);
	runner->queued = false;
	/* The alarm has stopped, and the other runner may be stuck still. */
	if (unlikely(pool->stranded))
		mod_timer(&pool->mayday, jiffies + WSX_MAYDAY);
	pool->stranded = false;
	wsx_serve(pool);
	raw_spin_unlock_irq(&pool->lock);
}

static void wsx_helper_work(struct work_struct *work);

static struct wsx_helper *wsx_helper_alloc(struct wsx_pool *pool, gfp_t gfp)
{
	struct wsx_helper *helper = kmalloc(sizeof(*helper), gfp);

	if (helper) {
		__INIT_WORK_KEY(&helper->work, wsx_helper_work, 0, &pool->wq->helper_key);
		helper->pool = pool;
	}
	return helper;
}

/* It leaves a successor, in case an item sleeps. With no memory for one, they run in turn. */
static void wsx_helper_work(struct work_struct *work)
{
	struct wsx_helper *helper = container_of(work, struct wsx_helper, work);
	struct wsx_pool *pool = helper->pool;
	struct wsx_helper *successor = wsx_helper_alloc(pool, GFP_NOWAIT | __GFP_NOMEMALLOC);

	raw_spin_lock_irq(&pool->lock);
	pool->helper = successor ?: helper;
	pool->helper_queued = false;
	wsx_serve(pool);
	raw_spin_unlock_irq(&pool->lock);
	if (successor)
		kfree(helper);
}

struct wsx_pool *wsx_pool_alloc(struct wsx_wq *wq, int cpu, unsigned int max_active)
{
	int node = cpu == WORK_CPU_UNBOUND ? NUMA_NO_NODE : cpu_to_node(cpu);
	struct wsx_pool *pool = kzalloc_node(sizeof(*pool), GFP_KERNEL, node);
	struct wsx_runner *runner;

	if (!pool)
		return NULL;
	pool->wq = wq;
	pool->helper = wsx_helper_alloc(pool, GFP_KERNEL);
	if (!pool->helper) {
		kfree(pool);
		return NULL;
	}
	raw_spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->items);
	INIT_LIST_HEAD(&pool->flushes);
	pool->max_active = max_active;
	pool->cpu = cpu;
	for (runner = pool->runners; runner < pool->runners + ARRAY_SIZE(pool->runners); runner++) {
		wsx_task_init(&runner->task, wsx_runner_task);
		runner->pool = pool;
	}
	timer_setup(&pool->mayday, wsx_mayday, 0);
	return pool;
}

/* Once it has no runner or helper, and nobody new can find it. */
void wsx_pool_free(struct wsx_pool *pool)
{
	timer_shutdown_sync(&pool->mayday);
	kfree(pool->helper);
	/* Also for the last runner to let go of the lock. */
	kfree_rcu(pool, rcu);
}
