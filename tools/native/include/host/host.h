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
#define might_sleep()		((void)0)
#define cond_resched()		((void)0)
#define preempt_disable()	((void)0)
#define preempt_enable()	((void)0)
#define cpu_relax()		__atomic_signal_fence(__ATOMIC_SEQ_CST)

struct wsx_host {
	pthread_t thread;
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

static inline u64 wsx_host_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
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
void wsx_host_wake(struct wsx_host *host);

struct wsx_alarm {
	struct wsx_alarm *next;
	u64 due;	/* or 0 */
	void (*fn)(struct wsx_alarm *alarm);
};

void wsx_alarm_init(struct wsx_alarm *alarm, void (*fn)(struct wsx_alarm *));
void wsx_alarm_set(struct wsx_alarm *alarm, u64 ns);
void wsx_alarm_cancel(struct wsx_alarm *alarm);
void wsx_alarm_destroy(struct wsx_alarm *alarm);

/* No thread is pinned here, so none can be kept waiting for one processor. */
struct wsx_lazy_alarm {
	char unused;
};

#define wsx_lazy_alarm_init(alarm, cpu, fn)	((void)0)
#define wsx_lazy_alarm_set(alarm, cpu)	((void)0)
#define wsx_lazy_alarm_destroy(alarm)	((void)0)

#endif
