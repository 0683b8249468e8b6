/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring is one open /dev/wsx.
 *
 * What protects a field:
 *
 *   C  constant once the ring is set up
 *   S  submit_lock
 *   L  lock, which nests inside submit_lock
 *   B  both to write, either to read
 */
#ifndef _WSX_RING_RING_H
#define _WSX_RING_RING_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "host/owned.h"
#include "ring/request.h"

#define WSX_KEPT_STATES		8
/* A caller that will spin hands its entries over this many at a time. */
#define WSX_SPAWN_EVERY_BRISK	24

/* A count of completions that threads can wait on. All L; @count is also read alone. */
struct wsx_tally {
	u32 count;
	u32 wake_at;
	bool waited;
	wait_queue_head_t wait;
};

/* How a ring's callers have fared with spinning; see pace.c. */
struct wsx_pace {
	u64 last_ns;
	unsigned int misses;	/* in a row */
	unsigned int rests;	/* likewise */
	unsigned int rest;	/* calls left in this one */
};

/* The process that set a ring up. */
struct wsx_owner {
	struct pid *tgid;
	struct mm_struct *mm;
	const struct cred *cred;
};

/* Pieces run one at a time, and share a state. */
struct wsx_stream {
	struct wsx_request *last;	/* L: the newest unfinished piece */
	const struct wsx_op *op;	/* the running piece's, as are the rest */
	bool failed;
	void *state;
};

/* A registered buffer. */
struct wsx_pinned {
	u64 addr;
	u64 len;
	unsigned int nr_pages;
	struct page **pages;
	struct bio_vec *bvecs;		/* the same, as an iov_iter takes them */
};

/* The workers of one or more rings of a process; see crew.c. */
struct wsx_crew {
	struct kref refs;		/* one for each ring that is not freed */
	spinlock_t lock;		/* nests inside the rings' locks */
	struct list_head rings;		/* those that it has yet to close if it dies */
	unsigned int nr_busy;		/* rings that may yet have a task */
	bool dead;
	struct wsx_ring *last;		/* whose teardown waits for the workers */
	atomic_t running;		/* executors that have yet to stop */
	unsigned int nr_executors;
	struct wsx_owned owned[2];	/* the second is for I/O */
};

/* The task that polls the submission ring; see polled.c. */
struct wsx_polled {
	struct wsx_task task;
	struct task_struct *caller;	/* L: who started it, or NULL while it is stopped */
	u64 idle_since;			/* the task's */
};

/* The submission and completion rings. */
struct wsx_mapped {
	struct wsx_indices *indices;	/* C: shared, so distrusted */
	struct wsx_sqe *sqes;		/* C: likewise */
	struct wsx_cqe *cqes;		/* C: likewise */
	struct page **pages;		/* C */
	unsigned int nr_pages;		/* C */
	u32 sq_entries;			/* C */
	u32 cq_entries;			/* C */
	struct wsx_request *requests;	/* C: one for each completion slot */

	/* S: also the number of entries ever accepted */
	u32 sq_head ____cacheline_aligned_in_smp;
	struct wsx_task *spare;		/* S: free requests */

	/* L: more of them */
	struct wsx_task *returned ____cacheline_aligned_in_smp;
	struct eventfd_ctx *eventfd;	/* B */

	/* Its count is the completion ring's tail, and a caller may be spinning on it. */
	struct wsx_tally posted ____cacheline_aligned_in_smp;
};

struct wsx_ring {
	struct kref refs;		/* the file's, and the teardown's */
	bool ready;			/* S to set, with release order */
	bool polled;			/* C */
	bool closing;			/* B; workers read it alone */
	u64 cancelled_below;		/* L, and read alone: a request's number */
	struct wsx_owner owner;		/* C */
	struct wsx_user *user;		/* C: whose quota it uses, or NULL */
	struct wsx_crew *crew;		/* C: NULL on the system's kthreads */
	struct wsx_executor *ex[2];	/* C: by &wsx_request.io; gone once the ring has closed */
	struct list_head crew_node;	/* the crew's lock */

	/* Taken by the owner, the polling task and dying workers. */
	struct mutex submit_lock ____cacheline_aligned_in_smp;
	u64 submitted;			/* S */
	unsigned int admitted;		/* S: requests and polling tasks; constant once closing */
	struct wsx_pace pace;		/* S */
	struct wsx_pinned *pinned;	/* S; constant while anything is in flight */
	unsigned int nr_pinned;		/* likewise */
	struct wsx_resource *files;	/* likewise */
	unsigned int nr_files;		/* likewise */
	unsigned long charged_pages;	/* S: against RLIMIT_MEMLOCK */
	struct xarray ids;		/* S: blocks of them, whose contents are L */
	struct wsx_id *last_block;	/* S: the last one used, or NULL */
	u32 last_block_index;		/* S */
	bool sought_codecs;		/* S */
	DECLARE_BITMAP(denied, WSX_NR_OPCODES);		/* S */
	const struct wsx_op *ops[WSX_NR_OPCODES];	/* S: each holds its module */

	spinlock_t lock ____cacheline_aligned_in_smp;	/* orders completions */
	unsigned int landed;		/* L: those of @admitted that have ended */
	unsigned int nr_edges;		/* L */
	wait_queue_head_t poll_wait;
	unsigned int nr_batches;	/* L */
	struct wsx_batch *spare_batch;	/* L: the last small one, for the next call */
	u32 last_ticket;		/* L */
	struct list_head interrupted;	/* L: batches whose caller took a signal */
	struct list_head waits;		/* L */
	unsigned int nr_waits;		/* L */
	atomic64_t bytes_read;

	struct wsx_mapped mapped ____cacheline_aligned_in_smp;
	struct wsx_polled poller;
	struct work_struct teardown;
	struct completion closed;
	void *kept_states[WSX_KEPT_STATES];	/* swapped in and out; see state.c */
	struct wsx_stream streams[WSX_MAX_STREAMS];
	struct wsx_request *strands[WSX_MAX_STRANDS];	/* L: the newest unfinished on each */
};

/* Requests in order, linked by their @next. */
struct wsx_list {
	struct wsx_request *first;
	struct wsx_request **end;
};

/* What a change to the graph leaves to be done once the ring's lock is dropped. */
struct wsx_fallout {
	struct wsx_list ready;
	struct wsx_memory *unused;
};

/* Tasks for wsx_spawn_list(). */
struct wsx_tasks {
	struct wsx_task *first;
	struct wsx_task *last;
	unsigned int count;
};

/* Requests on their way to the workers. */
struct wsx_submission {
	struct wsx_ring *ring;
	struct wsx_list held_back;
	unsigned int weight;	/* of those and their dependencies */
	unsigned int task_weight;	/* of one that is not small */
	unsigned int edges;	/* of all so far */
	unsigned int wanted;	/* workers */
	bool linked;		/* some of those are */
	bool will_wait;
	bool woke;
	bool may_block[2];	/* by &wsx_request.io */
	struct wsx_p *held;	/* this CPU's P, if the caller means to spin */
	struct wsx_task **own;	/* if set, gets a bundle that the caller will run itself */
};

static __always_inline void wsx_list_init(struct wsx_list *list)
{
	list->first = NULL;
	list->end = &list->first;
}

static __always_inline void wsx_list_add(struct wsx_list *list, struct wsx_request *req)
{
	req->next = NULL;
	*list->end = req;
	list->end = &req->next;
}

static __always_inline void wsx_fallout_init(struct wsx_fallout *fallout)
{
	wsx_list_init(&fallout->ready);
	fallout->unused = NULL;
}

/* Takes the first task if it is a bundle of small requests. */
static __always_inline struct wsx_task *wsx_take_small(struct wsx_tasks *tasks)
{
	struct wsx_task *task;

	if (!tasks->count || !container_of(tasks->first, struct wsx_request, task)->small)
		return NULL;
	task = tasks->first;
	tasks->first = task->next;
	tasks->count--;
	return task;
}

static inline bool wsx_ring_is_system(const struct wsx_ring *ring)
{
	return !ring->crew;
}

static inline bool wsx_ring_ready(struct wsx_ring *ring)
{
	/* Pairs with wsx_ring_setup(). */
	return smp_load_acquire(&ring->ready);
}

static __always_inline bool wsx_is_cancelled(const struct wsx_request *req)
{
	return READ_ONCE(req->cancelled) || req->number < READ_ONCE(req->ring->cancelled_below);
}

/* device.c */
int wsx_device_init(void);
void wsx_device_exit(void);

/* ring.c */
struct wsx_ring *wsx_ring_alloc(void);
int wsx_ring_setup(struct wsx_ring *ring, struct wsx_params *params, struct wsx_ring *other);
int wsx_ring_lock(struct wsx_ring *ring);
int wsx_ring_check_idle(struct wsx_ring *ring);
int wsx_ring_shutdown(struct wsx_ring *ring);
void wsx_ring_abandon(struct wsx_ring *ring);
void wsx_ring_release(struct wsx_ring *ring);

/* stats.c */
int wsx_ring_stats(struct wsx_ring *ring, struct wsx_stats *stats, bool gauges);

/* crew.c */
int wsx_crew_create(struct wsx_ring *ring, u32 flags);
int wsx_crew_join(struct wsx_ring *ring, struct wsx_crew *crew);
int wsx_crew_limit(struct wsx_crew *crew, const struct wsx_setting *setting);
void wsx_crew_leave(struct wsx_ring *ring);
void wsx_crew_dismiss(struct wsx_ring *ring);
void wsx_crew_put(struct wsx_crew *crew);

/* Ends @count of what is in flight. */
static __always_inline void wsx_ring_landed(struct wsx_ring *ring, unsigned int count)
{
	lockdep_assert_held(&ring->lock);
	WRITE_ONCE(ring->landed, ring->landed + count);
	if (unlikely(ring->closing) && ring->landed == ring->admitted)
		wsx_crew_leave(ring);
}

/* owner.c */
void wsx_owner_get(struct wsx_owner *owner);
void wsx_owner_put(struct wsx_owner *owner);
bool wsx_owner_is_gone(const struct wsx_owner *owner);
bool wsx_owner_is_process(const struct wsx_owner *owner);
bool wsx_owner_is_caller(const struct wsx_owner *owner);

/* memory.c */
struct wsx_user *wsx_user_get(void);
void wsx_user_put(struct wsx_user *user);
bool wsx_user_is_short(struct wsx_user *user);
void *wsx_alloc(struct wsx_user *user, size_t size);
size_t wsx_memory_len(void *bytes);
void *wsx_hold_memory(void *bytes);
void wsx_free(void *bytes);
void wsx_free_later(void *bytes, struct wsx_fallout *fallout);
void wsx_free_unused(struct wsx_memory *unused);

/* For memory that ends with its request. The charge for the request stands for a little more. */
static inline void *wsx_alloc_for(struct wsx_request *req, size_t size)
{
	return wsx_alloc(size > sizeof(*req) / 2 ? req->ring->user : NULL, size);
}

/* state.c */
void wsx_put_state(struct wsx_request *req);
void wsx_states_free(struct wsx_ring *ring);

/* opcodes.c */
const struct wsx_op *wsx_opcodes_find(struct wsx_ring *ring, unsigned int opcode);
int wsx_opcodes_probe(struct wsx_ring *ring, struct wsx_opcodes *opcodes);
int wsx_opcodes_restrict(struct wsx_ring *ring, const struct wsx_opcodes *opcodes);
void wsx_opcodes_free(struct wsx_ring *ring);

/* submit.c */
int wsx_submit_begin(struct wsx_submission *sub, struct wsx_ring *ring, unsigned int count,
		     bool will_wait);
void wsx_submit(struct wsx_submission *sub, struct wsx_request *first, struct wsx_batch *batch);
void wsx_submit_end(struct wsx_submission *sub, struct wsx_tally *tally, u32 target);

/* request.c */
void wsx_make_tasks(struct wsx_request *ready, struct wsx_tasks tasks[2], struct wsx_list *refused);
struct wsx_task *wsx_settle(struct wsx_fallout *fallout, bool keep);
struct wsx_task *wsx_run_round(struct wsx_task *bundle, bool keep);
void wsx_run_bundle(struct wsx_task *task);
void wsx_respawn(struct wsx_request *req);
void wsx_finish(struct wsx_request *req, s64 res);

/* One call of the operation. */
static __always_inline s64 wsx_step(struct wsx_request *req)
{
	s64 res = req->op->run(&req->entry);

	/* The worker is being stopped, frozen or killed: none is this entry's error. */
	if (unlikely(res == -ERESTARTSYS || res == -EINTR) && signal_pending(current))
		return WSX_AGAIN;
	return res;
}

/* graph.c */
int wsx_graph_prepare(struct wsx_request *req, int err);
void wsx_graph_join(struct wsx_request *first, struct wsx_fallout *fallout);
void wsx_graph_leave(struct wsx_request *first, struct wsx_fallout *fallout);
void wsx_graph_free(struct wsx_ring *ring);

/* wait.c */
void wsx_wait_cancel(struct wsx_request *req);
void wsx_cancel_below(struct wsx_ring *ring, u64 number);
void wsx_wait_free(struct wsx_request *req);

/* split.c */
s64 wsx_split(struct wsx_request *whole);

/* polled.c */
int wsx_polled_enter(struct wsx_ring *ring, bool will_wait, u32 target);

/* pace.c */
bool wsx_pace_is_brisk(struct wsx_pace *pace);
void wsx_pace_spin(struct wsx_pace *pace, struct wsx_tally *tally, u32 target, bool woke);

/* stream.c */
int wsx_enter_stream(struct wsx_request *req, struct wsx_stream *stream);
void wsx_leave_stream(struct wsx_request *req, struct wsx_stream *stream);

/* NULL if it names none, or one that does not exist. */
static __always_inline struct wsx_stream *wsx_stream_of(struct wsx_request *req)
{
	u32 index = req->entry.sqe.stream - 1;

	if (likely(index >= WSX_MAX_STREAMS))
		return NULL;
	return &req->ring->streams[array_index_nospec(index, WSX_MAX_STREAMS)];
}

/* operand.c */
int wsx_operands_get(struct wsx_request *req);
int wsx_operands_begin(struct wsx_request *req);
void wsx_operands_put(struct wsx_request *req);

/* file.c */
int wsx_file_get(int fd, struct wsx_resource *resource);

/* reader.c */
ssize_t wsx_file_read(struct wsx_request *req, loff_t pos, size_t len, wsx_consume_fn *consume);

/* files.c */
int wsx_files_register(struct wsx_ring *ring, const struct wsx_files *files);
int wsx_files_unregister(struct wsx_ring *ring);
void wsx_files_free(struct wsx_ring *ring);

/* buffer.c */
int wsx_buffers_register(struct wsx_ring *ring, const struct wsx_register *reg);
int wsx_buffers_unregister(struct wsx_ring *ring);
void wsx_buffers_free(struct wsx_ring *ring);

/* tally.c */
void wsx_tally_init(struct wsx_tally *tally);
int wsx_tally_wait(struct wsx_ring *ring, struct wsx_tally *tally, u32 target, ktime_t deadline);

static inline bool wsx_tally_reached(struct wsx_tally *tally, u32 target)
{
	/* Pairs with wsx_tally_add(). */
	return (s32)(smp_load_acquire(&tally->count) - target) >= 0;
}

static inline void wsx_tally_add(struct wsx_tally *tally, u32 count)
{
	/* Pairs with wsx_tally_reached(). */
	smp_store_release(&tally->count, tally->count + count);
	if (tally->waited && (s32)(tally->count - tally->wake_at) >= 0) {
		tally->waited = false;
		wake_up_all(&tally->wait);
	}
}

/* batch.c */
int wsx_batch_run(struct wsx_ring *ring, struct wsx_run *run);
void wsx_batch_post(struct wsx_batch *batch, u32 count);
void wsx_batches_free(struct wsx_ring *ring);

/* mapped.c */
int wsx_mapped_alloc(struct wsx_ring *ring, struct wsx_params *params);
void wsx_mapped_free(struct wsx_mapped *mapped);
int wsx_mapped_mmap(struct wsx_mapped *mapped, struct vm_area_struct *vma);
int wsx_mapped_submit(struct wsx_ring *ring, bool will_wait, u32 target, struct wsx_task **own);
int wsx_mapped_enter(struct wsx_ring *ring, const struct wsx_enter *enter);
void wsx_mapped_publish(struct wsx_ring *ring, u32 count);
int wsx_mapped_set_eventfd(struct wsx_ring *ring, int fd);
__poll_t wsx_mapped_poll(struct wsx_ring *ring);

/* Writes @req's result @offset slots past the completion ring's tail, and frees @req. */
static __always_inline void wsx_mapped_post(struct wsx_mapped *mapped, struct wsx_request *req,
					    u32 offset)
{
	struct wsx_cqe *cqe = &mapped->cqes[(mapped->posted.count + offset) &
					    (mapped->cq_entries - 1)];

	WRITE_ONCE(cqe->user_data, req->user_data);
	WRITE_ONCE(cqe->res, req->res);
	req->task.next = mapped->returned;
	mapped->returned = &req->task;
}

#endif /* _WSX_RING_RING_H */
