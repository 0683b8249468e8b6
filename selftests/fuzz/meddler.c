// SPDX-License-Identifier: GPL-2.0-only
/* A round's second thread, which changes whatever the kernel may be using. */

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"

#define NAP_US		8000
/* After so many naps with no step, a spoilt entry is taken to be waiting for ever. */
#define PATIENCE	50

static pthread_t meddler, submitter;
static bool stopping;

static void shift_memory(void)
{
	size_t page = getpagesize(), len = page * (1 + below(4));
	char *start = SHIFTING + (one_in(8) ? BUFFER_LEN - len : 0);

	if (one_in(2))
		NEED(!munmap(start, len));
	else if (one_in(2))
		NEED(!mprotect(start, len, ONE_OF(PROT_NONE, PROT_READ)));
	usleep(below(NAP_US));
	NEED(mmap(start, len, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_ANONYMOUS |
		  ONE_OF(MAP_PRIVATE, MAP_SHARED), -1, 0) == start);
}

static void change_file(void)
{
	enum slot slot = below(NR_SLOTS);

	if (slot <= FILE_B && one_in(2)) {
		NEED(!ftruncate(SLOT_FD(slot), below(10000)) && !ftruncate(SLOT_FD(slot), FILE_LEN));
		return;
	}
	if (slot >= STREAM_OUT && slot <= DATAGRAM_IN && one_in(16))
		NEED(!shutdown(SLOT_FD(slot), ONE_OF(SHUT_RD, SHUT_WR, SHUT_RDWR)));
	NEED(!close(SLOT_FD(slot)));
	usleep(below(NAP_US / 4));
	open_slot(slot);
}

/* Nothing rewrites the kernel's indices while it is idle, so the true value is put back. */
static void spoil_index(struct wsx_indices *indices)
{
	uint32_t *all[] = { &indices->sq_tail, &indices->cq_head, &indices->sq_head,
			    &indices->cq_tail, &indices->sq_flags };
	uint32_t *index = all[below(COUNT_OF(all))], was = LOAD(*index);
	uint32_t wrong = one_in(2) ? odd_number() : was + below(2 * MAX_BATCH) - MAX_BATCH;

	if (!__atomic_compare_exchange_n(index, &was, wrong, false, __ATOMIC_SEQ_CST,
					 __ATOMIC_SEQ_CST))
		return;
	usleep(below(NAP_US / 2));
	__atomic_compare_exchange_n(index, &wrong, was, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Aims at the entries that the kernel is about to copy. */
static void spoil_rings(struct wsx_ring *wsx)
{
	uint32_t head = LOAD(wsx->indices->sq_head), mask = wsx->params.sq_entries - 1;
	uint32_t ready = MIN(LOAD(wsx->indices->sq_tail) - head, mask) + 1;

	for (int left = below(100); left--; )
		spoil_entry(&wsx->sqes[(head + below(ready)) & mask]);
	fill_randomly(&wsx->cqes[below(wsx->params.cq_entries)], sizeof(*wsx->cqes));
	spoil_index(wsx->indices);
}

static void replace_ring(struct ring *ring)
{
	int old;

	if (!pthread_mutex_trylock(&ring->plain_call)) {
		NEED(!close(ring->wsx.fd));
		open_ring(ring);
		pthread_mutex_unlock(&ring->plain_call);
		return;
	}
	/* That call would keep the old ring open, and out of rescue()'s reach. */
	old = dup(ring->wsx.fd);
	NEED(!call(old, WSX_IOC_SHUTDOWN, NULL));
	open_ring(ring);
	NEED(!close(old));
}

static void meddle(void)
{
	struct ring *ring = &rings[one_in(4)];

	if (one_in(6))
		shift_memory();
	else if (one_in(6))
		change_file();
	else if (plan.seed & 1 && one_in(4))
		/* Not in every round, since a signal would make up for a lost wake-up. */
		pthread_kill(submitter, SIGUSR1);
	else if (!plan.calm && one_in(60))
		replace_ring(ring);
	else if (!plan.calm)
		spoil_rings(&ring->wsx);
	else
		return;
	totals->meddlings++;
}

/* After this, nothing has a reason to wait. */
static void rescue(void)
{
	totals->rescues++;
	for (int i = 0; i < NR_RINGS; i++)
		cancel_all(rings[i].wsx.fd);
	call(SCRATCH_FD, WSX_IOC_SHUTDOWN, NULL);
}

static void *run_meddler(void *unused)
{
	uint64_t steps = 0, last_entry = LOAD(totals->consumed) + plan.entries;
	unsigned int naps = 0;

	random_state = ~plan.seed;
	while (!LOAD(stopping)) {
		usleep(below(2 * NAP_US));
		if (plan.ending == KILLED && LOAD(totals->consumed) >= last_entry)
			kill(getpid(), SIGKILL);
		naps = steps == LOAD(totals->steps) ? naps + 1 : 0;
		steps = LOAD(totals->steps);
		/* Meddling on could likewise shake a round loose that hangs. */
		if (naps < PATIENCE)
			meddle();
		else if (naps % PATIENCE == 0)
			rescue();
	}
	return NULL;
}

static void ignore(int number)
{
}

void start_meddler(void)
{
	NEED(!sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL));
	submitter = pthread_self();
	NEED(!pthread_create(&meddler, NULL, run_meddler, NULL));
}

void stop_meddler(void)
{
	STORE(stopping, true);
	NEED(!pthread_join(meddler, NULL));
}
