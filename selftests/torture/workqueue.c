// SPDX-License-Identifier: GPL-2.0-only
/* The workqueue layer. An item owes a run for each queueing that no cancellation took back. */

#include "compat.h"
#include "torture.h"

static void item_runs(struct work_struct *work)
{
	struct arena_item *item = container_of(work, struct arena_item, dwork.work);

	count_tasks(1);
	expect(atomic_inc_return(&item->running) == 1 || item->roams);
	if (jiffies % 8 == 0)
		fsleep(50);
	atomic_dec(&item->owed);
	atomic_dec(&item->running);
}

/* Any CPU that is online; the caller keeps it so by disabling preemption. */
static int any_cpu(struct actor *actor)
{
	unsigned int cpu = pick(actor, nr_cpu_ids + 1);

	return cpu < nr_cpu_ids && cpu_active(cpu) ? cpu : WORK_CPU_UNBOUND;
}

static struct workqueue_struct *queue_for(struct actor *actor, struct arena_item *item)
{
	return item->roams && pick(actor, 2) ? kernel_queue : actor->arena->wq;
}

static void queue_item(struct actor *actor)
{
	struct arena_item *item = one_of(actor, actor->arena->items);
	struct workqueue_struct *wq = queue_for(actor, item);
	u32 how = pick(actor, 4);
	bool queued;

	guard(preempt)();
	if (!how)
		queued = queue_delayed_work(wq, &item->dwork, pick(actor, 3));
	else if (how == 1 && actor->arena->wq_flags & WQ_UNBOUND)
		queued = queue_work_node(NUMA_NO_NODE, wq, &item->dwork.work);
	else
		queued = queue_work_on(any_cpu(actor), wq, &item->dwork.work);
	atomic_add(queued, &item->owed);
}

/* Only the first half: on an item that is disabled, this does not say that it queued nothing. */
static void modify_item(struct actor *actor)
{
	struct arena_item *item = &actor->arena->items[pick(actor, NR_EACH / 2)];

	atomic_add(!mod_delayed_work(queue_for(actor, item), &item->dwork, pick(actor, 3)),
		   &item->owed);
}

static void cancel_item(struct actor *actor)
{
	struct arena_item *item = one_of(actor, actor->arena->items);

	expect(work_busy(&item->dwork.work) <= (WORK_BUSY_PENDING | WORK_BUSY_RUNNING));
	atomic_sub(cancel_delayed_work(&item->dwork), &item->owed);
}

static void disable_item(struct actor *actor)
{
	struct arena_item *item = &actor->arena->items[NR_EACH / 2 + pick(actor, NR_EACH / 2)];
	bool sync = may_block(actor);

	if (sync && pick(actor, 2)) {
		atomic_sub(cancel_delayed_work_sync(&item->dwork), &item->owed);
		return;
	}
	atomic_sub((sync ? disable_delayed_work_sync : disable_delayed_work)(&item->dwork),
		   &item->owed);
	expect(!queue_delayed_work(actor->arena->wq, &item->dwork, 0));
	expect(!sync || item->roams || !atomic_read(&item->running));
	enable_delayed_work(&item->dwork);
}

static void flush_item(struct actor *actor)
{
	flush_delayed_work(&one_of(actor, actor->arena->items)->dwork);
}

struct own_item {
	struct work_struct work;
	unsigned int runs;
};

static void own_item_runs(struct work_struct *work)
{
	count_tasks(1);
	udelay(8);
	container_of(work, struct own_item, work)->runs++;
}

/* Each way to be sure that an item is over. */
static void wait_for_own_item(struct actor *actor)
{
	struct workqueue_struct *wq = actor->arena->wq;
	bool cancelled = false;
	struct own_item own;

	INIT_WORK_ONSTACK(&own.work, own_item_runs);
	own.runs = 0;
	expect(queue_work(wq, &own.work));
	fsleep(skewed(actor, 8));
	switch (pick(actor, 6)) {
	case 0:
		cancelled = cancel_work(&own.work);
		fallthrough;
	case 1:
		flush_work(&own.work);
		break;
	case 2:
		cancelled = disable_work(&own.work);
		expect(enable_work(&own.work));
		fallthrough;
	case 3:
		flush_workqueue(wq);
		break;
	case 4:
		cancelled = cancel_work_sync(&own.work);
		break;
	default:
		cancelled = disable_work_sync(&own.work);
	}
	expect(own.runs + cancelled == 1);
	destroy_work_on_stack(&own.work);
}

static void limit_queue(struct actor *actor)
{
	if (!(actor->arena->wq_flags & __WQ_ORDERED))
		workqueue_set_max_active(actor->arena->wq, 1 + skewed(actor, 9));
}

static void open_workqueue(struct actor *owner)
{
	static const unsigned int kinds[] = {
		WQ_PERCPU, WQ_PERCPU | WQ_HIGHPRI, WQ_UNBOUND, WQ_UNBOUND | WQ_MEM_RECLAIM,
		WQ_UNBOUND | __WQ_ORDERED,
	};
	struct arena *arena = owner->arena;
	unsigned int i;

	arena->wq_flags = *one_of(owner, kinds);
	await((arena->wq = alloc_workqueue("torture", arena->wq_flags,
					   !!(arena->wq_flags & __WQ_ORDERED))));
	for (i = 0; i < NR_EACH; i++) {
		INIT_DELAYED_WORK(&arena->items[i].dwork, item_runs);
		arena->items[i].roams = i % 2;
	}
}

static void close_workqueue(struct actor *owner)
{
	struct arena *arena = owner->arena;
	unsigned int i;

	for (i = 0; i < NR_EACH; i++)
		flush_delayed_work(&arena->items[i].dwork);
	flush_workqueue(kernel_queue);
	if (pick(owner, 2))
		drain_workqueue(arena->wq);
	destroy_workqueue(arena->wq);
	for (i = 0; i < NR_EACH; i++)
		expect(!atomic_read(&arena->items[i].owed));
}

static const struct action actions[] = {
	{ queue_item,		IN_HARDIRQ,	16 },
	{ modify_item,		IN_HARDIRQ,	4 },
	{ cancel_item,		IN_HARDIRQ,	4 },
	{ disable_item,		IN_HARDIRQ,	4 },
	{ flush_item,		IN_THREAD,	2 },
	{ wait_for_own_item,	IN_THREAD,	6 },
	{ limit_queue,		IN_THREAD,	1 },
	{}
};

const struct family workqueue_family = {
	.actions = actions, .open = open_workqueue, .close = close_workqueue,
};
