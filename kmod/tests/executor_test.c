// SPDX-License-Identifier: GPL-2.0-only
/* Whole executors, through the public calls. */

#include <linux/mm.h>
#include <linux/prandom.h>

#include "compat.h"
#include "tests/common.h"

#define MILLION 1000000

static struct wsx_executor *ex;
static struct item *items;
static unsigned int nr_items;
static atomic_t taken;
static struct completion done;
static bool flag;

static void start(struct kunit *test, unsigned int cpus, unsigned int count,
		  void (*fn)(struct wsx_task *))
{
	items = make_items(test, count, fn);
	nr_items = count;
	ex = make_executor(test, cpus);
	atomic_set(&taken, 0);
	init_completion(&done);
	flag = false;
}

static void finish(struct kunit *test)
{
	struct wsx_counters total;

	wsx_executor_drain(ex);
	expect_each_ran_once(test, items, nr_items);
	total = total_counters(ex);
	KUNIT_EXPECT_EQ(test, total.tasks, nr_items);
	KUNIT_EXPECT_EQ(test, total.spawned + total.inbox + total.stolen_inbox + total.global,
			total.tasks + total.shed);
}

/* Spawns up to @count items that nobody has yet, and returns whether any are left. */
static bool spawn_some(unsigned int count)
{
	unsigned int first = atomic_fetch_add(count, &taken), i;

	for (i = first; i < min(first + count, nr_items); i++)
		wsx_spawn(ex, &items[i].task);
	return first + count < nr_items;
}

static void count_and_spawn(struct wsx_task *task)
{
	count_run(task);
	if ((to_item(task) - items) % 1024 == 0)
		spawn_some(600);
}

static atomic_t interrupts;

static enum hrtimer_restart spawn_from_interrupt(struct hrtimer *timer)
{
	atomic_inc(&interrupts);
	if (!spawn_some(100))
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, 500 * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void spawn_from_thread(struct work_struct *work)
{
	while (spawn_some(50))
		usleep_range(100, 200);
}

static void a_million_from_threads_interrupts_and_tasks_run_once(struct kunit *test)
{
	static struct work_struct threads[2];
	static struct hrtimer timers[2];
	unsigned int cpu;

	start(test, 2, MILLION, count_and_spawn);
	for (cpu = 0; cpu < 2; cpu++) {
		pin_to(cpu);
		hrtimer_setup(&timers[cpu], spawn_from_interrupt, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		hrtimer_start(&timers[cpu], 0, HRTIMER_MODE_REL_PINNED_HARD);
		INIT_WORK(&threads[cpu], spawn_from_thread);
		queue_work_on(cpu, system_long_wq, &threads[cpu]);
	}
	for (cpu = 0; cpu < 2; cpu++) {
		flush_work(&threads[cpu]);
		hrtimer_cancel(&timers[cpu]);
	}
	finish(test);
	KUNIT_EXPECT_GT(test, atomic_read(&interrupts), 10);
	KUNIT_EXPECT_GT(test, total_counters(ex).shed, 0);
}

static void count_and_flag(struct wsx_task *task)
{
	count_run(task);
	WRITE_ONCE(flag, true);
}

/* Busy-waits, so that this CPU's worker gets no turn if preemption is off. */
static bool spin_for_flag(void)
{
	unsigned long deadline = jiffies + 10 * HZ;

	while (!READ_ONCE(flag) && time_before(jiffies, deadline))
		barrier();
	return xchg(&flag, false);
}

/* The worker spins for up to 100 us; without that, it parks within a few. */
static void flag_and_do_not_spin(struct wsx_task *task)
{
	ex->ps[0]->spin_ns = 0;
	count_and_flag(task);
}

static void task_that_arrives_as_the_last_worker_parks_runs(struct kunit *test)
{
	struct rnd_state random;
	unsigned int i;

	start(test, 1, 100000, flag_and_do_not_spin);
	if (num_online_cpus() < 2)
		kunit_skip(test, "needs 2 CPUs");
	pin_to(1);
	prandom_seed_state(&random, 74);
	for (i = 0; i < nr_items; i++) {
		ndelay(prandom_u32_state(&random) % 20000);
		wsx_spawn(ex, &items[i].task);
		KUNIT_ASSERT_TRUE(test, spin_for_flag());
		cond_resched();
	}
	finish(test);
	KUNIT_EXPECT_EQ(test, total_counters(ex).global, nr_items);
	KUNIT_EXPECT_GT(test, total_counters(ex).parks, 1000);
}

static bool child_ran;

static void spawn_then_compute(struct wsx_task *task)
{
	count_run(task);
	/* Long enough for the other worker to have parked, if it was up; and no spare. */
	preempt_disable();
	mdelay(5);
	wsx_spawn(ex, &items[1].task);
	child_ran = spin_for_flag();
	preempt_enable();
}

static void child_of_a_computing_task_starts_elsewhere(struct kunit *test)
{
	start(test, 2, 2, count_and_flag);
	items[0].task.fn = spawn_then_compute;
	wsx_spawn(ex, &items[0].task);
	finish(test);
	KUNIT_EXPECT_TRUE(test, child_ran);
	KUNIT_EXPECT_EQ(test, total_counters(ex).stolen_next, 1);
}

static void task_does_not_wait_for_a_spawner_that_keeps_its_cpu(struct kunit *test)
{
	bool ran;

	start(test, 2, 1, count_and_flag);
	preempt_disable();
	wsx_spawn(ex, &items[0].task);
	ran = spin_for_flag();
	preempt_enable();
	KUNIT_EXPECT_TRUE(test, ran);
	finish(test);
}

static void chain_link(struct wsx_task *task)
{
	count_run(task);
	if (to_item(task) + 1 < items + nr_items)
		wsx_spawn(ex, &to_item(task)[1].task);
}

static void chain_hardly_wakes_other_workers(struct kunit *test)
{
	start(test, 2, 10000, chain_link);
	wsx_spawn(ex, &items[0].task);
	finish(test);
	KUNIT_EXPECT_LT(test, total_counters(ex).parks, nr_items / 100);
	KUNIT_EXPECT_LT(test, total_counters(ex).steals, nr_items / 100);
}

static void ping_pong(struct wsx_task *task)
{
	if (!READ_ONCE(flag))
		wsx_spawn(ex, &items[to_item(task) == items].task);
}

static void signal_done(struct wsx_task *task)
{
	count_run(task);
	complete(&done);
}

static void two_tasks_that_wake_each_other_let_a_third_run(struct kunit *test)
{
	unsigned int cpu;

	start(test, 1, 3, ping_pong);
	items[2].task.fn = signal_done;
	wsx_spawn(ex, &items[0].task);
	/* Through the P's inbox, and then through the global queue. */
	for (cpu = 0; cpu < min(num_online_cpus(), 2); cpu++) {
		pin_to(cpu);
		msleep(20);
		wsx_spawn(ex, &items[2].task);
		KUNIT_EXPECT_NE(test, wait_for_completion_timeout(&done, DEADLINE), 0);
	}
	WRITE_ONCE(flag, true);
}

static unsigned long context_switches(void)
{
	unsigned long sum = 0;
	unsigned int i;

	for (i = 0; i < ex->nr_ps; i++)
		sum += READ_ONCE(ex->ps[i]->worker->host.thread->nvcsw) +
		       READ_ONCE(ex->ps[i]->worker->host.thread->nivcsw);
	return sum;
}

static void branch(struct wsx_task *task)
{
	unsigned int first = 2 * (to_item(task) - items) + 1, i;

	count_run(task);
	for (i = first; i < min(first + 2, nr_items); i++)
		wsx_spawn(ex, &items[i].task);
}

static void idle_executor_has_no_wake_up_and_no_timer(struct kunit *test)
{
	unsigned long before;
	unsigned int i;

	start(test, 2, 20000, branch);
	wsx_spawn(ex, &items[0].task);
	finish(test);
	msleep(100);
	before = context_switches();
	msleep(1000);
	KUNIT_EXPECT_EQ(test, context_switches(), before);
	for (i = 0; i < ex->nr_ps; i++)
		KUNIT_EXPECT_FALSE(test, hrtimer_active(&ex->ps[i]->next_watch.alarm.timer));
}

static void linger(struct wsx_task *task)
{
	complete(&done);
	msleep(100);
	count_run(task);
}

static void synchronize_outwaits_a_task_that_signalled_its_end(struct kunit *test)
{
	start(test, 1, 1, linger);
	wsx_spawn(ex, &items[0].task);
	wait_for_completion(&done);
	wsx_synchronize(ex);
	expect_each_ran_once(test, items, 1);
}

static void synchronize_returns_while_tasks_keep_coming(struct kunit *test)
{
	u64 before;

	start(test, 1, 2, ping_pong);
	wsx_spawn(ex, &items[0].task);
	wsx_synchronize(ex);
	before = total_counters(ex).tasks;
	msleep(200);
	KUNIT_EXPECT_GT(test, total_counters(ex).tasks, before);
	WRITE_ONCE(flag, true);
}

static void synchronize_and_free(struct wsx_task *task)
{
	wsx_synchronize(ex);
	kfree(task);
	complete(&done);
}

static void task_may_synchronize_and_free_itself(struct kunit *test)
{
	struct wsx_task *task;

	start(test, 2, 1, count_run);
	task = kmalloc(sizeof(*task), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, task);
	wsx_task_init(task, synchronize_and_free);
	wsx_spawn(ex, task);
	KUNIT_EXPECT_NE(test, wait_for_completion_timeout(&done, DEADLINE), 0);
}

static void destroy_runs_what_tasks_go_on_spawning(struct kunit *test)
{
	nr_items = 50000;
	items = make_items(test, nr_items, branch);
	ex = wsx_executor_create("wsx_test", NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ex);
	wsx_spawn(ex, &items[0].task);
	wsx_executor_destroy(ex);
	expect_each_ran_once(test, items, nr_items);
}

static void create_refuses_bad_attributes(struct kunit *test)
{
	struct wsx_executor_attr no_cpu = { .cpus = cpu_none_mask }, odd = { .flags = BIT(9) };

	KUNIT_EXPECT_EQ(test, PTR_ERR(wsx_executor_create("wsx_test", &no_cpu)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(wsx_executor_create("wsx_test", &odd)), -EINVAL);
	odd = (struct wsx_executor_attr){ .max_spares = 1, .reserved_spares = 2 };
	KUNIT_EXPECT_EQ(test, PTR_ERR(wsx_executor_create("wsx_test", &odd)), -EINVAL);
	odd.max_spares = WSX_MAX_SPARES + 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(wsx_executor_create("wsx_test", &odd)), -E2BIG);
}

static void hold_the_worker(struct wsx_task *task)
{
	count_run(task);
	wait_for_completion(&done);
}

static void queued_tasks_cost_no_memory(struct kunit *test)
{
	long free_pages;

	start(test, 1, MILLION, count_run);
	items[0].task.fn = hold_the_worker;
	/* No spare may take the P over. */
	ex->max_spares = 0;
	free_pages = global_zone_page_state(NR_FREE_PAGES);
	while (spawn_some(1000))
		cond_resched();
	/* Even one byte a task would show. */
	KUNIT_EXPECT_LT(test, free_pages - (long)global_zone_page_state(NR_FREE_PAGES),
			(long)(MILLION / PAGE_SIZE));
	complete(&done);
	finish(test);
}

static struct kunit_case executor_cases[] = {
	KUNIT_CASE_SLOW(a_million_from_threads_interrupts_and_tasks_run_once),
	KUNIT_CASE_SLOW(task_that_arrives_as_the_last_worker_parks_runs),
	KUNIT_CASE(child_of_a_computing_task_starts_elsewhere),
	KUNIT_CASE(task_does_not_wait_for_a_spawner_that_keeps_its_cpu),
	KUNIT_CASE(chain_hardly_wakes_other_workers),
	KUNIT_CASE(two_tasks_that_wake_each_other_let_a_third_run),
	KUNIT_CASE_SLOW(idle_executor_has_no_wake_up_and_no_timer),
	KUNIT_CASE(synchronize_outwaits_a_task_that_signalled_its_end),
	KUNIT_CASE(synchronize_returns_while_tasks_keep_coming),
	KUNIT_CASE(task_may_synchronize_and_free_itself),
	KUNIT_CASE(destroy_runs_what_tasks_go_on_spawning),
	KUNIT_CASE(create_refuses_bad_attributes),
	KUNIT_CASE_SLOW(queued_tasks_cost_no_memory),
	{}
};

static struct kunit_suite executor_suite = {
	.name = "wsx_executor",
	.test_cases = executor_cases,
};

kunit_test_suite(executor_suite);
