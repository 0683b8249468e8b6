// SPDX-License-Identifier: GPL-2.0-only
/* Executors whose workers are pthreads. */

#include <err.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "native.h"
#include "sched/sched.h"

_Thread_local unsigned int wsx_native_cpu;
_Thread_local struct wsx_host *wsx_native_worker;

void wsx_host_sleep(struct wsx_host *host, const int *word, int value)
{
	xchg(&host->sleeping, 1);
	if (READ_ONCE(*word) == value)
		syscall(SYS_futex, &host->sleeping, FUTEX_WAIT_PRIVATE, 1, NULL);
	WRITE_ONCE(host->sleeping, 0);
}

void wsx_host_wake(struct wsx_host *host)
{
	if (xchg(&host->sleeping, 0))
		syscall(SYS_futex, &host->sleeping, FUTEX_WAKE_PRIVATE, 1);
}

static void *work(void *data)
{
	struct wsx_p *p = data;

	wsx_native_cpu = p->cpu;
	wsx_native_worker = &p->host;
	while (!wsx_p_stopped(p)) {
		/* Whoever is preempted halfway through a push needs the processor to finish. */
		if (wsx_p_run(p) && p->host.crowded)
			sched_yield();
	}
	return NULL;
}

struct wsx_executor *wsx_native_create(unsigned int workers, unsigned int flags)
{
	struct wsx_executor *ex = wsx_executor_alloc(flags);

	for (unsigned int cpu = 0; cpu < workers; cpu++) {
		struct wsx_p *p = ex ? wsx_p_alloc(ex, cpu) : NULL;

		if (!p)
			errx(1, "out of memory");
		p->host.crowded = workers > sysconf(_SC_NPROCESSORS_ONLN);
		wsx_p_attach(p);
		if (pthread_create(&p->host.thread, NULL, work, p))
			errx(1, "cannot start a worker");
	}
	return ex;
}

/* Unlike the kernel's, this needs every outside spawner to have returned. */
void wsx_executor_destroy(struct wsx_executor *ex)
{
	wsx_executor_drain(ex);
	for (unsigned int i = 0; i < ex->nr_ps; i++) {
		wsx_p_stop(ex->ps[i]);
		pthread_join(ex->ps[i]->host.thread, NULL);
	}
	wsx_executor_free(ex);
}
