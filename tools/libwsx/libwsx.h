/* SPDX-License-Identifier: MIT */
/*
 * libwsx: /dev/wsx for C programs. Documentation/programs.rst is the guide.
 *
 * Calls return a negative errno on failure. A struct wsx_ring takes one
 * submitting and one reaping thread at a time; wsx_run() takes any number.
 */
#ifndef LIBWSX_H
#define LIBWSX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>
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
	uint32_t quota_read_at;
	int32_t quota;
	uint64_t reserved[3];
};

/* @entries sizes the submission ring; 0 maps none, for wsx_run() alone. */
int wsx_queue_init(unsigned int entries, struct wsx_ring *ring, unsigned int flags);
int wsx_queue_init_params(struct wsx_ring *ring, const struct wsx_params *params);
/* A ring that shares the workers of @other, as for another thread. */
int wsx_queue_init_attached(unsigned int entries, struct wsx_ring *ring, unsigned int flags,
			    const struct wsx_ring *other);
/* Cancels what is in flight and waits for it, so that its buffers can be freed. */
void wsx_queue_exit(struct wsx_ring *ring);

/* Runs @count entries and returns once @cqes holds their results, in the same order. */
int wsx_run(struct wsx_ring *ring, const struct wsx_sqe *sqes, struct wsx_cqe *cqes,
	    unsigned int count);

/*
 * These return how many entries were accepted. If any were, a signal or the
 * timeout ends the wait without an error, as in liburing. On a polled ring
 * they return how many entries they showed to the kernel.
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
int wsx_register_files(struct wsx_ring *ring, const int *fds, unsigned int count);
int wsx_unregister_files(struct wsx_ring *ring);
/* Has the eventfd @fd, or none for -1, signalled when the completion ring gets results. */
int wsx_set_eventfd(struct wsx_ring *ring, int fd);

/* The CPUs that cpu.max grants the process @pid, or 0 for this one, rounded up; 0 for no quota. */
int wsx_cpu_quota(pid_t pid);
/* Replaces the default, which follows wsx_cpu_quota(). 0 is one worker for each CPU. */
int wsx_set_max_workers(struct wsx_ring *ring, unsigned int count);

/* Which operations the ring can use. */
int wsx_probe(struct wsx_ring *ring, struct wsx_opcodes *opcodes);
/* Denies the ring all others, for good. */
int wsx_restrict(struct wsx_ring *ring, const struct wsx_opcodes *opcodes);

static inline bool wsx_opcodes_has(const struct wsx_opcodes *opcodes, unsigned int opcode)
{
	return opcode < WSX_NR_OPCODES && opcodes->bits[opcode / 64] >> opcode % 64 & 1;
}

static inline void wsx_opcodes_add(struct wsx_opcodes *opcodes, uint8_t opcode)
{
	opcodes->bits[opcode / 64] |= 1ULL << opcode % 64;
}

/*
 * Fills up to @count @counters, one for each P, and returns how many Ps there
 * are. @bytes, unless NULL, gets the amount of input that tasks have read.
 */
int wsx_get_stats(struct wsx_ring *ring, struct wsx_counters *counters, unsigned int count,
		  uint64_t *bytes);

/* Likewise for each executor: one, or two with WSX_SETUP_SPLIT_IO. */
int wsx_get_gauges(struct wsx_ring *ring, struct wsx_gauges *gauges, unsigned int count);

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
static inline void wsx_prep_op(struct wsx_sqe *sqe, unsigned int opcode, uint64_t arg)
{
	memset(sqe, 0, sizeof(*sqe));
	sqe->opcode = opcode;
	sqe->arg = arg;
}

static inline void wsx_prep_nop(struct wsx_sqe *sqe)
{
	wsx_prep_op(sqe, WSX_OP_NOP, 0);
}

static inline void wsx_prep_spin(struct wsx_sqe *sqe, uint64_t ns)
{
	wsx_prep_op(sqe, WSX_OP_SPIN, ns);
}

static inline void wsx_prep_timeout(struct wsx_sqe *sqe, uint64_t ns)
{
	wsx_prep_op(sqe, WSX_OP_TIMEOUT, ns);
}

/* @id may be WSX_CANCEL_ALL, for every entry that was submitted earlier. */
static inline void wsx_prep_cancel(struct wsx_sqe *sqe, uint64_t id)
{
	wsx_prep_op(sqe, WSX_OP_CANCEL, id);
}

static inline void wsx_set_operand(struct wsx_operand *operand, enum wsx_operand_kind kind,
				   int index, uint64_t start, uint64_t len)
{
	operand->kind = kind;
	operand->index = index;
	operand->start = start;
	operand->len = len;
}

static inline void wsx_set_memory(struct wsx_operand *operand, const void *data, size_t len)
{
	wsx_set_operand(operand, WSX_OPERAND_MEMORY, 0, (uintptr_t)data, len);
}

/* @len may be WSX_TO_EOF. @fd may be closed once the entry has been accepted. */
static inline void wsx_set_file(struct wsx_operand *operand, int fd, uint64_t offset, uint64_t len)
{
	wsx_set_operand(operand, WSX_OPERAND_FILE, fd, offset, len);
}

/* Here and in wsx_prep_write(), @offset is 0 for a pipe or a socket. */
static inline void wsx_prep_read(struct wsx_sqe *sqe, int fd, void *data, size_t len,
				 uint64_t offset)
{
	wsx_prep_op(sqe, WSX_OP_READ, 0);
	wsx_set_file(&sqe->in, fd, offset, WSX_TO_EOF);
	wsx_set_memory(&sqe->out, data, len);
}

static inline void wsx_prep_write(struct wsx_sqe *sqe, int fd, const void *data, size_t len,
				  uint64_t offset)
{
	wsx_prep_op(sqe, WSX_OP_WRITE, 0);
	wsx_set_memory(&sqe->in, data, len);
	wsx_set_file(&sqe->out, fd, offset, WSX_TO_EOF);
}

static inline void wsx_prep_recv(struct wsx_sqe *sqe, int fd, void *data, size_t len)
{
	wsx_prep_read(sqe, fd, data, len, 0);
	sqe->opcode = WSX_OP_RECV;
}

static inline void wsx_prep_send(struct wsx_sqe *sqe, int fd, const void *data, size_t len)
{
	wsx_prep_write(sqe, fd, data, len, 0);
	sqe->opcode = WSX_OP_SEND;
}

static inline void wsx_prep_copy(struct wsx_sqe *sqe, int from, uint64_t from_offset, int to,
				 uint64_t to_offset, uint64_t len)
{
	wsx_prep_op(sqe, WSX_OP_COPY, 0);
	wsx_set_file(&sqe->in, from, from_offset, len);
	wsx_set_file(&sqe->out, to, to_offset, WSX_TO_EOF);
}

/* @flags is 0 or WSX_FSYNC_DATA. */
static inline void wsx_prep_fsync(struct wsx_sqe *sqe, int fd, unsigned int flags)
{
	wsx_prep_op(sqe, WSX_OP_FSYNC, flags);
	wsx_set_file(&sqe->in, fd, 0, 0);
}

/* @events are POLLIN and the like. */
static inline void wsx_prep_poll(struct wsx_sqe *sqe, int fd, unsigned int events)
{
	wsx_prep_op(sqe, WSX_OP_POLL, events);
	wsx_set_file(&sqe->in, fd, 0, 0);
}

/* For WSX_OP_SHA256, WSX_OP_CRC32C or WSX_OP_XXH64. */
static inline size_t wsx_digest_size(unsigned int opcode)
{
	return opcode == WSX_OP_CRC32C ? WSX_CRC32C_SIZE :
	       opcode == WSX_OP_XXH64 ? WSX_XXH64_SIZE : WSX_SHA256_SIZE;
}

/* @digest has room for wsx_digest_size() bytes. It is NULL for all but a stream's last piece. */
static inline void wsx_prep_hash(struct wsx_sqe *sqe, unsigned int opcode, const void *data,
				 size_t len, void *digest)
{
	wsx_prep_op(sqe, opcode, 0);
	wsx_set_memory(&sqe->in, data, len);
	if (digest)
		wsx_set_memory(&sqe->out, digest, wsx_digest_size(opcode));
}

static inline void wsx_prep_hash_file(struct wsx_sqe *sqe, unsigned int opcode, int fd,
				      uint64_t offset, uint64_t len, void *digest)
{
	wsx_prep_hash(sqe, opcode, NULL, 0, digest);
	wsx_set_file(&sqe->in, fd, offset, len);
}

static inline void wsx_prep_sha256(struct wsx_sqe *sqe, const void *data, size_t len, void *digest)
{
	wsx_prep_hash(sqe, WSX_OP_SHA256, data, len, digest);
}

static inline void wsx_prep_sha256_file(struct wsx_sqe *sqe, int fd, uint64_t offset, uint64_t len,
					void *digest)
{
	wsx_prep_hash_file(sqe, WSX_OP_SHA256, fd, offset, len, digest);
}

/* For WSX_OP_ZSTD or WSX_OP_LZ4. @level 0 is the default. WSX_COMPRESS_BOUND() gives @room. */
static inline void wsx_prep_compress(struct wsx_sqe *sqe, unsigned int opcode, unsigned int level,
				     const void *data, size_t len, void *frame, size_t room)
{
	wsx_prep_op(sqe, opcode, level);
	wsx_set_memory(&sqe->in, data, len);
	wsx_set_memory(&sqe->out, frame, room);
}

/* Has the entry wait for those with the @count ids from @first. */
static inline void wsx_sqe_after(struct wsx_sqe *sqe, uint32_t first, uint32_t count)
{
	sqe->after = count ? first : 0;
	sqe->nr_after = count;
	sqe->flags &= ~WSX_SQE_AFTER_LIST;
}

/* Likewise for any ids. The kernel reads @ids when it accepts the entry. */
static inline void wsx_sqe_after_list(struct wsx_sqe *sqe, const uint32_t *ids, uint32_t count)
{
	wsx_sqe_after(sqe, 0, count);
	if (count) {
		sqe->after = (uintptr_t)ids;
		sqe->flags |= WSX_SQE_AFTER_LIST;
	}
}

/* Keeps the output, of up to @room bytes, in the kernel under the entry's id. */
static inline void wsx_sqe_set_output_kernel(struct wsx_sqe *sqe, size_t room)
{
	wsx_set_operand(&sqe->out, WSX_OPERAND_KERNEL, 0, 0, room);
}

/* Reads all that the entry's @dependency, numbered from 1, kept in the kernel. */
static inline void wsx_sqe_set_input_kernel(struct wsx_sqe *sqe, int dependency)
{
	wsx_set_operand(&sqe->in, WSX_OPERAND_KERNEL, dependency, 0, WSX_TO_EOF);
}

/* Says that the entry's descriptors are indices of registered files. */
static inline void wsx_sqe_set_registered_files(struct wsx_sqe *sqe)
{
	if (sqe->in.kind == WSX_OPERAND_FILE)
		sqe->in.kind = WSX_OPERAND_REGISTERED_FILE;
	if (sqe->out.kind == WSX_OPERAND_FILE)
		sqe->out.kind = WSX_OPERAND_REGISTERED_FILE;
}

static inline void wsx_sqe_set_cpu(struct wsx_sqe *sqe, uint16_t cpu)
{
	sqe->flags |= WSX_SQE_PINNED;
	sqe->cpu = cpu;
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
