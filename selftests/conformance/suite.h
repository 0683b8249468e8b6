/* SPDX-License-Identifier: GPL-2.0-only */
/* What a workqueue promises, through the kernel's API alone. */

#include <kunit/test.h>
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/prandom.h>
#include <linux/sched.h>

#include "compat.h"

#ifdef _WSX_WORKQUEUE_H
#define ON_WSX true
#else
#define ON_WSX false
#endif

#define JOBS	160

static struct job {
	struct delayed_work dwork;
	atomic_t runs, inside;
	unsigned int turn, again;
	int cpu, nice;
	bool by_kworker, waits;
	unsigned long sent, seen, ran_at;
} jobs[JOBS];

static struct workqueue_struct *wq;
static atomic_t turns, overlaps, inside, most_inside;
static DECLARE_COMPLETION(gate);

#define work_of(n) (&jobs[n].dwork.work)

static void run(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, dwork.work);
	int now_inside = atomic_inc_return(&inside), most = atomic_read(&most_inside);

	while (now_inside > most && !atomic_try_cmpxchg(&most_inside, &most, now_inside))
		;
	atomic_add(atomic_inc_return(&job->inside) > 1, &overlaps);
	job->turn = atomic_fetch_inc(&turns);
	job->seen = READ_ONCE(job->sent);
	job->ran_at = jiffies;
	job->cpu = raw_smp_processor_id();
	job->nice = task_nice(current);
	job->by_kworker = current->flags & PF_WQ_WORKER;
	if (job->waits)
		wait_for_completion(&gate);
	if (job->again) {
		job->again--;
		queue_work_on(!job->cpu, wq, work);
	}
	udelay(5);
	atomic_dec(&job->inside);
	atomic_dec(&inside);
	atomic_inc(&job->runs);
}

static bool reaches(atomic_t *count, int value)
{
	unsigned long end = jiffies + 60 * HZ;

	while (atomic_read(count) < value && time_before(jiffies, end))
		usleep_range(500, 1000);
	return atomic_read(count) == value;
}

static void open_gate(struct work_struct *work)
{
	complete_all(&gate);
}

static DECLARE_DELAYED_WORK(opener, open_gate);

/* So that the caller is waiting by then. */
static void open_soon(void)
{
	queue_delayed_work(system_long_wq, &opener, HZ / 50);
}

static int suite_init(struct kunit *test)
{
	struct job *job;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs 2 CPUs");
	memset(jobs, 0, sizeof(jobs));
	for (job = jobs; job < jobs + JOBS; job++)
		INIT_DELAYED_WORK(&job->dwork, run);
	atomic_set(&turns, 0);
	atomic_set(&overlaps, 0);
	atomic_set(&most_inside, 0);
	reinit_completion(&gate);
	return 0;
}

static void suite_exit(struct kunit *test)
{
	struct job *job;

	cancel_delayed_work_sync(&opener);
	complete_all(&gate);
	for (job = jobs; job < jobs + JOBS; job++)
		cancel_delayed_work_sync(&job->dwork);
	if (wq)
		destroy_workqueue(wq);
	wq = NULL;
	KUNIT_EXPECT_EQ(test, atomic_read(&overlaps), 0);
}

static void make(struct kunit *test, unsigned int flags, int max_active)
{
	wq = alloc_workqueue("conformance", flags, max_active);
	KUNIT_ASSERT_NOT_NULL(test, wq);
}

static const struct kind {
	const char *name;
	unsigned int flags;
} kinds[] = {
	{ "per-CPU", WQ_PERCPU | WQ_MEM_RECLAIM },
	{ "unbound", WQ_UNBOUND },
};

KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);

static void make_kind(struct kunit *test, int max_active)
{
	make(test, ((const struct kind *)test->param_value)->flags, max_active);
}

/* Job 0 is then running, and waits at the gate. */
static void start_first(struct kunit *test)
{
	jobs[0].waits = true;
	KUNIT_ASSERT_TRUE(test, queue_work_on(0, wq, work_of(0)));
	KUNIT_ASSERT_TRUE(test, reaches(&jobs[0].inside, 1));
}

static void pending_item_queues_once_and_never_overlaps(struct kunit *test)
{
	make_kind(test, 0);
	start_first(test);
	KUNIT_EXPECT_EQ(test, work_busy(work_of(0)), WORK_BUSY_RUNNING);
	KUNIT_EXPECT_TRUE(test, queue_work_on(1, wq, work_of(0)));
	KUNIT_EXPECT_FALSE(test, queue_work(wq, work_of(0)));
	/* Others pass it. */
	KUNIT_EXPECT_TRUE(test, queue_work_on(0, wq, work_of(1)));
	KUNIT_EXPECT_TRUE(test, reaches(&jobs[1].runs, 1));
	open_soon();
	KUNIT_EXPECT_TRUE(test, flush_work(work_of(0)));
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[0].runs), 2);
	KUNIT_EXPECT_FALSE(test, flush_work(work_of(0)));
	KUNIT_EXPECT_EQ(test, work_busy(work_of(0)), 0);
}

static void free_self(struct work_struct *work)
{
	kfree(work);
	atomic_inc(&turns);
}

static void item_may_free_itself(struct kunit *test)
{
	struct work_struct *work;
	unsigned int i;

	make_kind(test, 0);
	for (i = 0; i < 500; i++) {
		work = kmalloc(sizeof(*work), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, work);
		INIT_WORK(work, free_self);
		queue_work_on(i % 2, wq, work);
	}
	flush_workqueue(wq);
	KUNIT_EXPECT_EQ(test, atomic_read(&turns), 500);
}

static void flush_waits_for_earlier_items_only(struct kunit *test)
{
	make_kind(test, 2);
	start_first(test);
	jobs[1].again = UINT_MAX;
	queue_work_on(0, wq, work_of(1));
	queue_work_on(0, wq, work_of(2));
	open_soon();
	flush_workqueue(wq);
	KUNIT_EXPECT_TRUE(test, atomic_read(&jobs[0].runs) && atomic_read(&jobs[2].runs));

	cancel_work_sync(work_of(1));
	KUNIT_EXPECT_EQ(test, work_busy(work_of(1)), 0);
	jobs[3].again = 100;
	queue_work(wq, work_of(3));
	drain_workqueue(wq);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[3].runs), 101);
}

static DECLARE_COMPLETION(flushed);

static void wait_for_flusher(struct work_struct *work)
{
	if (!wait_for_completion_timeout(&flushed, 20 * HZ))
		atomic_inc(&overlaps);
}

static struct work_struct late[2];

/* By now the flush has begun. */
static void queue_late_items(struct work_struct *work)
{
	queue_work_on(0, wq, &late[0]);
	queue_work_on(1, wq, &late[1]);
	msleep(30);
	complete_all(&gate);
}

static DECLARE_DELAYED_WORK(latecomer, queue_late_items);

/* One is on another CPU, and one passes an item that is both running and pending. */
static void flush_ignores_later_items_that_sleep(struct kunit *test)
{
	make_kind(test, 0);
	reinit_completion(&flushed);
	INIT_WORK(&late[0], wait_for_flusher);
	INIT_WORK(&late[1], wait_for_flusher);
	start_first(test);
	queue_work_on(0, wq, work_of(0));
	queue_delayed_work(system_long_wq, &latecomer, HZ / 2);
	flush_workqueue(wq);
	complete_all(&flushed);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[0].runs), 2);
	flush_delayed_work(&latecomer);
}

/* Each way, on one CPU, where the kernel has one pool for both queues. */
static void cancel_waits_for_an_item_that_changed_queues(struct kunit *test)
{
	struct workqueue_struct *queues[2];
	unsigned int i;

	make(test, WQ_PERCPU, 0);
	queues[0] = wq;
	queues[1] = system_long_wq;
	for (i = 0; i < 2; i++) {
		reinit_completion(&gate);
		jobs[i].waits = true;
		queue_work_on(0, queues[i], work_of(i));
		KUNIT_ASSERT_TRUE(test, reaches(&jobs[i].inside, 1));
		/* What runs next ends at once, and may overlap: the queue has changed. */
		jobs[i].waits = false;
		queue_work_on(0, queues[!i], work_of(i));
		open_soon();
		cancel_work_sync(work_of(i));
		KUNIT_EXPECT_EQ(test, atomic_read(&jobs[i].inside), 0);
		flush_delayed_work(&opener);
	}
	atomic_set(&overlaps, 0);
}

static void cancel_takes_a_waiting_item_and_waits_for_a_running_one(struct kunit *test)
{
	make_kind(test, 1);
	start_first(test);
	queue_work_on(0, wq, work_of(1));
	queue_work_on(0, wq, work_of(2));
	KUNIT_EXPECT_TRUE(test, cancel_work(work_of(1)));
	KUNIT_EXPECT_FALSE(test, cancel_work(work_of(1)));
	KUNIT_EXPECT_TRUE(test, cancel_work_sync(work_of(2)));
	open_soon();
	KUNIT_EXPECT_FALSE(test, cancel_work_sync(work_of(0)));
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[0].runs), 1);
	flush_workqueue(wq);
	KUNIT_EXPECT_EQ(test, atomic_read(&turns), 1);

	KUNIT_EXPECT_FALSE(test, disable_work_sync(work_of(1)));
	disable_work(work_of(1));
	KUNIT_EXPECT_FALSE(test, enable_work(work_of(1)));
	KUNIT_EXPECT_FALSE(test, queue_work(wq, work_of(1)));
	KUNIT_EXPECT_FALSE(test, mod_delayed_work(wq, &jobs[1].dwork, 0));
	KUNIT_EXPECT_TRUE(test, enable_and_queue_work(wq, work_of(1)));
	flush_workqueue(wq);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[1].runs), 1);
}

static void delayed_work_waits_moves_and_cancels(struct kunit *test)
{
	struct delayed_work *dwork = &jobs[0].dwork;
	unsigned long due = jiffies + 5;

	make_kind(test, 0);
	KUNIT_EXPECT_TRUE(test, queue_delayed_work(wq, dwork, 1000 * HZ));
	KUNIT_EXPECT_FALSE(test, queue_delayed_work(wq, dwork, 0));
	KUNIT_EXPECT_TRUE(test, mod_delayed_work(wq, dwork, 5));
	KUNIT_EXPECT_TRUE(test, reaches(&jobs[0].runs, 1));
	KUNIT_EXPECT_TRUE(test, time_after_eq(jobs[0].ran_at, due));

	KUNIT_EXPECT_FALSE(test, mod_delayed_work(wq, dwork, 1000 * HZ));
	flush_delayed_work(dwork);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[0].runs), 2);
	queue_delayed_work(wq, dwork, 1000 * HZ);
	KUNIT_EXPECT_TRUE(test, cancel_delayed_work_sync(dwork));
	KUNIT_EXPECT_FALSE(test, delayed_work_pending(dwork));

	/* And on to one of the kernel's own queues. */
	queue_delayed_work(wq, dwork, 1000 * HZ);
	KUNIT_EXPECT_TRUE(test, mod_delayed_work(system_long_wq, dwork, 1));
	KUNIT_EXPECT_TRUE(test, reaches(&jobs[0].runs, 3) && jobs[0].by_kworker);
	KUNIT_EXPECT_TRUE(test, queue_delayed_work(system_long_wq, dwork, 1000 * HZ));
}

static void max_active_limits_and_can_rise(struct kunit *test)
{
	unsigned int i;

	make_kind(test, 3);
	for (i = 0; i < 10; i++) {
		jobs[i].waits = true;
		queue_work_on(0, wq, work_of(i));
	}
	KUNIT_EXPECT_TRUE(test, reaches(&inside, 3));
	msleep(30);
	KUNIT_EXPECT_EQ(test, atomic_read(&most_inside), 3);
	workqueue_set_max_active(wq, 7);
	KUNIT_EXPECT_TRUE(test, reaches(&inside, 7));
	complete_all(&gate);
	flush_workqueue(wq);
	KUNIT_EXPECT_TRUE(test, atomic_read(&most_inside) == 7 && atomic_read(&turns) == 10);
}

static void ordered_queue_runs_one_at_a_time_in_order(struct kunit *test)
{
	unsigned int i;

	wq = alloc_ordered_workqueue("conformance", 0);
	KUNIT_ASSERT_NOT_NULL(test, wq);
	start_first(test);
	for (i = 1; i < JOBS; i++)
		queue_work_on(i % 2, wq, work_of(i));
	complete_all(&gate);
	flush_workqueue(wq);
	for (i = 0; i < JOBS; i++)
		KUNIT_ASSERT_EQ(test, jobs[i].turn, i);
	KUNIT_EXPECT_EQ(test, atomic_read(&most_inside), 1);
}

static void per_cpu_items_stay_and_have_their_priority(struct kunit *test)
{
	unsigned int i, by_kworker = 0;

	make(test, WQ_PERCPU | WQ_HIGHPRI, 0);
	for (i = 0; i < JOBS; i++)
		queue_work_on(i % 8 == 0, wq, work_of(i));
	flush_workqueue(wq);
	for (i = 0; i < JOBS; i++) {
		KUNIT_ASSERT_EQ(test, jobs[i].cpu, (int)(i % 8 == 0));
		KUNIT_ASSERT_EQ(test, jobs[i].nice, MIN_NICE);
		by_kworker += jobs[i].by_kworker;
	}
	KUNIT_EXPECT_EQ(test, by_kworker < JOBS, ON_WSX);
}

/* More than a P of wsx's has threads for, as if it could start no more. */
static void sleepers_hold_up_no_later_item(struct kunit *test)
{
	unsigned int i;

	make(test, WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	for (i = 0; i < JOBS; i++) {
		jobs[i].waits = true;
		queue_work_on(0, wq, work_of(i));
	}
	KUNIT_EXPECT_TRUE(test, reaches(&inside, JOBS));
}

static void items_outlive_their_cpu(struct kunit *test)
{
	make(test, WQ_PERCPU, 2);
	jobs[0].waits = true;
	jobs[1].waits = true;
	queue_work_on(1, wq, work_of(0));
	KUNIT_ASSERT_TRUE(test, reaches(&inside, 1));
	KUNIT_ASSERT_EQ(test, remove_cpu(1), 0);
	queue_work_on(1, wq, work_of(1));
	queue_work_on(1, wq, work_of(2));
	KUNIT_EXPECT_TRUE(test, reaches(&inside, 2));
	complete_all(&gate);
	flush_workqueue(wq);
	KUNIT_EXPECT_EQ(test, add_cpu(1), 0);
	KUNIT_EXPECT_TRUE(test, atomic_read(&turns) == 3 && jobs[1].by_kworker);
}

static atomic_t owed;

/* Seeded. Each queueing that succeeds, and is not cancelled, is one run. */
static void poke(struct rnd_state *random, bool may_sleep)
{
	u32 dice = prandom_u32_state(random);
	struct delayed_work *dwork = &jobs[dice % 4].dwork;
	unsigned int cpu = dice >> 4 & 1, kind = (dice >> 8) % (may_sleep ? 10 : 7);

	if (kind < 3)
		atomic_add(queue_work_on(cpu, wq, &dwork->work), &owed);
	else if (kind == 3)
		atomic_add(queue_delayed_work_on(cpu, wq, dwork, dice >> 5 & 1), &owed);
	else if (kind == 4)
		atomic_sub(cancel_delayed_work(dwork), &owed);
	else if (kind == 5)
		atomic_add(!mod_delayed_work(dice & BIT(5) ? wq : system_long_wq, &jobs[4].dwork,
					     dice >> 6 & 1), &owed);
	else if (kind == 6)
		atomic_sub(cancel_delayed_work(&jobs[4].dwork), &owed);
	else if (kind == 7)
		atomic_sub(cancel_delayed_work_sync(dwork), &owed);
	else if (kind == 8)
		flush_delayed_work(dwork);
	else
		flush_workqueue(wq);
}

static struct rnd_state irq_random;

static void poke_from_interrupt(struct irq_work *work)
{
	poke(&irq_random, false);
}

/* The kernel lets an item that changes queues overlap itself. */
static void count_only(struct work_struct *work)
{
	atomic_inc(&turns);
}

static void random_calls_from_threads_and_interrupts_add_up(struct kunit *test)
{
	struct irq_work rival = IRQ_WORK_INIT_HARD(poke_from_interrupt);
	struct rnd_state random;
	unsigned int i;

	make_kind(test, 0);
	INIT_DELAYED_WORK(&jobs[4].dwork, count_only);
	atomic_set(&owed, 0);
	prandom_seed_state(&random, 7);
	prandom_seed_state(&irq_random, 8);
	for (i = 0; i < 3000; i++) {
		irq_work_queue(&rival);
		poke(&random, true);
	}
	irq_work_sync(&rival);
	KUNIT_EXPECT_TRUE(test, reaches(&turns, atomic_read(&owed)));
	KUNIT_EXPECT_GT(test, atomic_read(&turns), 100);
}

static void item_sees_what_was_written_before_any_queueing(struct kunit *test)
{
	unsigned long i;

	make_kind(test, 0);
	for (i = 1; i <= 2000; i++) {
		WRITE_ONCE(jobs[0].sent, i);
		queue_work_on(1, wq, work_of(0));
		if (i % 4)
			continue;
		flush_work(work_of(0));
		KUNIT_ASSERT_EQ(test, jobs[0].seen, i);
	}
}

#define FOR_EACH_KIND(name) KUNIT_CASE_PARAM(name, kind_gen_params)

static struct kunit_case suite_cases[] = {
	FOR_EACH_KIND(pending_item_queues_once_and_never_overlaps),
	FOR_EACH_KIND(item_may_free_itself),
	FOR_EACH_KIND(flush_waits_for_earlier_items_only),
	FOR_EACH_KIND(flush_ignores_later_items_that_sleep),
	FOR_EACH_KIND(cancel_takes_a_waiting_item_and_waits_for_a_running_one),
	FOR_EACH_KIND(delayed_work_waits_moves_and_cancels),
	FOR_EACH_KIND(max_active_limits_and_can_rise),
	FOR_EACH_KIND(random_calls_from_threads_and_interrupts_add_up),
	FOR_EACH_KIND(item_sees_what_was_written_before_any_queueing),
	KUNIT_CASE(cancel_waits_for_an_item_that_changed_queues),
	KUNIT_CASE(ordered_queue_runs_one_at_a_time_in_order),
	KUNIT_CASE(per_cpu_items_stay_and_have_their_priority),
	KUNIT_CASE_SLOW(sleepers_hold_up_no_later_item),
	KUNIT_CASE_SLOW(items_outlive_their_cpu),
	{}
};

static struct kunit_suite suite = {
	.name = KBUILD_MODNAME,
	.init = suite_init,
	.exit = suite_exit,
	.test_cases = suite_cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("Workqueue conformance suite");
MODULE_LICENSE("GPL");
