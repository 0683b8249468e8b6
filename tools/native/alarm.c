// SPDX-License-Identifier: GPL-2.0-only
/* One thread rings every alarm, under one lock, which the alarms' functions may take again. */

#include <err.h>

#include "host/host.h"

#define JIFFY_NS 4000000

unsigned long wsx_native_jiffies;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct wsx_alarm *alarms;
static u64 wake_at;	/* 0 while the thread is ringing */
static bool look_again;

static void *ring_alarms(void *unused)
{
	struct timespec until;

	pthread_mutex_lock(&lock);
	for (;;) {
		u64 now = wsx_host_clock(), soonest = now + 3600 * 1000000000ULL;

		WRITE_ONCE(wsx_native_jiffies, now / JIFFY_NS);
		wake_at = 0;
		for (struct wsx_alarm *alarm = alarms; alarm; alarm = alarm->next) {
			if (alarm->due && alarm->due <= now) {
				alarm->due = 0;
				alarm->fn(alarm);
			}
			if (alarm->due && alarm->due < soonest)
				soonest = alarm->due;
		}
		if (xchg(&look_again, false))
			continue;
		wake_at = soonest;
		soonest *= wsx_native_slowdown;
		until = (struct timespec){ soonest / 1000000000, soonest % 1000000000 };
		pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
	}
	return NULL;
}

static void start_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, ring_alarms, NULL) || pthread_detach(thread))
		errx(1, "cannot start the alarms' thread");
}

void wsx_alarm_init(struct wsx_alarm *alarm, void (*fn)(struct wsx_alarm *))
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_thread);
	pthread_mutex_lock(&lock);
	*alarm = (struct wsx_alarm){ .next = alarms, .fn = fn };
	alarms = alarm;
	pthread_mutex_unlock(&lock);
}

void wsx_alarm_set(struct wsx_alarm *alarm, u64 ns)
{
	pthread_mutex_lock(&lock);
	alarm->due = wsx_host_clock() + ns;
	if (!wake_at)
		look_again = true;
	else if (alarm->due < wake_at)
		pthread_cond_signal(&changed);
	pthread_mutex_unlock(&lock);
}

void wsx_alarm_cancel(struct wsx_alarm *alarm)
{
	pthread_mutex_lock(&lock);
	alarm->due = 0;
	pthread_mutex_unlock(&lock);
}

void wsx_alarm_destroy(struct wsx_alarm *alarm)
{
	struct wsx_alarm **link = &alarms;

	pthread_mutex_lock(&lock);
	while (*link != alarm)
		link = &(*link)->next;
	*link = alarm->next;
	pthread_mutex_unlock(&lock);
}

static void ring_lazy(struct wsx_alarm *alarm)
{
	struct wsx_lazy_alarm *lazy = container_of(alarm, struct wsx_lazy_alarm, alarm);

	xchg(&lazy->is_set, false);
	lazy->fn(lazy);
}

void wsx_lazy_alarm_init(struct wsx_lazy_alarm *alarm, unsigned int cpu,
			 void (*fn)(struct wsx_lazy_alarm *))
{
	alarm->fn = fn;
	wsx_alarm_init(&alarm->alarm, ring_lazy);
}

void wsx_lazy_alarm_set(struct wsx_lazy_alarm *alarm, unsigned int cpu)
{
	if (!READ_ONCE(alarm->is_set) && !xchg(&alarm->is_set, true))
		wsx_alarm_set(&alarm->alarm, JIFFY_NS);
}

void wsx_lazy_alarm_destroy(struct wsx_lazy_alarm *alarm)
{
	wsx_alarm_destroy(&alarm->alarm);
}
