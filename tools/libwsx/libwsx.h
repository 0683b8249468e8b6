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

/**
 * struct wsx_ring - one open /dev/wsx
 * @fd: programs may read it, to poll it
 * @params: and this, as the kernel returned it
 */
struct wsx_ring {
	int fd;
	struct wsx_params params;
	/* private: */
	struct wsx_indices *indices;
	struct wsx_sqe *sqes;
	struct wsx_cqe *cqes;
	uint32_t sq_tail;
	uint32_t quota_read_at;
	int32_t quota;
	uint64_t reserved[3];
};

/**
 * wsx_queue_init - open /dev/wsx and set a ring up
 * @entries: the size of the submission ring; 0 maps none, for wsx_run() alone
 * @ring: filled in
 * @flags: WSX_SETUP_* bits
 */
int wsx_queue_init(unsigned int entries, struct wsx_ring *ring, unsigned int flags);

/**
 * wsx_queue_init_params - wsx_queue_init(), with every setting
 * @ring: filled in
 * @params: what to ask for; the kernel's answer goes to @ring
 */
int wsx_queue_init_params(struct wsx_ring *ring, const struct wsx_params *params);

/**
 * wsx_queue_init_attached - set up a ring that shares another's workers
 * @entries: as for wsx_queue_init()
 * @ring: filled in
 * @flags: 0 or WSX_SETUP_POLLED
 * @other: a ring of this process, such as another thread's
 */
int wsx_queue_init_attached(unsigned int entries, struct wsx_ring *ring, unsigned int flags,
			    const struct wsx_ring *other);

/**
 * wsx_queue_exit - close a ring
 * @ring: the ring
 *
 * Cancels what is in flight and waits for it, so that its buffers can be freed.
 */
void wsx_queue_exit(struct wsx_ring *ring);

/**
 * wsx_run - run entries, and wait for them all
 * @ring: the ring
 * @sqes: the entries
 * @cqes: gets their results, in the same order
 * @count: how many
 */
int wsx_run(struct wsx_ring *ring, const struct wsx_sqe *sqes, struct wsx_cqe *cqes,
	    unsigned int count);

/**
 * wsx_submit - submit the entries from wsx_get_sqe()
 * @ring: the ring
 *
 * Return: How many were accepted; on a polled ring, how many it showed to the kernel.
 */
int wsx_submit(struct wsx_ring *ring);

/**
 * wsx_submit_and_wait - submit, and wait for results
 * @ring: the ring
 * @wait_nr: how many the completion ring must hold
 *
 * Return: As wsx_submit(). If that is above 0, a signal ends the wait without an error, as
 * in liburing.
 */
int wsx_submit_and_wait(struct wsx_ring *ring, unsigned int wait_nr);

/**
 * wsx_submit_and_wait_timeout - submit, and wait for a limited time
 * @ring: the ring
 * @wait_nr: how many results the completion ring must hold
 * @timeout: relative, or NULL for none
 *
 * Return: As wsx_submit_and_wait(), with the timeout treated like a signal.
 */
int wsx_submit_and_wait_timeout(struct wsx_ring *ring, unsigned int wait_nr,
				const struct timespec *timeout);

/**
 * wsx_wait_cqe - wait for a result
 * @ring: the ring
 * @cqe: is pointed at the oldest
 *
 * Return: 0, or -EINTR for a signal.
 */
int wsx_wait_cqe(struct wsx_ring *ring, struct wsx_cqe **cqe);

/**
 * wsx_wait_cqe_timeout - wait for a result, for a limited time
 * @ring: the ring
 * @cqe: is pointed at the oldest
 * @timeout: relative, or NULL for none
 *
 * Return: As wsx_wait_cqe(), or -ETIME.
 */
int wsx_wait_cqe_timeout(struct wsx_ring *ring, struct wsx_cqe **cqe,
			 const struct timespec *timeout);

/**
 * wsx_peek_cqe - look for a result, without waiting
 * @ring: the ring
 * @cqe: is pointed at the oldest
 *
 * Return: 0, or -EAGAIN if there is none.
 */
int wsx_peek_cqe(struct wsx_ring *ring, struct wsx_cqe **cqe);

/**
 * wsx_register_buffers - pin a table of buffers
 * @ring: the ring
 * @iovecs: writable memory
 * @count: how many
 */
int wsx_register_buffers(struct wsx_ring *ring, const struct iovec *iovecs, unsigned int count);

/**
 * wsx_unregister_buffers - release the table of buffers
 * @ring: the ring
 *
 * Return: 0, or -EBUSY while anything is in flight.
 */
int wsx_unregister_buffers(struct wsx_ring *ring);

/**
 * wsx_register_files - resolve a table of descriptors once
 * @ring: the ring
 * @fds: the descriptors
 * @count: how many
 */
int wsx_register_files(struct wsx_ring *ring, const int *fds, unsigned int count);

/**
 * wsx_unregister_files - release the table of files
 * @ring: the ring
 *
 * Return: As wsx_unregister_buffers().
 */
int wsx_unregister_files(struct wsx_ring *ring);

/**
 * wsx_set_eventfd - have an eventfd signalled when the completion ring gets results
 * @ring: the ring
 * @fd: the eventfd, or -1 for none
 */
int wsx_set_eventfd(struct wsx_ring *ring, int fd);

/**
 * wsx_cpu_quota - the CPUs that cpu.max grants a process
 * @pid: the process, or 0 for this one
 *
 * Return: Their number, rounded up; 0 for no quota.
 */
int wsx_cpu_quota(pid_t pid);

/**
 * wsx_set_max_workers - replace the default limit, which follows wsx_cpu_quota()
 * @ring: the ring
 * @count: the most workers, or 0 for one on each CPU
 */
int wsx_set_max_workers(struct wsx_ring *ring, unsigned int count);

/**
 * wsx_probe - list the operations that a ring can use
 * @ring: the ring
 * @opcodes: filled in
 */
int wsx_probe(struct wsx_ring *ring, struct wsx_opcodes *opcodes);

/**
 * wsx_restrict - deny a ring all but some operations, for good
 * @ring: the ring
 * @opcodes: those to keep
 */
int wsx_restrict(struct wsx_ring *ring, const struct wsx_opcodes *opcodes);

/**
 * wsx_opcodes_has - whether a set holds an operation
 * @opcodes: the set
 * @opcode: any number
 */
static inline bool wsx_opcodes_has(const struct wsx_opcodes *opcodes, unsigned int opcode)
{
	return opcode < WSX_NR_OPCODES && opcodes->bits[opcode / 64] >> opcode % 64 & 1;
}

/**
 * wsx_opcodes_add - add an operation to a set
 * @opcodes: the set
 * @opcode: the operation
 */
static inline void wsx_opcodes_add(struct wsx_opcodes *opcodes, uint8_t opcode)
{
	opcodes->bits[opcode / 64] |= 1ULL << opcode % 64;
}

/**
 * wsx_get_stats - read the counters of a ring's Ps
 * @ring: the ring
 * @counters: gets one for each P
 * @count: how many fit
 * @bytes: unless NULL, gets the amount of input that tasks have read
 *
 * Return: How many Ps there are.
 */
int wsx_get_stats(struct wsx_ring *ring, struct wsx_counters *counters, unsigned int count,
		  uint64_t *bytes);

/**
 * wsx_get_gauges - read the gauges of a ring's executors
 * @ring: the ring
 * @gauges: gets one for each executor
 * @count: how many fit
 *
 * Return: How many executors there are: one, or two with WSX_SETUP_SPLIT_IO.
 */
int wsx_get_gauges(struct wsx_ring *ring, struct wsx_gauges *gauges, unsigned int count);

/**
 * wsx_get_sqe - take the next free entry
 * @ring: the ring
 *
 * Return: The entry, or NULL if the submission ring is full.
 */
struct wsx_sqe *wsx_get_sqe(struct wsx_ring *ring);

/* The compiler may use this body; the library has it too, as a function. */
#ifndef WSX_EXPORT_INLINES
extern inline __attribute__((__gnu_inline__))
#endif
struct wsx_sqe *wsx_get_sqe(struct wsx_ring *ring)
{
	uint32_t entries = ring->params.sq_entries;
	struct wsx_sqe *sqe = NULL;

	if (entries &&
	    ring->sq_tail - __atomic_load_n(&ring->indices->sq_head, __ATOMIC_ACQUIRE) != entries)
		sqe = &ring->sqes[ring->sq_tail++ & (entries - 1)];
	/* Or GCC would warn each caller that knows that there is room. */
	__asm__("" : "+r"(sqe));
	return sqe;
}

/**
 * wsx_cq_ready - how many results the completion ring holds
 * @ring: a ring with a mapping
 */
static inline unsigned int wsx_cq_ready(const struct wsx_ring *ring)
{
	return __atomic_load_n(&ring->indices->cq_tail, __ATOMIC_ACQUIRE) - ring->indices->cq_head;
}

/**
 * wsx_cq_advance - give the oldest results' slots back
 * @ring: the ring
 * @count: how many; at most wsx_cq_ready()
 */
static inline void wsx_cq_advance(struct wsx_ring *ring, unsigned int count)
{
	__atomic_store_n(&ring->indices->cq_head, ring->indices->cq_head + count, __ATOMIC_RELEASE);
}

/**
 * wsx_cq_at - a result, by its place after the oldest
 * @ring: the ring
 * @index: below wsx_cq_ready()
 */
static inline struct wsx_cqe *wsx_cq_at(const struct wsx_ring *ring, unsigned int index)
{
	return &ring->cqes[(ring->indices->cq_head + index) & (ring->params.cq_entries - 1)];
}

/**
 * wsx_cqe_seen - give the oldest result's slot back
 * @ring: the ring
 * @cqe: that result, or NULL to do nothing
 */
static inline void wsx_cqe_seen(struct wsx_ring *ring, const struct wsx_cqe *cqe)
{
	if (cqe)
		wsx_cq_advance(ring, 1);
}

/**
 * wsx_prep_op - prepare any operation, with no operands
 * @sqe: the entry
 * @opcode: the operation
 * @arg: its own argument
 *
 * Every wsx_prep_*() call overwrites the whole entry, so the calls that set fields follow it.
 */
static inline void wsx_prep_op(struct wsx_sqe *sqe, unsigned int opcode, uint64_t arg)
{
	/* In halves, or GCC would use a string instruction that is slow to start. */
	memset(sqe, 0, sizeof(*sqe) / 2);
	memset((char *)sqe + sizeof(*sqe) / 2, 0, sizeof(*sqe) / 2);
	sqe->opcode = opcode;
	sqe->arg = arg;
}

/**
 * wsx_prep_nop - do nothing
 * @sqe: the entry
 */
static inline void wsx_prep_nop(struct wsx_sqe *sqe)
{
	wsx_prep_op(sqe, WSX_OP_NOP, 0);
}

/**
 * wsx_prep_spin - compute for a time
 * @sqe: the entry
 * @ns: nanoseconds
 */
static inline void wsx_prep_spin(struct wsx_sqe *sqe, uint64_t ns)
{
	wsx_prep_op(sqe, WSX_OP_SPIN, ns);
}

/**
 * wsx_prep_timeout - wait for a time
 * @sqe: the entry
 * @ns: nanoseconds
 */
static inline void wsx_prep_timeout(struct wsx_sqe *sqe, uint64_t ns)
{
	wsx_prep_op(sqe, WSX_OP_TIMEOUT, ns);
}

/**
 * wsx_prep_cancel - cancel an entry
 * @sqe: the entry
 * @id: its id, or WSX_CANCEL_ALL for every entry that was submitted earlier
 */
static inline void wsx_prep_cancel(struct wsx_sqe *sqe, uint64_t id)
{
	wsx_prep_op(sqe, WSX_OP_CANCEL, id);
}

/**
 * wsx_set_operand - make an operand a range of any kind
 * @operand: an entry's in or out
 * @kind: what it lies in
 * @index: a registered buffer or file, a descriptor or a dependency, as @kind says
 * @start: an address or an offset
 * @len: in bytes
 */
static inline void wsx_set_operand(struct wsx_operand *operand, enum wsx_operand_kind kind,
				   int index, uint64_t start, uint64_t len)
{
	operand->kind = kind;
	operand->index = index;
	operand->start = start;
	operand->len = len;
}

/**
 * wsx_set_memory - make an operand a range of the program's memory
 * @operand: an entry's in or out
 * @data: must stay valid until the entry has a result
 * @len: in bytes
 */
static inline void wsx_set_memory(struct wsx_operand *operand, const void *data, size_t len)
{
	wsx_set_operand(operand, WSX_OPERAND_MEMORY, 0, (uintptr_t)data, len);
}

/**
 * wsx_set_file - make an operand a range of a file
 * @operand: an entry's in or out
 * @fd: may be closed once the entry has been accepted
 * @offset: where it starts
 * @len: in bytes, or WSX_TO_EOF
 */
static inline void wsx_set_file(struct wsx_operand *operand, int fd, uint64_t offset, uint64_t len)
{
	wsx_set_operand(operand, WSX_OPERAND_FILE, fd, offset, len);
}

/**
 * wsx_prep_read - read from a file
 * @sqe: the entry
 * @fd: its descriptor
 * @data: gets the bytes
 * @len: the most to read
 * @offset: 0 for a pipe or a socket
 */
static inline void wsx_prep_read(struct wsx_sqe *sqe, int fd, void *data, size_t len,
				 uint64_t offset)
{
	wsx_prep_op(sqe, WSX_OP_READ, 0);
	wsx_set_file(&sqe->in, fd, offset, WSX_TO_EOF);
	wsx_set_memory(&sqe->out, data, len);
}

/**
 * wsx_prep_write - write to a file
 * @sqe: the entry
 * @fd: its descriptor
 * @data: the bytes
 * @len: how many
 * @offset: 0 for a pipe or a socket
 */
static inline void wsx_prep_write(struct wsx_sqe *sqe, int fd, const void *data, size_t len,
				  uint64_t offset)
{
	wsx_prep_op(sqe, WSX_OP_WRITE, 0);
	wsx_set_memory(&sqe->in, data, len);
	wsx_set_file(&sqe->out, fd, offset, WSX_TO_EOF);
}

/**
 * wsx_prep_recv - receive from a socket
 * @sqe: the entry
 * @fd: a connected socket
 * @data: gets the bytes
 * @len: the most to receive
 */
static inline void wsx_prep_recv(struct wsx_sqe *sqe, int fd, void *data, size_t len)
{
	wsx_prep_read(sqe, fd, data, len, 0);
	sqe->opcode = WSX_OP_RECV;
}

/**
 * wsx_prep_send - send to a socket
 * @sqe: the entry
 * @fd: a connected socket
 * @data: the bytes
 * @len: how many
 */
static inline void wsx_prep_send(struct wsx_sqe *sqe, int fd, const void *data, size_t len)
{
	wsx_prep_write(sqe, fd, data, len, 0);
	sqe->opcode = WSX_OP_SEND;
}

/**
 * wsx_prep_copy - copy between files
 * @sqe: the entry
 * @from: the input's descriptor
 * @from_offset: where to read
 * @to: the output's descriptor
 * @to_offset: where to write
 * @len: in bytes, or WSX_TO_EOF
 */
static inline void wsx_prep_copy(struct wsx_sqe *sqe, int from, uint64_t from_offset, int to,
				 uint64_t to_offset, uint64_t len)
{
	wsx_prep_op(sqe, WSX_OP_COPY, 0);
	wsx_set_file(&sqe->in, from, from_offset, len);
	wsx_set_file(&sqe->out, to, to_offset, WSX_TO_EOF);
}

/**
 * wsx_prep_fsync - sync a file
 * @sqe: the entry
 * @fd: its descriptor
 * @flags: 0 or WSX_FSYNC_DATA
 */
static inline void wsx_prep_fsync(struct wsx_sqe *sqe, int fd, unsigned int flags)
{
	wsx_prep_op(sqe, WSX_OP_FSYNC, flags);
	wsx_set_file(&sqe->in, fd, 0, 0);
}

/**
 * wsx_prep_poll - wait until a file is ready
 * @sqe: the entry
 * @fd: its descriptor
 * @events: POLLIN and the like
 */
static inline void wsx_prep_poll(struct wsx_sqe *sqe, int fd, unsigned int events)
{
	wsx_prep_op(sqe, WSX_OP_POLL, events);
	wsx_set_file(&sqe->in, fd, 0, 0);
}

/**
 * wsx_digest_size - the bytes in a hash's digest
 * @opcode: WSX_OP_SHA256, WSX_OP_CRC32C or WSX_OP_XXH64
 */
static inline size_t wsx_digest_size(unsigned int opcode)
{
	return opcode == WSX_OP_CRC32C ? WSX_CRC32C_SIZE :
	       opcode == WSX_OP_XXH64 ? WSX_XXH64_SIZE : WSX_SHA256_SIZE;
}

/**
 * wsx_prep_hash - hash memory
 * @sqe: the entry
 * @opcode: as for wsx_digest_size()
 * @data: the bytes
 * @len: how many
 * @digest: room for wsx_digest_size() bytes; NULL for all but a stream's last piece
 */
static inline void wsx_prep_hash(struct wsx_sqe *sqe, unsigned int opcode, const void *data,
				 size_t len, void *digest)
{
	wsx_prep_op(sqe, opcode, 0);
	wsx_set_memory(&sqe->in, data, len);
	if (digest)
		wsx_set_memory(&sqe->out, digest, wsx_digest_size(opcode));
}

/**
 * wsx_prep_hash_file - hash a range of a file
 * @sqe: the entry
 * @opcode: as for wsx_digest_size()
 * @fd: its descriptor
 * @offset: where it starts
 * @len: in bytes, or WSX_TO_EOF
 * @digest: as for wsx_prep_hash()
 */
static inline void wsx_prep_hash_file(struct wsx_sqe *sqe, unsigned int opcode, int fd,
				      uint64_t offset, uint64_t len, void *digest)
{
	wsx_prep_hash(sqe, opcode, NULL, 0, digest);
	wsx_set_file(&sqe->in, fd, offset, len);
}

/**
 * wsx_prep_sha256 - wsx_prep_hash() with WSX_OP_SHA256
 * @sqe: the entry
 * @data: the bytes
 * @len: how many
 * @digest: room for WSX_SHA256_SIZE bytes, or NULL
 */
static inline void wsx_prep_sha256(struct wsx_sqe *sqe, const void *data, size_t len, void *digest)
{
	wsx_prep_hash(sqe, WSX_OP_SHA256, data, len, digest);
}

/**
 * wsx_prep_sha256_file - wsx_prep_hash_file() with WSX_OP_SHA256
 * @sqe: the entry
 * @fd: its descriptor
 * @offset: where it starts
 * @len: in bytes, or WSX_TO_EOF
 * @digest: room for WSX_SHA256_SIZE bytes, or NULL
 */
static inline void wsx_prep_sha256_file(struct wsx_sqe *sqe, int fd, uint64_t offset, uint64_t len,
					void *digest)
{
	wsx_prep_hash_file(sqe, WSX_OP_SHA256, fd, offset, len, digest);
}

/**
 * wsx_prep_compress - compress memory
 * @sqe: the entry
 * @opcode: WSX_OP_ZSTD or WSX_OP_LZ4
 * @level: zstd's, or 0 for the default
 * @data: the bytes
 * @len: how many
 * @frame: gets the output
 * @room: its size; WSX_COMPRESS_BOUND() gives enough
 */
static inline void wsx_prep_compress(struct wsx_sqe *sqe, unsigned int opcode, unsigned int level,
				     const void *data, size_t len, void *frame, size_t room)
{
	wsx_prep_op(sqe, opcode, level);
	wsx_set_memory(&sqe->in, data, len);
	wsx_set_memory(&sqe->out, frame, room);
}

/**
 * wsx_sqe_after - have an entry wait for those with consecutive ids
 * @sqe: the entry
 * @first: the first id
 * @count: how many
 */
static inline void wsx_sqe_after(struct wsx_sqe *sqe, uint32_t first, uint32_t count)
{
	sqe->after = count ? first : 0;
	sqe->nr_after = count;
	sqe->flags &= ~WSX_SQE_AFTER_LIST;
}

/**
 * wsx_sqe_after_list - have an entry wait for those with any ids
 * @sqe: the entry
 * @ids: the kernel reads them when it accepts the entry
 * @count: how many
 */
static inline void wsx_sqe_after_list(struct wsx_sqe *sqe, const uint32_t *ids, uint32_t count)
{
	wsx_sqe_after(sqe, 0, count);
	if (count) {
		sqe->after = (uintptr_t)ids;
		sqe->flags |= WSX_SQE_AFTER_LIST;
	}
}

/**
 * wsx_sqe_set_output_kernel - keep the output in the kernel, under the entry's id
 * @sqe: the entry
 * @room: the most bytes that it may take
 */
static inline void wsx_sqe_set_output_kernel(struct wsx_sqe *sqe, size_t room)
{
	wsx_set_operand(&sqe->out, WSX_OPERAND_KERNEL, 0, 0, room);
}

/**
 * wsx_sqe_set_input_kernel - read all that a dependency kept in the kernel
 * @sqe: the entry
 * @dependency: which of the entry's, numbered from 1
 */
static inline void wsx_sqe_set_input_kernel(struct wsx_sqe *sqe, int dependency)
{
	wsx_set_operand(&sqe->in, WSX_OPERAND_KERNEL, dependency, 0, WSX_TO_EOF);
}

/**
 * wsx_sqe_set_registered_files - say that an entry's descriptors are indices of registered files
 * @sqe: the entry
 */
static inline void wsx_sqe_set_registered_files(struct wsx_sqe *sqe)
{
	if (sqe->in.kind == WSX_OPERAND_FILE)
		sqe->in.kind = WSX_OPERAND_REGISTERED_FILE;
	if (sqe->out.kind == WSX_OPERAND_FILE)
		sqe->out.kind = WSX_OPERAND_REGISTERED_FILE;
}

/**
 * wsx_sqe_set_cpu - pin an entry
 * @sqe: the entry
 * @cpu: where it runs
 */
static inline void wsx_sqe_set_cpu(struct wsx_sqe *sqe, uint16_t cpu)
{
	sqe->flags |= WSX_SQE_PINNED;
	sqe->cpu = cpu;
}

/**
 * wsx_sqe_set_input_buffer - say that the input lies in a registered buffer
 * @sqe: the entry
 * @index: which
 */
static inline void wsx_sqe_set_input_buffer(struct wsx_sqe *sqe, int index)
{
	sqe->in.kind = WSX_OPERAND_BUFFER;
	sqe->in.index = index;
}

/**
 * wsx_sqe_set_output_buffer - say that the output lies in a registered buffer
 * @sqe: the entry
 * @index: which
 */
static inline void wsx_sqe_set_output_buffer(struct wsx_sqe *sqe, int index)
{
	sqe->out.kind = WSX_OPERAND_BUFFER;
	sqe->out.index = index;
}

/**
 * wsx_sqe_set_stream - make an entry a piece of a stream: the last, if it has an output
 * @sqe: the entry
 * @stream: from 1 to WSX_MAX_STREAMS
 */
static inline void wsx_sqe_set_stream(struct wsx_sqe *sqe, unsigned int stream)
{
	sqe->stream = stream;
	if (sqe->out.kind == WSX_OPERAND_NONE)
		sqe->flags |= WSX_SQE_MORE;
}

/**
 * wsx_sqe_set_data - set the pointer that comes back with the result
 * @sqe: the entry
 * @data: any pointer
 */
static inline void wsx_sqe_set_data(struct wsx_sqe *sqe, void *data)
{
	sqe->user_data = (uintptr_t)data;
}

/**
 * wsx_cqe_get_data - the pointer from wsx_sqe_set_data()
 * @cqe: the result
 */
static inline void *wsx_cqe_get_data(const struct wsx_cqe *cqe)
{
	return (void *)(uintptr_t)cqe->user_data;
}

#ifdef __cplusplus
}
#endif

#endif /* LIBWSX_H */
