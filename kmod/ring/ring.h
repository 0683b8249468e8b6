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
#include <linux/poll.h>
#include <linux/workqueue.h>

#include "host/owned.h"
#include "ring/request.h"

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
	unsigned int misses;
	unsigned int rest;
};

/* The process that set a ring up. */
struct wsx_owner {
	struct pid *tgid;
	struct mm_struct *mm;
	const struct cred *cred;
};

/* Pieces run one at a time, each spawned by the one before. */
struct wsx_stream {
	struct wsx_request *last;	/* L: the newest unfinished piece */
	bool open;			/* S: that piece had WSX_SQE_MORE */
	bool failed;			/* the running piece's */
	void *state;			/* the running piece's */
};

/* A registered buffer. */
struct wsx_pinned {
	u64 addr;
	u64 len;
	unsigned int nr_pages;
	struct page **pages;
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
	struct wsx_tally posted;	/* its count is the completion ring's tail */
};

struct wsx_ring {
	struct kref refs;		/* the file's, and the teardown's */
	bool ready;			/* S to set, with release order */
	struct wsx_owner owner;		/* C */
	struct wsx_executor *ex;	/* C: gone once the ring has closed */
	bool closing;			/* B; workers read it alone */

	/* Taken by the owner and by dying workers. */
	struct mutex submit_lock ____cacheline_aligned_in_smp;
	struct wsx_owned owned;		/* S: unused on the system's kthreads */
	struct wsx_pace pace;		/* S */
	struct wsx_pinned *pinned;	/* S; constant while anything is in flight */
	unsigned int nr_pinned;		/* likewise */
	unsigned long charged_pages;	/* S: against RLIMIT_MEMLOCK */

	spinlock_t lock ____cacheline_aligned_in_smp;	/* orders completions */
	unsigned int in_flight;		/* L */
	wait_queue_head_t poll_wait;
	unsigned int nr_batches;	/* L */
	struct wsx_batch *spare_batch;	/* L: the last small one, for the next call */
	u32 last_ticket;		/* L */
	struct list_head interrupted;	/* L: batches whose caller took a signal */
	atomic64_t bytes_read;

	struct wsx_mapped mapped ____cacheline_aligned_in_smp;
	struct work_struct teardown;
	struct completion closed;
	struct wsx_stream streams[WSX_MAX_STREAMS];
};

/* Requests on their way to the workers. */
struct wsx_submission {
	struct wsx_ring *ring;
	struct wsx_task *first;
	struct wsx_task *last;
	unsigned int count;
	bool will_wait;
	bool woke;
	bool may_block;
	struct wsx_p *held;	/* this CPU's P, if the caller means to spin */
};

static inline bool wsx_ring_is_system(const struct wsx_ring *ring)
{
	return ring->ex == wsx_system;
}

static inline bool wsx_ring_ready(struct wsx_ring *ring)
{
	/* Pairs with wsx_ring_setup(). */
	return smp_load_acquire(&ring->ready);
}

/* device.c */
int wsx_device_init(void);
void wsx_device_exit(void);

/* ring.c */
struct wsx_ring *wsx_ring_alloc(void);
int wsx_ring_setup(struct wsx_ring *ring, struct wsx_params *params);
int wsx_ring_lock(struct wsx_ring *ring);
int wsx_ring_stats(struct wsx_ring *ring, struct wsx_stats *stats);
void wsx_ring_emptied(struct wsx_ring *ring);
int wsx_ring_shutdown(struct wsx_ring *ring);
void wsx_ring_abandon(struct wsx_ring *ring);
void wsx_ring_release(struct wsx_ring *ring);

/* owner.c */
void wsx_owner_get(struct wsx_owner *owner);
void wsx_owner_put(struct wsx_owner *owner);
bool wsx_owner_is_gone(const struct wsx_owner *owner);
bool wsx_owner_is_process(const struct wsx_owner *owner);
bool wsx_owner_is_caller(const struct wsx_owner *owner);

/* request.c */
int wsx_submit_begin(struct wsx_submission *sub, struct wsx_ring *ring, unsigned int count,
		     bool will_wait);
void wsx_submit(struct wsx_submission *sub, struct wsx_request *req, struct wsx_batch *batch);
void wsx_submit_end(struct wsx_submission *sub, struct wsx_tally *tally, u32 target);

/* pace.c */
bool wsx_pace_is_brisk(struct wsx_pace *pace);
void wsx_pace_spin(struct wsx_pace *pace, struct wsx_tally *tally, u32 target, bool woke);

/* stream.c */
bool wsx_join_stream(struct wsx_request *req);
bool wsx_enter_stream(struct wsx_request *req);
struct wsx_request *wsx_leave_stream(struct wsx_request *req);

/* Of a stream's pieces, only the last has output. */
static inline bool wsx_has_output(const struct wsx_op *op, const struct wsx_sqe *sqe)
{
	return op->out_len && !(sqe->flags & WSX_SQE_MORE);
}

/* operand.c */
int wsx_operands_get(struct wsx_request *req);
void wsx_operands_put(struct wsx_request *req);

/* file.c */
struct file *wsx_file_get(int fd);
ssize_t wsx_file_read(struct wsx_request *req, loff_t pos, size_t len, wsx_consume_fn *consume);
bool wsx_file_ends_at(struct file *file, loff_t pos);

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

static inline void wsx_tally_add(struct wsx_tally *tally)
{
	/* Pairs with wsx_tally_reached(). */
	smp_store_release(&tally->count, tally->count + 1);
	if (tally->waited && tally->count == tally->wake_at) {
		tally->waited = false;
		wake_up_all(&tally->wait);
	}
}

/* batch.c */
int wsx_batch_run(struct wsx_ring *ring, struct wsx_run *run);
void wsx_batch_post(struct wsx_request *req);
void wsx_batches_free(struct wsx_ring *ring);

/* mapped.c */
int wsx_mapped_alloc(struct wsx_mapped *mapped, struct wsx_params *params);
void wsx_mapped_free(struct wsx_mapped *mapped);
int wsx_mapped_mmap(struct wsx_mapped *mapped, struct vm_area_struct *vma);
int wsx_mapped_enter(struct wsx_ring *ring, const struct wsx_enter *enter);
void wsx_mapped_post(struct wsx_request *req);
__poll_t wsx_mapped_poll(struct wsx_ring *ring);

#endif /* _WSX_RING_RING_H */
