// SPDX-License-Identifier: GPL-2.0-only
/* Executors whose workers are pthreads. */

#include <err.h>
#include <linux/completion.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "native.h"
#include "sched/sched.h"

_Thread_local unsigned int wsx_native_cpu;
_Thread_local struct wsx_host *wsx_native_worker;

/* For starting and reaping threads. */
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;

void wsx_host_sleep_for(struct wsx_host *host, const int *word, int value, u64 ns)
{
	struct timespec timeout = { ns / 1000000000, ns % 1000000000 };

	xchg(&host->sleeping, 1);
	if (READ_ONCE(*word) == value)
		syscall(SYS_futex, &host->sleeping, FUTEX_WAIT_PRIVATE, 1,
			ns == U64_MAX ? NULL : &timeout);
	WRITE_ONCE(host->sleeping, 0);
}

void wsx_host_sleep(struct wsx_host *host, const int *word, int value)
{
	wsx_host_sleep_for(host, word, value, U64_MAX);
}

void wsx_host_wake(struct wsx_host *host)
{
	if (xchg(&host->sleeping, 0))
		syscall(SYS_futex, &host->sleeping, FUTEX_WAKE_PRIVATE, 1);
}

void wsx_host_fence(void *thread)
{
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0))
		err(1, "membarrier");
}

unsigned long wsx_host_stack_floor(void)
{
	static _Thread_local unsigned long floor;
	pthread_attr_t attr;
	size_t size;
	void *low;

	if (!floor && !pthread_getattr_np(pthread_self(), &attr)) {
		pthread_attr_getstack(&attr, &low, &size);
		pthread_attr_destroy(&attr);
		floor = (unsigned long)low + size / 8 * 3;
	}
	return floor;
}

void complete(struct completion *completion)
{
	xchg(&completion->done, 1);
	syscall(SYS_futex, &completion->done, FUTEX_WAKE_PRIVATE, 1);
}

/* Does what the kernel's preempt notifier would. */
void wait_for_completion(struct completion *completion)
{
	struct wsx_host *host = wsx_native_worker;

	if (host) {
		WRITE_ONCE(host->blocked, true);
		wsx_call_spare(container_of(host, struct wsx_worker, host)->p);
	}
	while (!xchg(&completion->done, 0))
		syscall(SYS_futex, &completion->done, FUTEX_WAIT_PRIVATE, 0, NULL);
	if (host)
		WRITE_ONCE(host->blocked, false);
}

static void *work(void *data)
{
	struct wsx_worker *w = data;

	wsx_native_cpu = w->p->cpu;
	wsx_native_worker = &w->host;
	while (!wsx_p_stopped(w->p)) {
		if (wsx_is_spare(w)) {
			if (!wsx_stand_by(w))
				break;
		} else if (wsx_p_run(w) && w->host.crowded) {
			/* Whoever is preempted halfway through a push must get to finish. */
			sched_yield();
		}
	}
	smp_store_release(&w->host.left, true);
	return NULL;
}

static int start_thread(struct wsx_worker *w)
{
	pthread_t thread;

	w->host.crowded = w->p->ex->host;
	if (pthread_create(&thread, NULL, work, w))
		errx(1, "cannot start a worker");
	w->host.handle = (void *)thread;
	return 0;
}

static void join_thread(void *thread)
{
	pthread_join((pthread_t)thread, NULL);
}

static void tend(struct wsx_executor *ex)
{
	pthread_mutex_lock(&threads_lock);
	wsx_reap(ex, join_thread);
	wsx_start_spares(ex, start_thread);
	pthread_mutex_unlock(&threads_lock);
}

struct wsx_executor *wsx_native_create(unsigned int workers, unsigned int flags)
{
	struct wsx_executor *ex = wsx_executor_alloc(flags);

	if (!ex || syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0))
		err(1, "cannot make an executor");
	ex->max_spares = WSX_DEFAULT_SPARES;
	ex->tend = tend;
	ex->host = workers > sysconf(_SC_NPROCESSORS_ONLN) ? "crowded" : NULL;
	for (unsigned int cpu = 0; cpu < workers; cpu++) {
		struct wsx_p *p = wsx_p_alloc(ex, cpu);

		if (!p)
			errx(1, "out of memory");
		wsx_p_attach(p);
		start_thread(p->worker);
	}
	return ex;
}

/* Unlike the kernel's, this needs every outside spawner to have returned. */
void wsx_executor_destroy(struct wsx_executor *ex)
{
	struct wsx_worker *w;

	wsx_executor_drain(ex);
	for (unsigned int i = 0; i < ex->nr_ps; i++)
		wsx_p_stop(ex->ps[i]);
	/* With every P stopped, no thread is started after this. */
	tend(ex);
	for (unsigned int i = 0; i < ex->nr_ps; i++) {
		wsx_for_each_worker(w, ex->ps[i]) {
			if (w->host.handle)
				join_thread(w->host.handle);
		}
	}
	wsx_executor_silence(ex);
	wsx_executor_free(ex);
}
