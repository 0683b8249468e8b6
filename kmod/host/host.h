/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that sched/ asks of Linux: who is running, the time, sleep and alarms.
 * tools/native has a header of the same name for pthreads.
 */
#ifndef _WSX_HOST_HOST_H
#define _WSX_HOST_HOST_H

#include <asm/local.h>
#include <kunit/visibility.h>
#include <linux/delay.h>
#include <linux/export.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>
#include <linux/swait.h>
#include <linux/timer.h>

struct wsx_worker;

/* A worker's thread. */
struct wsx_host {
	/* From wsx_host_begin() to wsx_host_end(); others use it under RCU. */
	struct task_struct *thread;
	/* Thread flags on which the worker must return to the host's loop. */
	unsigned long recall;
	struct swait_queue_head wait;
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier notifier;
#endif
	struct irq_work blocked;
	/* What started the thread knows it by this, until it has exited. */
	void *handle;
	bool left;
};

/* The most that &wsx_host.recall may have. */
#define WSX_RECALL (_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL | _TIF_NOTIFY_RESUME)
/* After a thread could not be started. */
#define WSX_RETRY_JIFFIES (HZ / 10)

/* worker.c */
extern struct workqueue_struct *wsx_host_queue;
extern bool wsx_host_notifies;

int wsx_hosts_init(void);
void wsx_hosts_exit(void);
void wsx_host_init(struct wsx_host *host);
void wsx_host_begin(struct wsx_host *host);
void wsx_host_end(struct wsx_host *host);
/* Whether the thread has chosen to sleep. */
bool wsx_host_asleep(struct wsx_host *host);
/* The thread's CPU time, as of the last tick. */
u64 wsx_host_runtime(struct wsx_host *host);
/* How often it has left its CPU. */
unsigned long wsx_host_switches(struct wsx_host *host);
/* How long a task may hold up a queue before that is logged, or 0 for ever. */
u64 wsx_host_stall_ns(void);
void wsx_host_report_stall(struct wsx_worker *w, const char *queue);
/* Makes a thread, which the caller keeps alive, act as if it ran a full barrier now. */
void wsx_host_fence(void *thread);
void wsx_host_fence_worker(struct wsx_host *host);
/* 0 for the same core, 1 for a shared cache, 2 for the same node, or 3. */
unsigned int wsx_host_distance(unsigned int cpu, unsigned int other);
/* As wsx_host_sleep(), for at most @ns, with preemption on. */
void wsx_host_sleep_for(struct wsx_host *host, const int *word, int value, u64 ns);

static __always_inline void *wsx_host_self(void)
{
	return current;
}

static inline u32 wsx_host_random(void)
{
	return get_random_u32();
}

static inline bool wsx_host_killed(void)
{
	return fatal_signal_pending(current);
}

/* Below this, the stack is left to the work itself, to page faults and to reclaim. */
static inline unsigned long wsx_host_stack_floor(void)
{
	return (unsigned long)task_stack_page(current) + THREAD_SIZE / 8 * 3;
}

/*
 * A parked worker has no use for its notifier, which would add two indirect
 * calls to every wake-up. Preemption is off.
 */
static __always_inline void wsx_host_listen(struct wsx_host *host, bool on)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	if (host->notifier.ops && on)
		preempt_notifier_register(&host->notifier);
	else if (host->notifier.ops)
		preempt_notifier_unregister(&host->notifier);
#endif
}

static inline unsigned int wsx_host_sleep_state(const struct wsx_host *host)
{
	return host->recall ? TASK_INTERRUPTIBLE : TASK_IDLE | TASK_FREEZABLE;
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

/* Nanoseconds; good on any CPU, and dearer. */
static inline u64 wsx_host_now(void)
{
	return ktime_get_ns();
}

static __always_inline unsigned long wsx_host_jiffies(void)
{
	return jiffies;
}

/* Not zero if the worker should return to the host before its next task. */
static __always_inline unsigned long wsx_host_should_yield(const struct wsx_host *host)
{
	return read_thread_flags() & (host->recall | _TIF_NEED_RESCHED);
}

/* Cheaper, and not zero whenever that is not. */
static __always_inline unsigned long wsx_host_may_yield(void)
{
	return read_thread_flags() & (WSX_RECALL | _TIF_NEED_RESCHED);
}

/* Whether spinning would keep anything else from this CPU. */
static inline bool wsx_host_cpu_wanted(const struct wsx_host *host)
{
	return wsx_host_should_yield(host) || !single_task_running();
}

static __always_inline void wsx_host_wait(struct wsx_host *host, const int *word, int value,
					  long timeout)
{
	DECLARE_SWAITQUEUE(wait);

	prepare_to_swait_exclusive(&host->wait, &wait, wsx_host_sleep_state(host));
	if (READ_ONCE(*word) == value && !(read_thread_flags() & host->recall)) {
		if (timeout == MAX_SCHEDULE_TIMEOUT)
			schedule();
		else
			schedule_timeout(timeout);
	}
	finish_swait(&host->wait, &wait);
}

/*
 * Sleeps if *@word is @value, until wsx_host_wake() or a recall. May return
 * early. Preemption is off, once, before and after.
 */
static inline void wsx_host_sleep(struct wsx_host *host, const int *word, int value)
{
	wsx_host_listen(host, false);
	preempt_enable();
	/*
	 * Whom we give way to is often about to wake us, which is free while we
	 * are runnable. A ring's owner would rather have the CPU to itself.
	 */
	if (need_resched() && !host->recall)
		cond_resched();
	if (READ_ONCE(*word) == value)
		wsx_host_wait(host, word, value, MAX_SCHEDULE_TIMEOUT);
	preempt_disable();
	wsx_host_listen(host, true);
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
	atomic_t ringing;
};

void wsx_lazy_alarm_init(struct wsx_lazy_alarm *alarm, unsigned int cpu,
			 void (*fn)(struct wsx_lazy_alarm *));
void wsx_lazy_alarm_destroy(struct wsx_lazy_alarm *alarm);

/* Does nothing if it is set. Preemption is off, so that @cpu stays online. */
static inline void wsx_lazy_alarm_set(struct wsx_lazy_alarm *alarm, unsigned int cpu)
{
	if (READ_ONCE(alarm->is_set) || xchg(&alarm->is_set, 1))
		return;
	/* In the past: after a long idle the wheel lags, and would round "soon" up by seconds. */
	alarm->timer.expires = jiffies - MAX_JIFFY_OFFSET;
	add_timer_on(&alarm->timer, cpu_online(cpu) ? cpu : smp_processor_id());
}

#endif /* _WSX_HOST_HOST_H */
