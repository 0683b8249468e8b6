/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The ABI of /dev/wsx; Documentation/abi.rst is its manual.
 *
 * Every struct has one layout for 32 and 64 bits. Reserved fields and unknown
 * flags must be zero. An ioctl's argument grows at its end, and the size in
 * the ioctl number says how much of it the caller knows.
 */
#ifndef _UAPI_WSX_H
#define _UAPI_WSX_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define WSX_MAX_ENTRIES		32768	/* in a submission ring */
#define WSX_MAX_CQ_ENTRIES	65536	/* in a completion ring */
#define WSX_MAX_RUN		65536	/* in one WSX_IOC_RUN */
#define WSX_MAX_RUNS		4096	/* unfinished WSX_IOC_RUN calls on a ring */
#define WSX_MAX_STREAMS		256
#define WSX_MAX_STRANDS		256
#define WSX_MAX_ID		0x100000
#define WSX_MAX_AFTER		65536	/* dependencies of one entry */
#define WSX_MAX_EDGES		0x100000 /* of one call's entries, and of all unfinished ones */
#define WSX_MAX_WAITS		65536	/* entries that have waited for a file or a time */
#define WSX_MAX_BUFFERS		1024
#define WSX_MAX_BUFFER_LEN	0x40000000ULL
#define WSX_MAX_KERNEL_LEN	0x10000000ULL
#define WSX_MAX_FILES		65536
#define WSX_MAX_SPIN_NS		(3600 * 1000000000ULL)
#define WSX_MAX_ZSTD_LEVEL	15

enum wsx_opcode {
	WSX_OP_NOP,
	WSX_OP_SPIN,	/* compute for arg nanoseconds */
	WSX_OP_SHA256,	/* hash in, write the digest to out; returns bytes hashed */
	WSX_OP_READ,	/* from the file in to the memory out; returns bytes */
	WSX_OP_WRITE,	/* from the memory in to the file out */
	WSX_OP_COPY,	/* from file to file */
	WSX_OP_FSYNC,	/* the file in; arg is 0 or WSX_FSYNC_DATA */
	WSX_OP_POLL,	/* until the file in has one of the events arg; returns them */
	WSX_OP_RECV,	/* WSX_OP_READ, for sockets only */
	WSX_OP_SEND,	/* WSX_OP_WRITE, likewise */
	WSX_OP_TIMEOUT,	/* wait for arg nanoseconds */
	WSX_OP_CANCEL,	/* the entry whose id is arg, or WSX_CANCEL_ALL */

	/* These need wsx_codecs.ko. */
	WSX_OP_CRC32C = 64,	/* as WSX_OP_SHA256; the digest is a little-endian number */
	WSX_OP_XXH64,		/* likewise */
	WSX_OP_ZSTD,		/* in to one frame in out, at level arg; returns its length */
	WSX_OP_LZ4,		/* likewise, with no level and a frame for each 256 KiB */

	/* wsx assigns none from here on; they are for other modules. */
	WSX_OP_PRIVATE = 128,
	WSX_NR_OPCODES = 256
};

#define WSX_SHA256_SIZE		32
#define WSX_CRC32C_SIZE		4
#define WSX_XXH64_SIZE		8
/* The most that len bytes can become. */
#define WSX_COMPRESS_BOUND(len)	((len) + ((len) >> 7) + 128)

#define WSX_FSYNC_DATA		1
#define WSX_CANCEL_ALL		(~0ULL)

enum wsx_operand_kind {
	WSX_OPERAND_NONE,
	WSX_OPERAND_MEMORY,	/* start is an address */
	WSX_OPERAND_BUFFER,	/* start is an address in the registered buffer index */
	WSX_OPERAND_FILE,	/* start is an offset in the descriptor index */
	WSX_OPERAND_REGISTERED_FILE,	/* start is an offset in the registered file index */
	/*
	 * As out, a new kernel buffer of up to len bytes, kept under the entry's
	 * id. As in, start is an offset in that of the dependency numbered index.
	 */
	WSX_OPERAND_KERNEL,
};

/* As the length of a range in a file or a kernel buffer: all that follows start. */
#define WSX_TO_EOF		(~0ULL)

/**
 * struct wsx_operand - a range of bytes that an operation reads or writes
 * @start: its address or file offset
 * @len: its length
 * @index: a registered buffer or file, a descriptor or a dependency, as @kind says
 * @kind: an &enum wsx_operand_kind
 * @len_from: 0, or a dependency whose result replaces @len if it is less
 * @start_from: 0, or a dependency whose end is added to @start. That is the offset
 *	after its output if it wrote to a regular file or a device, or else its result
 *
 * An entry's dependencies are numbered from 1, in the order in which it names them.
 */
struct wsx_operand {
	__aligned_u64 start;
	__aligned_u64 len;
	__s32 index;
	__u16 kind;
	__u8 len_from;
	__u8 start_from;
};

/* More pieces follow on this entry's stream. */
#define WSX_SQE_MORE		0x1U
/* after is the address of an array of __u32 ids. */
#define WSX_SQE_AFTER_LIST	0x2U
/* Run on the CPU numbered cpu. */
#define WSX_SQE_PINNED		0x4U

/**
 * struct wsx_sqe - one task; whatever its operation does not use must be zero
 * @opcode: an &enum wsx_opcode
 * @flags: WSX_SQE_* bits
 * @stream: 1 to WSX_MAX_STREAMS for a piece of a stream, or 0
 * @user_data: copied to the completion
 * @in: the input
 * @out: the output
 * @arg: the operation's own argument
 * @id: 1 to WSX_MAX_ID, which names this entry until a later one takes it; or 0
 * @nr_after: how many earlier entries it waits for
 * @after: the first of their ids, which are consecutive; or see WSX_SQE_AFTER_LIST
 * @cpu: see WSX_SQE_PINNED
 * @strand: 1 to WSX_MAX_STRANDS, to start once that strand's last entry has ended; or 0
 * @grain: not 0 to split the input across the workers, in pieces of so many bytes
 */
struct wsx_sqe {
	__u16 opcode;
	__u16 flags;
	__u32 stream;
	__aligned_u64 user_data;
	struct wsx_operand in;
	struct wsx_operand out;
	__aligned_u64 arg;
	__u32 id;
	__u32 nr_after;
	__aligned_u64 after;
	__u16 cpu;
	__u16 strand;
	__u32 grain;
};

/**
 * struct wsx_cqe - one result
 * @user_data: the entry's
 * @res: the operation's result, or a negative errno
 */
struct wsx_cqe {
	__aligned_u64 user_data;
	__s64 res;
};

/* No worker is polling the submission ring: call WSX_IOC_ENTER. */
#define WSX_SQ_NEED_ENTER	0x1U

/**
 * struct wsx_indices - the start of the mapping
 * @sq_tail: written by the program, with release order, after the entries
 * @cq_head: written by the program, with release order, after reading results
 * @pad0: keeps each writer on its own cache line
 * @sq_head: written by the kernel once it has copied the entries
 * @sq_flags: WSX_SQ_* bits of a polled ring; read them a full barrier after writing @sq_tail
 * @pad1: as @pad0
 * @cq_tail: written by the kernel; read it with acquire order
 * @pad2: likewise
 *
 * The indices run freely and wrap at 2^32; a slot is index & (entries - 1).
 */
struct wsx_indices {
	__u32 sq_tail;
	__u32 cq_head;
	__u32 pad0[30];
	__u32 sq_head;
	__u32 sq_flags;
	__u32 pad1[30];
	__u32 cq_tail;
	__u32 pad2[31];
};

/* Run on the system's kthreads. Needs CAP_SYS_ADMIN. */
#define WSX_SETUP_SYSTEM	0x1U
/* Have the ring's own workers steal before they look at their global queue. */
#define WSX_SETUP_STEAL_FIRST	0x2U
/* Keep I/O and computing on separate executors. */
#define WSX_SETUP_SPLIT_IO	0x4U
/* Have a worker poll the submission ring. */
#define WSX_SETUP_POLLED	0x8U
/* Share the workers of the ring attach_fd. */
#define WSX_SETUP_ATTACH	0x10U

/* All of this header beyond nop, spin, SHA-256, streams and registered buffers. */
#define WSX_FEATURE_GRAPHS	0x1U

/**
 * struct wsx_params - the argument of WSX_IOC_SETUP
 * @flags: WSX_SETUP_* bits
 * @sq_entries: rounded up to a power of two; 0 for no mapped rings
 * @cq_entries: rounded up likewise, at least @sq_entries; 0 for twice that
 * @features: zero; on return, WSX_FEATURE_* bits
 * @sq_offset: zero; on return, where the entries start in the mapping
 * @cq_offset: zero; on return, where the completions start
 * @map_size: zero; on return, the length to give mmap()
 * @attach_fd: see WSX_SETUP_ATTACH; otherwise zero
 */
struct wsx_params {
	__u32 flags;
	__u32 sq_entries;
	__u32 cq_entries;
	__u32 features;
	__u32 sq_offset;
	__u32 cq_offset;
	__u32 map_size;
	__s32 attach_fd;
};

/**
 * struct wsx_run - the argument of WSX_IOC_RUN
 * @sqes: the address of @count entries
 * @cqes: the address of room for @count results, which come in entry order
 * @count: how many
 * @restart: zero; the kernel keeps its place here while a signal is handled
 */
struct wsx_run {
	__aligned_u64 sqes;
	__aligned_u64 cqes;
	__u32 count;
	__u32 restart;
};

/* Wait no longer than timeout_ns. */
#define WSX_ENTER_TIMEOUT	0x1U

/**
 * struct wsx_enter - the argument of WSX_IOC_ENTER
 * @flags: WSX_ENTER_* bits
 * @wait_nr: return once the completion ring holds this many results
 * @timeout_ns: relative; zero without WSX_ENTER_TIMEOUT
 */
struct wsx_enter {
	__u32 flags;
	__u32 wait_nr;
	__aligned_u64 timeout_ns;
};

/**
 * struct wsx_buffer - memory to register
 * @addr: where it starts
 * @len: its length
 */
struct wsx_buffer {
	__aligned_u64 addr;
	__aligned_u64 len;
};

/**
 * struct wsx_register - the argument of WSX_IOC_REGISTER_BUFFERS
 * @buffers: the address of @count &struct wsx_buffer
 * @count: how many
 * @reserved: zero
 */
struct wsx_register {
	__aligned_u64 buffers;
	__u32 count;
	__u32 reserved;
};

/**
 * struct wsx_files - the argument of WSX_IOC_REGISTER_FILES
 * @fds: the address of @count __s32 descriptors
 * @count: how many
 * @reserved: zero
 */
struct wsx_files {
	__aligned_u64 fds;
	__u32 count;
	__u32 reserved;
};

/**
 * struct wsx_setting - the argument of the WSX_IOC_SET_* calls
 * @value: an eventfd, or -1 for none; the most workers, or 0 for one on each CPU
 * @reserved: zero
 */
struct wsx_setting {
	__s32 value;
	__u32 reserved;
};

/**
 * struct wsx_opcodes - the argument of WSX_IOC_PROBE and WSX_IOC_RESTRICT
 * @bits: opcode n is bit n % 64 of word n / 64
 */
struct wsx_opcodes {
	__aligned_u64 bits[WSX_NR_OPCODES / 64];
};

/* A time goes in the first bucket n for which it is under 2^n µs, or else in the last. */
#define WSX_BUCKETS 21

#define WSX_COUNT(name, ...)		__aligned_u64 name
#define WSX_LEVEL(name, ...)		__aligned_u64 name
#define WSX_HISTOGRAM(name, ...)	__aligned_u64 name[WSX_BUCKETS]

/* What one P has done. */
struct wsx_counters {
	__aligned_u64 cpu;
#include "wsx_counters.h"
};

/* What belongs to an executor, and to none of its Ps. */
struct wsx_gauges {
#include "wsx_gauges.h"
};

#undef WSX_COUNT
#undef WSX_LEVEL
#undef WSX_HISTOGRAM

/**
 * struct wsx_stats - the argument of WSX_IOC_STATS and WSX_IOC_GAUGES
 * @counters: the address of room for @count &struct wsx_counters, or &struct wsx_gauges
 * @count: how many fit; on return, how many Ps, or executors, there are
 * @size: the size of each
 * @bytes: zero; on return, how much input the ring's tasks have read
 */
struct wsx_stats {
	__aligned_u64 counters;
	__u32 count;
	__u32 size;
	__aligned_u64 bytes;
};

#define WSX_IOC_MAGIC			0xBB
#define WSX_IOC_SETUP			_IOWR(WSX_IOC_MAGIC, 0x60, struct wsx_params)
#define WSX_IOC_RUN			_IOWR(WSX_IOC_MAGIC, 0x61, struct wsx_run)
#define WSX_IOC_ENTER			_IOW(WSX_IOC_MAGIC, 0x62, struct wsx_enter)
#define WSX_IOC_REGISTER_BUFFERS	_IOW(WSX_IOC_MAGIC, 0x63, struct wsx_register)
#define WSX_IOC_UNREGISTER_BUFFERS	_IO(WSX_IOC_MAGIC, 0x64)
#define WSX_IOC_STATS			_IOWR(WSX_IOC_MAGIC, 0x65, struct wsx_stats)
#define WSX_IOC_SHUTDOWN		_IO(WSX_IOC_MAGIC, 0x66)
#define WSX_IOC_REGISTER_FILES		_IOW(WSX_IOC_MAGIC, 0x67, struct wsx_files)
#define WSX_IOC_UNREGISTER_FILES	_IO(WSX_IOC_MAGIC, 0x68)
#define WSX_IOC_SET_EVENTFD		_IOW(WSX_IOC_MAGIC, 0x69, struct wsx_setting)
#define WSX_IOC_SET_MAX_WORKERS		_IOW(WSX_IOC_MAGIC, 0x6a, struct wsx_setting)
#define WSX_IOC_PROBE			_IOR(WSX_IOC_MAGIC, 0x6b, struct wsx_opcodes)
#define WSX_IOC_RESTRICT		_IOW(WSX_IOC_MAGIC, 0x6c, struct wsx_opcodes)
#define WSX_IOC_GAUGES			_IOWR(WSX_IOC_MAGIC, 0x6d, struct wsx_stats)

#endif /* _UAPI_WSX_H */
