// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation and user copy in turn, and so each step of starting a
 * thread, until a pass meets no fault. Then fills and breaks storage.
 */

#include <linux/capability.h>
#include <linux/loop.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/socket.h>

#include "inject.h"

#define MOST	12
#define LEN	100
/* The descriptor of an eventfd. */
#define EVENT	100

static char input[2 * PAGE], output[MOST][2 * LEN + 128];

/* Each entry's id is its place, from 1, and it waits for the entry @after, unless that is 0. */
struct graph {
	int count;
	struct wsx_sqe sqes[MOST];
	long long results[MOST];
	int after[MOST];
};

static struct wsx_sqe *add(struct graph *graph, int after, const struct wsx_sqe *model)
{
	struct wsx_sqe *sqe = &graph->sqes[graph->count];

	*sqe = *model;
	graph->after[graph->count] = after;
	sqe->user_data = graph->count++;
	sqe->id = graph->count;
	wsx_sqe_after(sqe, after, !!after);
	return sqe;
}

#define ADD(after, operation, ...) ({			\
	struct wsx_sqe sqe_;				\
							\
	wsx_prep_##operation(&sqe_, ##__VA_ARGS__);	\
	add(graph, after, &sqe_);			\
})

/* Where the next entry puts its output. */
#define OUT output[graph->count]

/* Returns whether each entry had exactly one result. A refused call is made again. */
static bool run_by_rings(struct wsx_ring *ring, struct graph *graph, int *refusals)
{
	unsigned int seen = 0;
	struct wsx_cqe *cqe;
	int ret;

	for (int i = 0; i < graph->count; i++)
		*wsx_get_sqe(ring) = graph->sqes[i];
	while (wsx_cq_ready(ring) < graph->count) {
		ret = wsx_submit_and_wait(ring, graph->count);
		if (ret < 0 && (!is_clean_error(ret) || ++*refusals > 1000))
			return false;
	}
	for (int i = 0; i < graph->count; i++) {
		cqe = wsx_cq_at(ring, i);
		seen |= 1U << cqe->user_data;
		graph->results[cqe->user_data % MOST] = cqe->res;
	}
	wsx_cq_advance(ring, graph->count);
	return seen == (1U << graph->count) - 1 && !wsx_cq_ready(ring);
}

/* On one CPU there is one worker, so that its nth fault is the same from pass to pass. */
static bool prepare_process(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];
	cpu_set_t cpus;

	for (size_t i = 0; i < sizeof(input); i++)
		input[i] = i % 23;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || syscall(SYS_capget, &header, sets))
		return false;
	/* The quotas have allocations of their own. */
	sets[0].effective &= ~(1U << CAP_SYS_RESOURCE | 1U << CAP_IPC_LOCK);
	return !syscall(SYS_capset, &header, sets);
}

#define NO_INJECTION "needs FAILSLAB, FAIL_PAGE_ALLOC and FAULT_INJECTION_USERCOPY"

/* Calls. Each returns 0 or an error, and has undone its work in both cases. */

static int set_up(struct wsx_ring *other, unsigned int flags)
{
	struct wsx_params params = {
		flags, 2, .attach_fd = flags & WSX_SETUP_ATTACH ? other->fd : 0
	};
	struct wsx_ring ring;
	int err = wsx_queue_init_params(&ring, &params);

	if (err)
		return err;
	munmap(ring.indices, ring.params.map_size);
	return close(ring.fd);
}

/* With no setup, so that this one call makes the ring, the worker and the starter. */
static int first_call(struct wsx_ring *unused, unsigned int flags)
{
	struct wsx_ring ring = { .fd = open("/dev/wsx", O_RDWR), .quota = -1 };
	long long res, again = 3;
	struct wsx_sqe sqe;

	if (ring.fd < 0)
		return -errno;
	wsx_prep_sha256(&sqe, "abc", 3, output[0]);
	sqe.id = 1000;
	memset(output[0], 0, WSX_SHA256_SIZE);
	res = run_one(&ring, &sqe);
	if (res < 0)
		again = run_one(&ring, &sqe);
	close(ring.fd);
	if (again != 3 || strcmp(hex((void *)output[0]), SHA256_ABC))
		return -EPROTO;
	return res == 3 ? 0 : res ?: -EPROTO;
}

static int register_buffers(struct wsx_ring *ring, unsigned int flags)
{
	struct iovec buffers[] = { { input, sizeof(input) }, { output, sizeof(output) } };

	return wsx_register_buffers(ring, buffers, 2) ?: wsx_unregister_buffers(ring);
}

static int register_files(struct wsx_ring *ring, unsigned int flags)
{
	return wsx_register_files(ring, (int[]){ EVENT, EVENT }, 2) ?: wsx_unregister_files(ring);
}

static int only_error(int ret)
{
	return MIN(ret, 0);
}

static int small_calls(struct wsx_ring *ring, unsigned int flags)
{
	struct wsx_counters counters[2];
	struct wsx_opcodes opcodes;
	struct wsx_gauges gauges;

	return wsx_set_eventfd(ring, EVENT) ?: wsx_set_max_workers(ring, 1) ?:
	       wsx_probe(ring, &opcodes) ?: wsx_restrict(ring, &opcodes) ?:
	       only_error(wsx_get_stats(ring, counters, 2, NULL)) ?:
	       only_error(wsx_get_gauges(ring, &gauges, 1));
}

static int poll_ring(struct wsx_ring *ring, unsigned int flags)
{
	return poll(&(struct pollfd){ ring->fd, POLLIN }, 1, 1) < 0 ? -errno : 0;
}

static int read_counters(struct wsx_ring *ring, unsigned int flags)
{
	int fd = open(DEBUGFS "wsx/counters", O_RDONLY), err;
	char text[256];

	if (fd < 0)
		return -errno;
	err = read(fd, text, sizeof(text)) < 0 ? -errno : 0;
	close(fd);
	return err ?: (strncmp(text, "executor ", 9) ? -EPROTO : 0);
}

FIXTURE(calls) {};

FIXTURE_VARIANT(calls) {
	int (*call)(struct wsx_ring *ring, unsigned int flags);
	unsigned int flags;
};

FIXTURE_VARIANT_ADD(calls, setup_polled) { set_up, WSX_SETUP_POLLED | WSX_SETUP_STEAL_FIRST };
FIXTURE_VARIANT_ADD(calls, setup_split_io) { set_up, WSX_SETUP_SPLIT_IO };
FIXTURE_VARIANT_ADD(calls, setup_system) { set_up, WSX_SETUP_SYSTEM };
FIXTURE_VARIANT_ADD(calls, setup_attached) { set_up, WSX_SETUP_ATTACH };
FIXTURE_VARIANT_ADD(calls, first_call) { first_call };
FIXTURE_VARIANT_ADD(calls, register_buffers) { register_buffers };
FIXTURE_VARIANT_ADD(calls, register_files) { register_files };
FIXTURE_VARIANT_ADD(calls, small_calls) { small_calls };
FIXTURE_VARIANT_ADD(calls, poll) { poll_ring };
FIXTURE_VARIANT_ADD(calls, debugfs) { read_counters };

FIXTURE_SETUP(calls) {}
FIXTURE_TEARDOWN(calls) {}

TEST_F(calls, fail_cleanly)
{
	int nth = 0, errors = 0, err;
	struct victims victims;
	struct wsx_ring ring;
	bool injected;

	if (!widen_injection())
		SKIP(return, NO_INJECTION);
	ASSERT_TRUE(prepare_process());
	ASSERT_EQ(EVENT, dup2(eventfd(0, 0), EVENT));
	ASSERT_EQ(0, wsx_queue_init(2, &ring, 0) ?: wsx_set_max_workers(&ring, 0));
	ASSERT_EQ(0, run_spin(&ring, 0));
	choose_victims(&victims, false);
	do {
		arm(&victims, ++nth);
		err = variant->call(&ring, variant->flags);
		injected = disarm(&victims);
		ASSERT_TRUE(!err || (injected && is_clean_error(err)))
			TH_LOG("fault %d gave %d", nth, err);
		errors += !!err;
		ASSERT_EQ(0, run_spin(&ring, 0));
	} while (injected);
	EXPECT_GT(errors, 0);
	TH_LOG("%d faults, %d errors", nth - 1, errors);
	wsx_queue_exit(&ring);
}

/* Graphs. @fds are a file that holds the input, an empty one, a pipe and a socket pair. */

static void storage(struct graph *graph, const int *fds)
{
	ADD(0, write, fds[1], input, LEN, 0);
	ADD(1, copy, fds[0], PAGE - 9, fds[1], LEN, LEN);
	ADD(2, fsync, fds[1], 0);
	ADD(3, read, fds[1], OUT, 2 * LEN, 0);
	ADD(0, read, fds[0], OUT, LEN, 1)->grain = LEN / 2;
}

static void waits(struct graph *graph, const int *fds)
{
	ADD(0, timeout, MS / 10);
	ADD(1, write, fds[3], input, LEN, 0);
	ADD(2, poll, fds[2], POLLIN);
	ADD(3, read, fds[2], OUT, LEN, 0);
	ADD(0, send, fds[4], input, LEN);
	ADD(5, recv, fds[5], OUT, LEN);
}

static void hashes(struct graph *graph, const int *fds)
{
	ADD(0, sha256, input, LEN, OUT);
	ADD(0, hash_file, WSX_OP_CRC32C, fds[0], 5, WSX_TO_EOF, OUT);
	wsx_sqe_set_stream(ADD(0, hash, WSX_OP_XXH64, input, LEN, NULL), 1);
	wsx_sqe_set_stream(ADD(0, hash, WSX_OP_XXH64, input, LEN, OUT), 1);
	graph->after[3] = 3;
}

static void dataflow(struct graph *graph, const int *fds)
{
	static const uint32_t both[] = { 1, 1 };
	struct wsx_sqe *sqe;

	wsx_sqe_set_output_kernel(ADD(0, read, fds[0], NULL, 0, 0), LEN);
	sqe = ADD(1, sha256, NULL, 0, OUT);
	wsx_sqe_after_list(sqe, both, 2);
	wsx_sqe_set_input_kernel(sqe, 2);
	ADD(2, nop)->strand = 1;
	ADD(0, spin, 0)->strand = 1;
}

static void codec(struct graph *graph, const int *fds)
{
	ADD(0, cancel, WSX_CANCEL_ALL);
	ADD(1, compress, WSX_OP_ZSTD, 1, input, LEN, OUT, sizeof(*output));
	ADD(2, compress, WSX_OP_LZ4, 0, input, LEN, OUT, sizeof(*output));
}

FIXTURE(entries) {};

FIXTURE_VARIANT(entries) {
	void (*build)(struct graph *graph, const int *fds);
};

FIXTURE_VARIANT_ADD(entries, storage) { storage };
FIXTURE_VARIANT_ADD(entries, waits) { waits };
FIXTURE_VARIANT_ADD(entries, hashes) { hashes };
FIXTURE_VARIANT_ADD(entries, dataflow) { dataflow };
FIXTURE_VARIANT_ADD(entries, codec) { codec };

FIXTURE_SETUP(entries) {}
FIXTURE_TEARDOWN(entries) {}

/* Pass 0 has no fault, and gives the results and output that the others are held to. */
static void fail_in_turn(struct __test_metadata *_metadata,
			 void (*build)(struct graph *graph, const int *fds), bool workers)
{
	static char right_output[MOST][sizeof(*output)];
	int nth = 0, errors = 0, fds[6];
	struct victims victims = {};
	struct graph graph, right;
	bool injected, once;
	struct wsx_ring ring;

	if (!widen_injection())
		SKIP(return, NO_INJECTION);
	ASSERT_TRUE(prepare_process());
	ASSERT_EQ(0, wsx_queue_init(MOST, &ring, 0) ?: wsx_set_max_workers(&ring, 0));
	fds[0] = file_with(input, sizeof(input));
	do {
		fds[1] = memfd_create("test", 0);
		ASSERT_EQ(0, pipe(fds + 2) | socketpair(AF_UNIX, SOCK_STREAM, 0, fds + 4));
		memset(output, 0, sizeof(output));
		graph.count = 0;
		build(&graph, fds);
		arm(&victims, nth);
		once = run_by_rings(&ring, &graph, &errors);
		injected = disarm(&victims);
		ASSERT_TRUE(once);
		if (!nth) {
			right = graph;
			memcpy(right_output, output, sizeof(output));
			choose_victims(&victims, workers);
		}
		for (int i = 0; i < graph.count; i++) {
			long long res = graph.results[i];
			bool doomed = graph.after[i] && graph.results[graph.after[i] - 1] < 0;
			bool sound = !doomed && res == right.results[i] &&
				     !memcmp(output[i], right_output[i], sizeof(*output));

			if (res < 0)
				sound = injected && (is_clean_error(res) || res == -ENOBUFS ||
						     (doomed && res == -ECANCELED));
			ASSERT_TRUE(sound)
				TH_LOG("fault %d gave entry %d the result %lld", nth, i + 1, res);
			errors += res < 0 && !doomed;
		}
		for (int i = 1; i < 6; i++)
			close(fds[i]);
	} while (!nth++ || injected);
	EXPECT_GT(errors, 0);
	TH_LOG("%d faults, %d errors", nth - 2, errors);
	wsx_queue_exit(&ring);
}

TEST_F(entries, faults_in_the_caller)
{
	fail_in_turn(_metadata, variant->build, false);
}

TEST_F(entries, faults_in_the_workers)
{
	fail_in_turn(_metadata, variant->build, true);
}

/* Storage. These need no fault injection. */

/* A file on a tmpfs of one page, which is full. */
static int file_with_no_room(void)
{
	int fd;

	if (unshare(CLONE_NEWNS) || mount("small", "/dev/shm", "tmpfs", 0, "size=4096"))
		return -1;
	fd = open("/dev/shm", O_TMPFILE | O_RDWR, 0600);
	return write(fd, input, PAGE) == PAGE && !ftruncate(fd, 64 * PAGE) ? fd : -1;
}

/* Adds dependants of the last entry, and bystanders. Returns that entry's result. */
static long long run_with_bystanders(struct __test_metadata *_metadata, struct graph *graph)
{
	int last = graph->count, other = file_with("", 0), refusals = 0;
	struct wsx_ring ring;

	ADD(last, write, other, "lost", 4, 10);
	ADD(last + 1, nop);
	ADD(0, write, other, "kept", 4, 0);
	ADD(last + 3, fsync, other, 0);
	ASSERT_EQ(0, wsx_queue_init(MOST, &ring, 0));
	ASSERT_TRUE(run_by_rings(&ring, graph, &refusals));
	EXPECT_EQ(-ECANCELED, graph->results[last]);
	EXPECT_EQ(-ECANCELED, graph->results[last + 1]);
	EXPECT_EQ(4, graph->results[last + 2]);
	EXPECT_EQ(0, graph->results[last + 3]);
	EXPECT_EQ(4, lseek(other, 0, SEEK_END));
	wsx_queue_exit(&ring);
	return graph->results[last - 1];
}

/* Half of each fits, which must not pass for a success. */
TEST(full_disk_fails_the_entry_and_its_dependants_only)
{
	int fd = file_with_no_room(), source = file_with(input, sizeof(input));

	ASSERT_GE(fd, 0);
	for (int way = 0; way < 4; way++) {
		struct graph *graph = &(struct graph){};
		struct wsx_sqe *sqe = way & 1 ? ADD(0, copy, source, 0, fd, 0, 2 * PAGE) :
						ADD(0, write, fd, input, 2 * PAGE, 0);

		sqe->grain = way & 2 ? PAGE / 2 : 0;
		EXPECT_EQ(-ENOSPC, run_with_bystanders(_metadata, graph));
	}
}

TEST(device_error_fails_the_entry_and_its_dependants_only)
{
	struct loop_config config = { file_with_no_room(), .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	int control = open("/dev/loop-control", O_RDWR), fd;
	struct graph *graph = &(struct graph){};
	long long res;
	char path[32];

	if (control < 0)
		SKIP(return, "needs the loop driver");
	sprintf(path, "/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));
	fd = open(path, O_RDWR);
	ASSERT_EQ(0, ioctl(fd, LOOP_CONFIGURE, &config));

	/* Through the page cache it is the fsync that fails, and otherwise the write. */
	ADD(0, write, fd, input, PAGE, 8 * PAGE);
	ADD(1, fsync, fd, 0);
	res = run_with_bystanders(_metadata, graph);
	EXPECT_TRUE(res == -EIO || res == -ENOSPC);
	EXPECT_EQ(PAGE, graph->results[0]);
	graph->count = 0;
	ADD(0, write, open(path, O_RDWR | O_DIRECT), map_pages(PAGE), PAGE, 16 * PAGE);
	res = run_with_bystanders(_metadata, graph);
	EXPECT_TRUE(res == -EIO || res == -ENOSPC);
}

TEST_HARNESS_MAIN
