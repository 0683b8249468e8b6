/* SPDX-License-Identifier: GPL-2.0-only */
/* kmod/host/host.h, on pthreads. A "CPU" is a number that each thread carries. */
#ifndef WSX_NATIVE_HOST_H
#define WSX_NATIVE_HOST_H

#include <linux/atomic.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#define EXPORT_SYMBOL_IF_KUNIT(symbol)
#define nr_cpu_ids		256
#define lockdep_assert_irqs_enabled() ((void)0)
#define might_sleep()		((void)0)
#define cond_resched()		((void)0)
#define need_resched()		false
#define preempt_disable()	((void)0)
#define preempt_enable()	((void)0)
#define cpu_relax()		__atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Threads share a "CPU", so these are atomic. */
#define local_t		atomic_long_t
#define local_add	atomic_long_add
#define local_read	atomic_long_read

struct wsx_host {
	void *handle;	/* a pthread_t */
	bool left;
	bool blocked;	/* in wait_for_completion() */
	bool crowded;	/* there are more workers than processors */
	int sleeping;	/* a futex */
};

extern _Thread_local unsigned int wsx_native_cpu;
extern _Thread_local struct wsx_host *wsx_native_worker;

static inline void wsx_host_init(struct wsx_host *host)
{
}

static inline unsigned int wsx_host_cpu(void)
{
	return wsx_native_cpu;
}

static inline bool wsx_host_is_worker(const struct wsx_host *host)
{
	return wsx_native_worker == host;
}

/* Where many workers take turns on a processor, tools/bench/scale slows their clock to match. */
#ifdef WSX_CENSUS
extern unsigned int wsx_native_slowdown;
#else
#define wsx_native_slowdown 1
#endif

static inline u64 wsx_host_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000000000ULL + now.tv_nsec) / wsx_native_slowdown;
}

/* Advanced by the alarms' thread while any alarm is set. */
extern unsigned long wsx_native_jiffies;

static inline unsigned long wsx_host_jiffies(void)
{
	return READ_ONCE(wsx_native_jiffies);
}

static inline bool wsx_host_should_yield(const struct wsx_host *host)
{
	return false;
}

static inline bool wsx_host_cpu_wanted(const struct wsx_host *host)
{
	return host->crowded;
}

static inline void wsx_host_sleep_us(unsigned int us)
{
	usleep(us);
}

void wsx_host_sleep(struct wsx_host *host, const int *word, int value);
void wsx_host_sleep_for(struct wsx_host *host, const int *word, int value, u64 ns);
void wsx_host_wake(struct wsx_host *host);
void wsx_host_fence(void *thread);
unsigned long wsx_host_stack_floor(void);

#define wsx_host_now()			wsx_host_clock()
#define wsx_host_self()			((void *)&wsx_native_cpu)
#define wsx_host_random()		((u32)wsx_host_clock())
#define wsx_host_may_yield()		0UL
#define wsx_host_killed()		false
#define wsx_host_asleep(host)		READ_ONCE((host)->blocked)
/* Wall time, so that any other sleep counts as a long task. */
#define wsx_host_runtime(host)		wsx_host_clock()
#define wsx_host_switches(host)		0UL
#define wsx_host_stall_ns()		0
#define wsx_host_report_stall(w, queue)	((void)0)
#define wsx_host_fence_worker(host)	wsx_host_fence(host)
#define wsx_host_distance(cpu, other)	((cpu) == (other) ? 0U : 1U)

struct wsx_alarm {
	struct wsx_alarm *next;
	u64 due;	/* or 0 */
	void (*fn)(struct wsx_alarm *alarm);
};

void wsx_alarm_init(struct wsx_alarm *alarm, void (*fn)(struct wsx_alarm *));
void wsx_alarm_set(struct wsx_alarm *alarm, u64 ns);
void wsx_alarm_cancel(struct wsx_alarm *alarm);
void wsx_alarm_destroy(struct wsx_alarm *alarm);

struct wsx_lazy_alarm {
	struct wsx_alarm alarm;
	void (*fn)(struct wsx_lazy_alarm *alarm);
	int is_set;
};

void wsx_lazy_alarm_init(struct wsx_lazy_alarm *alarm, unsigned int cpu,
			 void (*fn)(struct wsx_lazy_alarm *));
void wsx_lazy_alarm_set(struct wsx_lazy_alarm *alarm, unsigned int cpu);
void wsx_lazy_alarm_destroy(struct wsx_lazy_alarm *alarm);

#endif
