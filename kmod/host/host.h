/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that sched/ asks of Linux: who is running, the time, sleep and alarms.
 * tools/native has a header of the same name for pthreads.
 */
#ifndef _WSX_HOST_HOST_H
#define _WSX_HOST_HOST_H

#include <kunit/visibility.h>
#include <linux/delay.h>
#include <linux/export.h>
#include <linux/hrtimer.h>
#include <linux/jiffies.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/swait.h>
#include <linux/timer.h>

/* A P's worker. */
struct wsx_host {
	struct task_struct *thread;
	/* Thread flags on which the worker must return to the host's loop. */
	unsigned long recall;
	struct swait_queue_head wait;
};

static inline void wsx_host_init(struct wsx_host *host)
{
	init_swait_queue_head(&host->wait);
}

static __always_inline unsigned int wsx_host_cpu(void)
{
	return raw_smp_processor_id();
}

/* An interrupt that lands on a worker is not that worker. */
static __always_inline bool wsx_host_is_worker(const struct wsx_host *host)
{
	return READ_ONCE(host->thread) == current && in_task();
}

/* Nanoseconds; good for short intervals on one CPU. */
static __always_inline u64 wsx_host_clock(void)
{
	return sched_clock();
}

static __always_inline unsigned long wsx_host_jiffies(void)
{
	return jiffies;
}

/* Whether the worker should return to the host before its next task. */
static __always_inline bool wsx_host_should_yield(const struct wsx_host *host)
{
	return read_thread_flags() & (host->recall | _TIF_NEED_RESCHED);
}

/* Whether spinning would keep anything else from this CPU. */
static inline bool wsx_host_cpu_wanted(const struct wsx_host *host)
{
	return wsx_host_should_yield(host) || !single_task_running();
}

/*
 * Sleeps if *@word is @value, until wsx_host_wake() or a recall. May return
 * early. Preemption is off, once, before and after.
 */
static inline void wsx_host_sleep(struct wsx_host *host, const int *word, int value)
{
	DECLARE_SWAITQUEUE(wait);

	preempt_enable();
	/*
	 * Whom we give way to is often about to wake us, which is free while we
	 * are runnable. A ring's owner would rather have the CPU to itself.
	 */
	if (need_resched() && !host->recall)
		cond_resched();
	if (READ_ONCE(*word) == value) {
		prepare_to_swait_exclusive(&host->wait, &wait,
					   host->recall ? TASK_INTERRUPTIBLE : TASK_IDLE);
		if (READ_ONCE(*word) == value && !(read_thread_flags() & host->recall))
			schedule();
		finish_swait(&host->wait, &wait);
	}
	preempt_disable();
}

/* A full barrier separates this from the change of the word. */
static inline void wsx_host_wake(struct wsx_host *host)
{
	if (swait_active(&host->wait))
		swake_up_one(&host->wait);
}

static inline void wsx_host_sleep_us(unsigned int us)
{
	usleep_range(us, us + us / 4);
}

/* A punctual one-shot timer. @fn runs in a hard interrupt, and may set it again. */
struct wsx_alarm {
	struct hrtimer timer;
	void (*fn)(struct wsx_alarm *alarm);
};

void wsx_alarm_init(struct wsx_alarm *alarm, void (*fn)(struct wsx_alarm *));
void wsx_alarm_set(struct wsx_alarm *alarm, u64 ns);
void wsx_alarm_cancel(struct wsx_alarm *alarm);
void wsx_alarm_destroy(struct wsx_alarm *alarm);

/* A timer that rings at its CPU's next tick, and never rouses an idle one. */
struct wsx_lazy_alarm {
	struct timer_list timer;
	void (*fn)(struct wsx_lazy_alarm *alarm);
	unsigned long is_set;
};

void wsx_lazy_alarm_init(struct wsx_lazy_alarm *alarm, unsigned int cpu,
			 void (*fn)(struct wsx_lazy_alarm *));
void wsx_lazy_alarm_destroy(struct wsx_lazy_alarm *alarm);

/* Does nothing if it is set. Preemption is off, so that @cpu stays online. */
static inline void wsx_lazy_alarm_set(struct wsx_lazy_alarm *alarm, unsigned int cpu)
{
	if (READ_ONCE(alarm->is_set) || !cpu_online(cpu) || xchg(&alarm->is_set, 1))
		return;
	/* In the past: after a long idle the wheel lags, and would round "soon" up by seconds. */
	alarm->timer.expires = jiffies - MAX_JIFFY_OFFSET;
	add_timer_on(&alarm->timer, cpu);
}

#endif /* _WSX_HOST_HOST_H */
