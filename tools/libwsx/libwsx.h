/* SPDX-License-Identifier: MIT */
/*
 * libwsx: /dev/wsx for C programs. Documentation/programs.rst is the guide.
 *
 * Calls return a negative errno on failure. A struct wsx_ring takes one
 * submitting and one reaping thread at a time; wsx_run() takes any number.
 */
#ifndef LIBWSX_H
#define LIBWSX_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <wsx.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Programs may read fd, to poll it, and params. The rest is the library's. */
struct wsx_ring {
	int fd;
	struct wsx_params params;
	struct wsx_indices *indices;
	struct wsx_sqe *sqes;
	struct wsx_cqe *cqes;
	uint32_t sq_tail;
	uint64_t reserved[4];
};

/* @entries sizes the submission ring; 0 maps none, for wsx_run() alone. */
int wsx_queue_init(unsigned int entries, struct wsx_ring *ring, unsigned int flags);
int wsx_queue_init_params(struct wsx_ring *ring, const struct wsx_params *params);
/* Cancels what is in flight and waits for it, so that its buffers can be freed. */
void wsx_queue_exit(struct wsx_ring *ring);

/* Runs @count entries and returns once @cqes holds their results, in the same order. */
int wsx_run(struct wsx_ring *ring, const struct wsx_sqe *sqes, struct wsx_cqe *cqes,
	    unsigned int count);

/*
 * These return how many entries were accepted. If any were, a signal or the
 * timeout ends the wait without an error, as in liburing.
 */
int wsx_submit(struct wsx_ring *ring);
int wsx_submit_and_wait(struct wsx_ring *ring, unsigned int wait_nr);
int wsx_submit_and_wait_timeout(struct wsx_ring *ring, unsigned int wait_nr,
				const struct timespec *timeout);

/* Point @cqe at the oldest result. They give -EINTR for a signal, -ETIME for the timeout. */
int wsx_wait_cqe(struct wsx_ring *ring, struct wsx_cqe **cqe);
int wsx_wait_cqe_timeout(struct wsx_ring *ring, struct wsx_cqe **cqe,
			 const struct timespec *timeout);
/* Likewise, but -EAGAIN in place of waiting. */
int wsx_peek_cqe(struct wsx_ring *ring, struct wsx_cqe **cqe);

int wsx_register_buffers(struct wsx_ring *ring, const struct iovec *iovecs, unsigned int count);
int wsx_unregister_buffers(struct wsx_ring *ring);

/*
 * Fills up to @count @counters, one for each P, and returns how many Ps there
 * are. @bytes, unless NULL, gets the amount of input that tasks have read.
 */
int wsx_get_stats(struct wsx_ring *ring, struct wsx_counters *counters, unsigned int count,
		  uint64_t *bytes);

/* The next free entry, or NULL if the submission ring is full. */
struct wsx_sqe *wsx_get_sqe(struct wsx_ring *ring);

static inline unsigned int wsx_cq_ready(const struct wsx_ring *ring)
{
	return __atomic_load_n(&ring->indices->cq_tail, __ATOMIC_ACQUIRE) - ring->indices->cq_head;
}

/* Gives the @count oldest results' slots back. */
static inline void wsx_cq_advance(struct wsx_ring *ring, unsigned int count)
{
	__atomic_store_n(&ring->indices->cq_head, ring->indices->cq_head + count, __ATOMIC_RELEASE);
}

/* The result that is @index places after the oldest; @index is below wsx_cq_ready(). */
static inline struct wsx_cqe *wsx_cq_at(const struct wsx_ring *ring, unsigned int index)
{
	return &ring->cqes[(ring->indices->cq_head + index) & (ring->params.cq_entries - 1)];
}

static inline void wsx_cqe_seen(struct wsx_ring *ring, const struct wsx_cqe *cqe)
{
	if (cqe)
		wsx_cq_advance(ring, 1);
}

/* Every wsx_prep_*() call overwrites the whole entry, so the wsx_sqe_set_*() calls follow it. */
static inline void wsx_prep_nop(struct wsx_sqe *sqe)
{
	memset(sqe, 0, sizeof(*sqe));
	sqe->opcode = WSX_OP_NOP;
}

static inline void wsx_prep_spin(struct wsx_sqe *sqe, uint64_t ns)
{
	wsx_prep_nop(sqe);
	sqe->opcode = WSX_OP_SPIN;
	sqe->arg = ns;
}

static inline void wsx_set_operand(struct wsx_operand *operand, enum wsx_operand_kind kind,
				   int index, uint64_t start, uint64_t len)
{
	operand->kind = kind;
	operand->index = index;
	operand->start = start;
	operand->len = len;
}

/* @digest has room for WSX_SHA256_SIZE bytes. It is NULL for all but a stream's last piece. */
static inline void wsx_prep_sha256(struct wsx_sqe *sqe, const void *data, size_t len, void *digest)
{
	wsx_prep_nop(sqe);
	sqe->opcode = WSX_OP_SHA256;
	wsx_set_operand(&sqe->in, WSX_OPERAND_MEMORY, 0, (uintptr_t)data, len);
	if (digest)
		wsx_set_operand(&sqe->out, WSX_OPERAND_MEMORY, 0, (uintptr_t)digest,
				WSX_SHA256_SIZE);
}

/* @len may be WSX_TO_EOF. @fd may be closed once the entry has been accepted. */
static inline void wsx_prep_sha256_file(struct wsx_sqe *sqe, int fd, uint64_t offset, uint64_t len,
					void *digest)
{
	wsx_prep_sha256(sqe, NULL, 0, digest);
	wsx_set_operand(&sqe->in, WSX_OPERAND_FILE, fd, offset, len);
}

/* Says that the entry's input lies in the registered buffer @index. */
static inline void wsx_sqe_set_input_buffer(struct wsx_sqe *sqe, int index)
{
	sqe->in.kind = WSX_OPERAND_BUFFER;
	sqe->in.index = index;
}

static inline void wsx_sqe_set_output_buffer(struct wsx_sqe *sqe, int index)
{
	sqe->out.kind = WSX_OPERAND_BUFFER;
	sqe->out.index = index;
}

/* Makes the entry a piece of @stream, from 1: the last piece if it has an output. */
static inline void wsx_sqe_set_stream(struct wsx_sqe *sqe, unsigned int stream)
{
	sqe->stream = stream;
	if (sqe->out.kind == WSX_OPERAND_NONE)
		sqe->flags |= WSX_SQE_MORE;
}

static inline void wsx_sqe_set_data(struct wsx_sqe *sqe, void *data)
{
	sqe->user_data = (uintptr_t)data;
}

static inline void *wsx_cqe_get_data(const struct wsx_cqe *cqe)
{
	return (void *)(uintptr_t)cqe->user_data;
}

#ifdef __cplusplus
}
#endif

#endif /* LIBWSX_H */
