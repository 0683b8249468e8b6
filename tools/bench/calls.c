// SPDX-License-Identifier: GPL-2.0-only
/* The op.* rows' contestants: five ways to make one call. */

#include <pthread.h>
#include <stdlib.h>

#include "bench.h"
#include "ops.h"

int64_t results[MAX_ENTRIES];

static const struct op *op;
static unsigned int slots, nr_entries;
static int64_t expected[MAX_ENTRIES];
static struct wsx_sqe sqes[MAX_ENTRIES], *added[MAX_ENTRIES];
static struct io_uring_sqe *added_to_uring[MAX_ENTRIES];
static struct wsx_ring ring;
static struct io_uring uring;

struct wsx_sqe *add_wsx(int64_t result)
{
	expected[nr_entries] = result;
	added[nr_entries] = wsx_get_sqe(&ring) ?: &sqes[nr_entries];
	return added[nr_entries++];
}

struct io_uring_sqe *add_io_uring(int64_t result)
{
	expected[nr_entries] = result;
	added_to_uring[nr_entries] = io_uring_get_sqe(&uring);
	return added_to_uring[nr_entries++];
}

static void note_result(uint64_t index, int64_t result)
{
	results[index] = result;
	if (expected[index] == ANY_LENGTH ? result <= 0 : result != expected[index])
		die("op.%s: an entry gave %lld", op->name, (long long)result);
}

static void prepare(void (*add_slot)(unsigned int slot))
{
	nr_entries = 0;
	for (unsigned int slot = 0; slot < slots; slot++)
		add_slot(slot);
}

static void call_ring(void)
{
	prepare(op->by_wsx);
	for (unsigned int i = 0; i < nr_entries; i++)
		added[i]->user_data = i;
	wsx_round(&ring, nr_entries);
	for (unsigned int i = 0; i < nr_entries; i++)
		note_result(wsx_cq_at(&ring, i)->user_data, wsx_cq_at(&ring, i)->res);
	wsx_cq_advance(&ring, nr_entries);
}

static void call_ioctl(void)
{
	static struct wsx_cqe cqes[MAX_ENTRIES];

	prepare(op->by_wsx);
	if (wsx_run(&ring, sqes, cqes, nr_entries))
		die("wsx_run() failed");
	for (unsigned int i = 0; i < nr_entries; i++)
		note_result(i, cqes[i].res);
}

static void call_io_uring(void)
{
	struct io_uring_cqe *cqe;
	unsigned int head;

	prepare(op->by_io_uring);
	for (unsigned int i = 0; i < nr_entries; i++)
		added_to_uring[i]->user_data = i;
	io_uring_round(&uring, nr_entries);
	io_uring_for_each_cqe(&uring, head, cqe)
		note_result(cqe->user_data, cqe->res);
	io_uring_cq_advance(&uring, nr_entries);
}

static void do_directly(unsigned int slot)
{
	if (!op->directly(slot))
		die("op.%s: a direct call failed", op->name);
}

static void call_directly(void)
{
	for (unsigned int slot = 0; slot < slots; slot++)
		do_directly(slot);
}

/* The caller and a thread for each other CPU. It waits only for slots that were taken. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t begun, ended;
	unsigned int calls, next, unfinished;
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0, 0 };

static void take_slots(void)
{
	unsigned int left = __atomic_load_n(&pool.next, __ATOMIC_ACQUIRE), done = 0;

	while (left) {
		if (!__atomic_compare_exchange_n(&pool.next, &left, left - 1, false, __ATOMIC_ACQUIRE,
						 __ATOMIC_ACQUIRE))
			continue;
		do_directly(slots - left--);
		done++;
	}
	pthread_mutex_lock(&pool.lock);
	pool.unfinished -= done;
}

static void *serve_pool(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (unsigned int seen = 0;; ) {
		while (seen == pool.calls)
			pthread_cond_wait(&pool.begun, &pool.lock);
		seen = pool.calls;
		pthread_mutex_unlock(&pool.lock);
		take_slots();
		if (!pool.unfinished)
			pthread_cond_signal(&pool.ended);
	}
	return NULL;
}

static void start_pool(void)
{
	static int threads = 1;
	pthread_t thread;

	for (; threads < count_cpus() && threads < MAX_SLOTS; threads++) {
		if (pthread_create(&thread, NULL, serve_pool, NULL))
			die("cannot start a thread");
	}
}

static void call_pool(void)
{
	pthread_mutex_lock(&pool.lock);
	pool.calls++;
	pool.unfinished = slots;
	__atomic_store_n(&pool.next, slots, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&pool.lock);
	pthread_cond_broadcast(&pool.begun);
	take_slots();
	while (pool.unfinished)
		pthread_cond_wait(&pool.ended, &pool.lock);
	pthread_mutex_unlock(&pool.lock);
}

/* The first call starts the workers. */
static double time_calls(const struct row *row, void (*call)(void))
{
	call();
	if (op->on_system)
		start_machine_watch();
	else
		start_watch();
	for (unsigned int done = 0; done < row->count; done += slots) {
		double began = begin_call();

		call();
		end_call(began);
	}
	return stop_watch();
}

static double time_wsx(const struct row *row, bool mapped)
{
	double took;

	if (op->on_system && wsx_queue_init(mapped ? MAX_ENTRIES : 0, &ring, WSX_SETUP_SYSTEM))
		return lacking("CAP_SYS_ADMIN");
	if (!op->on_system)
		open_wsx(&ring, mapped ? MAX_ENTRIES : 0, 0);
	if (op->registers && register_op_buffers(&ring))
		die("cannot register buffers: raise ulimit -l");
	took = time_calls(row, mapped ? call_ring : call_ioctl);
	wsx_queue_exit(&ring);
	return took;
}

static double time_contestant(const struct row *row, const char *contestant)
{
	double took;

	if (!strncmp(contestant, "wsx", 3))
		return time_wsx(row, !contestant[3]);
	if (!strcmp(contestant, "caller"))
		return time_calls(row, call_directly);
	if (!strcmp(contestant, "thread_pool")) {
		start_pool();
		return time_calls(row, call_pool);
	}
	if (!have_io_uring())
		return lacking("io_uring");
	open_io_uring(&uring, MAX_ENTRIES);
	took = time_calls(row, call_io_uring);
	io_uring_queue_exit(&uring);
	return took;
}

double run_op(const struct row *row, const char *contestant)
{
	const char *missing;
	double took;

	op = find_op(row->name);
	slots = row->batch;
	if (!have_opcode(op->opcode))
		return lacking("the codecs: sudo modprobe wsx_codecs");
	missing = set_up_op(op, slots, row->size);
	if (missing)
		return lacking("%s", missing);
	took = time_contestant(row, contestant);
	for (unsigned int slot = 0; took > 0 && op->is_right && slot < slots; slot++) {
		if (!op->is_right(slot))
			die("%s: %s gave a wrong result", row->name, contestant);
	}
	tear_down_op();
	return took / row->count;
}
