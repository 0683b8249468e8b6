// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parallel loops, by lazy binary splitting: a thread offers the upper half of
 * its range only while its fork stack is empty, and takes it back if nobody
 * came. In between it works in chunks, whose length it fits to the clock.
 */

#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "lib/job.h"

/* A chunk should last a 64th of the loop so far, within these bounds. */
#define WSX_CHUNK_MIN_NS	4000
#define WSX_CHUNK_MAX_NS	200000
/* A loop that has this long to go is worth waking a worker for. */
#define WSX_WORTH_WAKING_NS	20000

struct wsx_loop {
	const struct wsx_reducer *reducer;
	int (*body)(u64 from, u64 to, void *arg);
	void *arg;
	const void *identity;
	u64 grain, align, longest_chunk, end;
};

/* One thread's progress through its share. */
struct wsx_cursor {
	const struct wsx_loop *loop;
	struct wsx_job *job;
	void *value;
	u64 chunk, began_ns, now_ns;
	bool quick;	/* the last chunk was about as short as they get */
};

struct wsx_part {
	struct wsx_job job;
	const struct wsx_loop *loop;
	u64 from, to, chunk;
	u64 value[WSX_REDUCE_MAX_SIZE / sizeof(u64)];
};

/* The first place to cut that is at least @len past @from, or else @to. */
static u64 wsx_cut(const struct wsx_loop *loop, u64 from, u64 to, u64 len)
{
	u64 over;

	if (len >= to - from)
		return to;
	from += len;
	if (loop->align < 2)
		return from;
	div64_u64_rem(from, loop->align, &over);
	return over ? from + min(loop->align - over, to - from) : from;
}

/* @len indices are done, and @left remain in the loop at most. */
static void wsx_pace_chunks(struct wsx_cursor *at, u64 len, u64 left)
{
	u64 now = wsx_host_clock(), took = now - at->now_ns;
	u64 aim = clamp_t(u64, (now - at->began_ns) / 64, WSX_CHUNK_MIN_NS, WSX_CHUNK_MAX_NS);
	struct wsx_stack *stack = at->job->stack;

	at->now_ns = now;
	at->quick = took < 2 * WSX_CHUNK_MIN_NS;
	if (took < aim / 4 && at->chunk <= at->loop->longest_chunk / 4)
		at->chunk *= 4;
	else if (took < aim && at->chunk <= at->loop->longest_chunk / 2)
		at->chunk *= 2;
	else if (took > 4 * aim)
		at->chunk = max(at->chunk / 4, at->loop->grain);

	/* Shorter chunks say more about the cost of a call than about the work. */
	if (!READ_ONCE(stack->ripe) && took >= WSX_CHUNK_MIN_NS / 4 &&
	    div64_u64(left, len) >= div64_u64(WSX_WORTH_WAKING_NS, took))
		wsx_stack_ripen(stack);
}

static int wsx_run_chunk(struct wsx_cursor *at, u64 from, u64 to)
{
	const struct wsx_loop *loop = at->loop;
	int err = wsx_group_error(wsx_job_group(at->job));

	if (err)
		return err;
	wsx_name_task(at->job->stack->ex,
		      loop->reducer ? (void *)loop->reducer->body : (void *)loop->body);
	err = loop->reducer ? loop->reducer->body(from, to, at->value, loop->arg) :
			      loop->body(from, to, loop->arg);
	if (err) {
		/* Now, and not after waiting for the thieves. */
		wsx_group_cancel(wsx_job_group(at->job), err);
		return err;
	}
	if (need_resched())
		cond_resched();
	wsx_pace_chunks(at, to - from, loop->end - to);
	return 0;
}

static int wsx_part_job(struct wsx_job *job);

/* Nests only when a half has been stolen, and so no deeper than the range can be halved. */
static int wsx_run_range(struct wsx_cursor *at, u64 from, u64 to)
{
	const struct wsx_loop *loop = at->loop;
	struct wsx_part upper __uninitialized;
	int err = 0;
	u64 cut;

	for (; from < to && !err; from = cut) {
		cut = wsx_cut(loop, from, to, max((to - from) / 2, at->chunk));
		/* A thief would take longer to come than a few quick chunks do. */
		if (cut < to && wsx_stack_empty(at->job->stack) &&
		    !(at->quick && (to - from) / 4 <= at->chunk)) {
			upper.loop = loop;
			upper.from = cut;
			upper.to = to;
			upper.chunk = at->chunk;
			if (!wsx_fork(at->job, &upper.job, wsx_part_job)) {
				err = wsx_run_range(at, from, cut);
				if (wsx_unfork(at->job, &upper.job))
					continue;
				err = wsx_join(at->job, &upper.job);
				if (!err && loop->reducer)
					loop->reducer->combine(at->value, upper.value, loop->arg);
				return err;
			}
		}
		cut = wsx_cut(loop, from, to, at->chunk);
		err = wsx_run_chunk(at, from, cut);
	}
	return err;
}

static int wsx_part_job(struct wsx_job *job)
{
	struct wsx_part *part = container_of(job, struct wsx_part, job);
	struct wsx_cursor at = {
		.loop = part->loop,
		.job = job,
		.value = part->value,
		.chunk = part->chunk,
		.began_ns = wsx_host_clock(),
	};

	at.now_ns = at.began_ns;
	if (at.loop->reducer)
		memcpy(part->value, at.loop->identity, at.loop->reducer->size);
	return wsx_run_range(&at, part->from, part->to);
}

static int wsx_run_loop(struct wsx_executor *ex, const struct wsx_range *range,
			struct wsx_loop *loop, void *value)
{
	struct wsx_part all __uninitialized;
	int err;

	might_sleep();
	if (range->start >= range->end)
		return 0;
	loop->grain = max_t(u64, range->grain, 1);
	loop->align = range->align;
	loop->end = range->end;
	/* However cheap the indices have been, the next ones may not be. */
	loop->longest_chunk = div64_u64(range->end - range->start, 8 * wsx_nr_working(ex));

	all.loop = loop;
	all.from = range->start;
	all.to = range->end;
	all.chunk = loop->grain;
	err = wsx_call(ex, &all.job, wsx_part_job);
	if (!err && value)
		memcpy(value, all.value, loop->reducer->size);
	return err;
}

/**
 * wsx_parallel_for - cover a range with calls, on this CPU and on idle ones
 * @ex: whose workers may help
 * @range: the indices
 * @body: gets those from its first argument to before its second; may sleep
 * @arg: for @body
 *
 * Context: Process context; sleeps.
 * Return: 0 once every index has been in exactly one call. If a call returns
 * anything else, no more start, and the first such value is returned when the
 * running ones have ended. -EOVERFLOW as for wsx_call().
 */
int wsx_parallel_for(struct wsx_executor *ex, const struct wsx_range *range,
		     int (*body)(u64 from, u64 to, void *arg), void *arg)
{
	struct wsx_loop loop = { .body = body, .arg = arg };

	return wsx_run_loop(ex, range, &loop, NULL);
}
EXPORT_SYMBOL_GPL(wsx_parallel_for);

/**
 * wsx_parallel_reduce - fold a range into one value, on this CPU and on idle ones
 * @ex: whose workers may help
 * @range: the indices
 * @reducer: how
 * @value: the identity, such as 0 for a sum; on success, the result
 * @arg: for the reducer's functions
 *
 * Context: Process context; sleeps.
 * Return: As wsx_parallel_for(), or -E2BIG if the value is too large.
 */
int wsx_parallel_reduce(struct wsx_executor *ex, const struct wsx_range *range,
			const struct wsx_reducer *reducer, void *value, void *arg)
{
	struct wsx_loop loop = { .reducer = reducer, .arg = arg, .identity = value };

	if (reducer->size > WSX_REDUCE_MAX_SIZE)
		return -E2BIG;
	return wsx_run_loop(ex, range, &loop, value);
}
EXPORT_SYMBOL_GPL(wsx_parallel_reduce);
