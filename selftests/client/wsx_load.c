// SPDX-License-Identifier: GPL-2.0-only
/* Runs a workload of a given kind, healthy or not, on an executor of its own until it unloads. */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <wsx/timer.h>

#define TASKS			65536
#define BRIEF_FOR_EACH_LONG	24

static char *kind = "healthy";
module_param(kind, charp, 0);
static bool odd_name;
module_param(odd_name, bool, 0);

static struct wsx_executor *ex;
static struct wsx_task *tasks;
static atomic_t used;
static struct wsx_timer pacer;
static bool stopping;
static DECLARE_WAIT_QUEUE_HEAD(stop);

static void compute(unsigned int us)
{
	u64 end = ktime_get_ns() + us * NSEC_PER_USEC;

	while (ktime_get_ns() < end && !READ_ONCE(stopping))
		;
}

static void load_short(struct wsx_task *task)
{
	compute(300);
}

static void add(void (*fn)(struct wsx_task *), unsigned int count)
{
	unsigned int index;

	while (count-- && (index = atomic_fetch_add_unless(&used, 1, TASKS)) < TASKS) {
		wsx_task_init(&tasks[index], fn);
		wsx_spawn(ex, &tasks[index]);
	}
}

static void load_long(struct wsx_task *task);

static void load_brief(struct wsx_task *task)
{
	static atomic_t ended;

	if (atomic_inc_return(&ended) % BRIEF_FOR_EACH_LONG == 0 && !READ_ONCE(stopping))
		add(load_long, 1);
}

/* A closed loop, so that the mix and the backlog are the same however slow the machine is. */
static void load_long(struct wsx_task *task)
{
	compute(9000);
	add(load_brief, BRIEF_FOR_EACH_LONG);
}

static void load_tiny(struct wsx_task *task)
{
	if (!READ_ONCE(stopping))
		wsx_spawn(ex, task);
}

static void load_pinned(struct wsx_task *task)
{
	compute(300);
	if (!READ_ONCE(stopping))
		WARN_ON(!wsx_spawn_on(ex, 1, task));
}

static void load_sleepy(struct wsx_task *task)
{
	usleep_range(2000, 2100);
}

static void load_stuck(struct wsx_task *task)
{
	wait_event_idle(stop, READ_ONCE(stopping));
}

/* A tree in the array. */
static void load_branch(struct wsx_task *task)
{
	unsigned int child = 2 * (task - tasks) + 1;

	for (; child < 2 * (task - tasks) + 3 && child < 1000; child++) {
		wsx_task_init(&tasks[child], load_branch);
		wsx_spawn(ex, &tasks[child]);
	}
}

static const struct load {
	const char *kind;
	void (*first)(struct wsx_task *task);
	void (*later)(struct wsx_task *task);
	unsigned int nr_first;
	unsigned int each_period;	/* of 4 ms */
	bool shared;			/* on wsx_system */
} loads[] = {
	{ "healthy", NULL, load_short, 0, 2 },
	{ "overload", NULL, load_short, 0, 64 },
	{ "pinned", load_pinned, NULL, 64 },
	{ "long", load_long, NULL, 4 },
	{ "tiny", load_tiny, NULL, 2 },
	{ "sleepy", NULL, load_sleepy, 0, 2 },
	{ "stuck", load_stuck, NULL, 3 },
	{ "jam", load_stuck, NULL, 8, .shared = true },
	{ "tree", load_branch, NULL, 1 },
	{}
}, *load = loads;

static void pace(struct wsx_timer *timer)
{
	add(load->later, load->each_period);
	wsx_timer_start(timer, 4 * NSEC_PER_MSEC);
}

static int __init load_init(void)
{
	struct wsx_executor_attr attr = {};

	while (load->kind && strcmp(load->kind, kind))
		load++;
	if (!load->kind)
		return -EINVAL;
	if (load->first == load_stuck)
		attr = (struct wsx_executor_attr){ .cpus = cpumask_of(0), .max_spares = 1 };
	tasks = vcalloc(TASKS, sizeof(*tasks));
	if (!tasks)
		return -ENOMEM;
	ex = load->shared ? wsx_system :
	     wsx_executor_create(odd_name ? "a\"b\\c\n\033[1m <&\xff" : "load", &attr);
	if (IS_ERR(ex)) {
		vfree(tasks);
		return PTR_ERR(ex);
	}
	add(load->first, load->nr_first);
	if (load->first == load_branch)
		wsx_executor_drain(ex);
	wsx_timer_init(&pacer, wsx_highpri, pace);
	if (load->later)
		wsx_timer_start(&pacer, 0);
	return 0;
}
module_init(load_init);

static void __exit load_exit(void)
{
	WRITE_ONCE(stopping, true);
	wake_up_all(&stop);
	wsx_timer_cancel_sync(&pacer);
	(load->shared ? wsx_executor_drain : wsx_executor_destroy)(ex);
	vfree(tasks);
}
module_exit(load_exit);

MODULE_DESCRIPTION("wsx test client with a workload for each diagnosis");
MODULE_LICENSE("GPL");
