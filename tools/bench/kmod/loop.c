// SPDX-License-Identifier: GPL-2.0-only
/*
 * The loop.* rows. The peers split a loop by hand, as well as can be: one item
 * for each other CPU, the caller working too, and all taking batches of indices
 * from a shared counter.
 */

#include <linux/cpu.h>
#include <linux/hash.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>
#include <net/checksum.h>
#include <wsx/parallel.h>

#include "bench.h"

#define BLOCKS		8192
#define DATA_SIZE	SZ_1M

enum way { FOR, REDUCE, JOINED, CONTINUED };

static const struct shape {
	const char *row;
	enum way way;
	unsigned int indices, batch;
	unsigned int ns;	/* for each index, or 0 for a checksum */
} shapes[] = {
	{ "loop.tiny", FOR, 10, 5, 200 },
	{ "loop.small", FOR, 100, 10, 500 },
	{ "loop.uneven", FOR, BLOCKS, 8, 0 },
	{ "loop.reduce", REDUCE, BLOCKS, 64, 500 },
	{ "loop.joined", JOINED, BLOCKS / 4, 16, 2000 },
	{ "loop.continued", CONTINUED, BLOCKS / 4, 16, 2000 },
	{}
};

static struct {
	const struct shape *shape;
	bool serial;
	u8 *data;
	struct wsx_job *jobs;
	u32 results[BLOCKS];
	atomic_t next ____cacheline_aligned;
} loop;

static DEFINE_PER_CPU(struct work_struct, helpers);

/* From 64 bytes to 1 MiB, every power of two as likely, but with the last quarter all small. */
static u32 block_checksum(unsigned int index)
{
	unsigned int size = 64 << hash_32(index, 16) % (index < BLOCKS / 4 * 3 ? 15 : 4);

	return (__force u32)csum_partial(loop.data + index * 64 % (DATA_SIZE - size + 1), size, 0);
}

static int body(u64 from, u64 to, void *unused)
{
	unsigned int ns = loop.shape->ns;

	if (ns)
		bench_compute(div_u64((to - from) * bench_steps_per_us * ns, 1000));
	for (; from < to; from++)
		loop.results[from] += ns ? 1 : block_checksum(from);
	return 0;
}

static int count_indices(u64 from, u64 to, void *value, void *unused)
{
	*(u64 *)value += to - from;
	return body(from, to, NULL);
}

static void add(void *value, const void *following, void *unused)
{
	*(u64 *)value += *(const u64 *)following;
}

/* Index i is a job, whose children are 2i + 1 and 2i + 2. */
static int node(struct wsx_job *job)
{
	unsigned int index = job - loop.jobs, child = 2 * index + 1, end = loop.shape->indices;
	struct wsx_job *first = &loop.jobs[child];
	int err;

	body(index, index + 1, NULL);
	for (; loop.shape->way == CONTINUED && child < min(2 * index + 3, end); child++)
		wsx_job_spawn(job, &loop.jobs[child], node);
	if (loop.shape->way == CONTINUED || child >= end)
		return 0;
	err = wsx_fork(job, first, node);
	if (err)
		return err;
	if (child + 1 < end)
		err = wsx_fork(job, first + 1, node) ?: wsx_join(job, first + 1);
	return wsx_join(job, first) ?: err;
}

static int run_by_wsx(void)
{
	static const struct wsx_reducer reducer = { sizeof(u64), count_indices, add };
	struct wsx_range range = { .end = loop.shape->indices };
	u64 sum = 0;

	if (loop.shape->way == FOR)
		return wsx_parallel_for(wsx_system, &range, body, NULL);
	if (loop.shape->way != REDUCE)
		return wsx_call(wsx_system, loop.jobs, node);
	return wsx_parallel_reduce(wsx_system, &range, &reducer, &sum, NULL) ?: sum != range.end;
}

static void take_batches(struct work_struct *work)
{
	unsigned int from, indices = loop.shape->indices, batch = loop.shape->batch;

	for (from = 0; loop.serial && from < indices; from++) {
		block_checksum(from);
		cond_resched();
	}
	while (!loop.serial && (from = atomic_fetch_add(batch, &loop.next)) < indices) {
		body(from, min(from + batch, indices), NULL);
		cond_resched();
	}
}

static void split_by_hand(enum bench_contestant who)
{
	unsigned int cpu, own = smp_processor_id();

	atomic_set(&loop.next, 0);
	for_each_online_cpu(cpu) {
		if (cpu != own)
			queue_work_on(who == BENCH_UNBOUND ? WORK_CPU_UNBOUND : cpu,
				      who == BENCH_UNBOUND ? bench_unbound : bench_percpu,
				      &per_cpu(helpers, cpu));
	}
	take_batches(NULL);
	/* A helper that has not started has nothing left to do. */
	for_each_online_cpu(cpu) {
		if (cpu != own && loop.serial)
			flush_work(&per_cpu(helpers, cpu));
		else if (cpu != own)
			cancel_work_sync(&per_cpu(helpers, cpu));
	}
}

s64 bench_loop(const char *row, enum bench_contestant who, unsigned int count)
{
	unsigned int i, wrong = 0;
	u64 took, began;

	for (loop.shape = shapes; loop.shape->row && strcmp(loop.shape->row, row); )
		loop.shape++;
	if (!loop.shape->row)
		return -EINVAL;
	loop.serial = who == BENCH_SERIAL;
	loop.data = vmalloc(DATA_SIZE + BLOCKS * sizeof(*loop.jobs));
	if (!loop.data)
		return -ENOMEM;
	loop.jobs = (struct wsx_job *)(loop.data + DATA_SIZE);
	get_random_bytes(loop.data, loop.shape->ns ? 0 : DATA_SIZE);
	memset(loop.results, 0, sizeof(loop.results));
	for_each_online_cpu(i)
		INIT_WORK(&per_cpu(helpers, i), take_batches);

	migrate_disable();
	bench_start();
	for (i = 0; i < count; i++) {
		began = bench_begin_call();
		if (who == BENCH_WSX)
			wrong += !!run_by_wsx();
		else if (who == BENCH_CALLER)
			body(0, loop.shape->indices, NULL);
		else
			split_by_hand(who);
		bench_end_call(began);
	}
	took = bench_stop();
	migrate_enable();

	for (i = 0; i < loop.shape->indices && !loop.serial; i++) {
		wrong += loop.results[i] != count * (loop.shape->ns ? 1 : block_checksum(i));
		cond_resched();
	}
	vfree(loop.data);
	return wrong ? -EBADE : div_u64(took, loop.serial ? num_online_cpus() : 1);
}
