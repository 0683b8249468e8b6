/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fuzzer for /dev/wsx. Each round is a process with two threads: one submits
 * and checks, and the other meddles. In a calm round it leaves the rings alone.
 */
#ifndef WSX_FUZZ_FUZZ_H
#define WSX_FUZZ_FUZZ_H

#include <errno.h>
#include <libwsx.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "random.h"

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
#define LOAD(place)	__atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

#define MAX_BATCH	2048
#define MAX_ROUND	100000
/* From here on, errors are the kernel's own and must never reach a program. */
#define NR_ERRORS	512
#define NR_COMMANDS	14
#define NR_RINGS	2

enum ending { SHUT_DOWN, CLOSED, EXITED, KILLED, NR_ENDINGS };

struct plan {
	uint64_t seed;
	unsigned int entries;
	unsigned int flags;	/* WSX_SETUP_* bits of the first ring */
	bool calm;
	enum ending ending;
};

/* Shared with the supervisor, so that it outlasts a round that is killed. */
struct totals {
	uint64_t steps;		/* stands still in a round that hangs */
	uint64_t consumed;
	uint64_t by_rings;
	uint64_t results[WSX_NR_OPCODES];
	uint64_t successes[WSX_NR_OPCODES];
	uint64_t errors[NR_ERRORS];
	uint64_t calls[NR_COMMANDS];
	uint64_t good_calls[NR_COMMANDS];
	uint64_t meddlings;
	uint64_t rescues;
	char failure[256];
};

/* A ring's descriptor and mapping stay in place when the ring is replaced. */
struct ring {
	struct wsx_ring wsx;
	struct wsx_params asked;
	pthread_mutex_t plain_call;	/* held during one, which keeps the ring open */
	uint32_t nr_ids;
	uint32_t last_id;
	uint32_t kernel_id;		/* of the last entry that kept a kernel buffer */
};

/* The round's files. Each pair is a reading end and then a writing end. */
enum slot {
	FILE_A, FILE_B, FILE_APPEND, FILE_READ_ONLY,
	PIPE_OUT, PIPE_IN, STREAM_OUT, STREAM_IN, DATAGRAM_OUT, DATAGRAM_IN, EVENT,
	NR_SLOTS
};

/* Descriptors have fixed numbers, above any that open() will give. */
#define SLOT_FD(slot)	(64 + (slot))
#define RING_FD(index)	(96 + (index))
#define SCRATCH_FD	RING_FD(NR_RINGS)

#define FILE_LEN	(320 << 10)
/* The arena is NR_BUFFERS of these. The last comes and goes, so only the kernel touches it. */
#define BUFFER_LEN	(320 << 10)
#define NR_BUFFERS	3
#define SHIFTING	(arena + (NR_BUFFERS - 1) * BUFFER_LEN)

extern struct totals *totals;
extern struct plan plan;
extern struct ring rings[NR_RINGS];
extern char *arena;

static inline int call(int fd, unsigned long cmd, const void *arg)
{
	int ret = ioctl(fd, cmd, arg);

	return ret < 0 ? -errno : ret;
}

/* round.c */
void run_round(void) __attribute__((noreturn));
void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

#define NEED(condition) \
	((condition) ? (void)0 : fail("%s:%d: %s (%m)", __FILE__, __LINE__, #condition))

/* world.c */
void make_world(void);
void open_slot(enum slot slot);
void open_device(int fd);
void open_ring(struct ring *ring);
void register_resources(int fd);
int cancel_all(int fd);
uint64_t bad_address(void);

/* entries.c */
struct operation {
	const char *name;
	unsigned int opcode;
	unsigned int weight;
};

extern const struct operation operations[];
extern const unsigned int nr_operations;
void make_entries(struct ring *ring, bool mapped, struct wsx_sqe *sqes, unsigned int count);
void spoil_entry(struct wsx_sqe *sqe);

/* ledger.c */
void ledger_tag(struct wsx_sqe *sqes, unsigned int count);
void ledger_settle(const struct wsx_cqe *cqe);

/* ioctls.c */
const char *command_name(unsigned int index);
void fuzz_scratch_ring(void);
void fuzz_working_ring(struct ring *ring);

/* meddler.c */
void start_meddler(void);
void stop_meddler(void);

#endif
