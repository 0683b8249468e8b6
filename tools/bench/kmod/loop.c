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

#define SMALL_INDICES	100
#define BLOCKS		8192
#define DATA_SIZE	SZ_1M

static struct {
	bool small, serial;
	unsigned int indices, batch;
	u8 *data;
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
	if (loop.small)
		bench_compute((to - from) * bench_steps_per_us * 50 / SMALL_INDICES);
	for (; from < to; from++)
		loop.results[from] += loop.small ? 1 : block_checksum(from);
	return 0;
}

static void take_batches(struct work_struct *work)
{
	unsigned int from;

	for (from = 0; loop.serial && from < loop.indices; from++) {
		block_checksum(from);
		cond_resched();
	}
	while (!loop.serial && (from = atomic_fetch_add(loop.batch, &loop.next)) < loop.indices) {
		body(from, min(from + loop.batch, loop.indices), NULL);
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
	struct wsx_range range = {};
	unsigned int i, wrong = 0;
	u64 took;

	loop.small = !strcmp(row, "loop.small");
	loop.serial = who == BENCH_SERIAL;
	loop.indices = loop.small ? SMALL_INDICES : BLOCKS;
	range.end = loop.indices;
	loop.batch = loop.small ? 10 : 8;
	loop.data = vmalloc(DATA_SIZE);
	if (!loop.data)
		return -ENOMEM;
	get_random_bytes(loop.data, DATA_SIZE);
	memset(loop.results, 0, sizeof(loop.results));
	for_each_online_cpu(i)
		INIT_WORK(&per_cpu(helpers, i), take_batches);

	migrate_disable();
	took = ktime_get_ns();
	for (i = 0; i < count; i++) {
		if (who == BENCH_WSX)
			wsx_parallel_for(wsx_system, &range, body, NULL);
		else
			split_by_hand(who);
	}
	took = ktime_get_ns() - took;
	migrate_enable();

	for (i = 0; i < loop.indices && !loop.serial; i++) {
		wrong += loop.results[i] != count * (loop.small ? 1 : block_checksum(i));
		cond_resched();
	}
	vfree(loop.data);
	return wrong ? -EBADE : div_u64(took, loop.serial ? num_online_cpus() : 1);
}
