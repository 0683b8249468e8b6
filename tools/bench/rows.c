// SPDX-License-Identifier: GPL-2.0-only
/* Every row. Documentation/benchmarks.rst says what each does. */

#include "bench.h"

#define KIB	1024
#define MIB	(1024 * KIB)

#define WORKQUEUES	"wsx", "percpu_workqueue", "unbound_workqueue"
#define KERNEL		WORKQUEUES, "kthread_worker", "far_kthread_worker"
#define IO_URING	"io_uring", "io_uring_one_worker", "io_uring_same_cpu"
#define DM_CRYPT	"wsx", "stock", "no_workqueue"
#define RUNTIMES	"wsx", "go", "go_one_thread", "tokio", "tokio_one_thread"
#define DIRECT		"caller", "thread_pool"

#define IN_MODULE(name, target, count, sets, ...) \
	{ name, target, run_module, count, 0, 0, INSTALLED | (sets), { __VA_ARGS__ } }
#define IN_PROGRAM(name, target, run, count, batch, sets, ...) \
	{ name, target, run, count, batch, 0, INSTALLED | (sets), { __VA_ARGS__ } }
#define OP(name, calls, batch, size, ...) \
	{ "op." name, 0, run_op, (calls) * (batch), batch, size, INSTALLED, \
	  { "wsx", "wsx_ioctl", __VA_ARGS__ } }
#define TOOL(name, target, peer) \
	{ name, target, run_tool, 1, 0, 0, INSTALLED, { "wsx", peer } }
#define NATIVELY(name, target, run, count, ...) \
	{ name, target, run, count, 0, 0, NATIVE, { __VA_ARGS__ } }

#define UTS_NODES (4130071 + 4112897)

const struct row rows[] = {
	NATIVELY("fork.fib", 2, run_fork, 14930351, "wsx", "tbb", "rayon"),
	NATIVELY("fork.skynet", 2, run_fork, 1111111, "wsx", "tbb", "rayon"),
	NATIVELY("fork.uts", 1, run_fork, UTS_NODES, "wsx", "tbb", "rayon", "serial"),
	NATIVELY("fork.continued", 0, run_fork, UTS_NODES, "continued", "rayon", "serial"),
	NATIVELY("fork.go", 10, run_fork, 1346268 + 1111111, "wsx", "go"),
	NATIVELY("suite.remote", 2, run_suite, 20 * 10000, RUNTIMES),
	NATIVELY("suite.busy", 2, run_suite, 10 * 10000, RUNTIMES),
	NATIVELY("suite.pingpong", 2, run_suite, 100 * 1000, RUNTIMES),
	NATIVELY("suite.yield", 2, run_suite, 5 * 200 * 1000, RUNTIMES),
	NATIVELY("suite.chain", 2, run_suite, 200 * 1000, RUNTIMES),

	IN_MODULE("spawn.tree", 7, 1 << 19, COUNTED | NEWEST, KERNEL),
	IN_MODULE("spawn.flat", 5, 1 << 19, COUNTED | NEWEST, KERNEL),
	IN_MODULE("spawn.many", 3, 1 << 19, NEWEST, KERNEL),
	IN_MODULE("spawn.chain", 7, 1 << 19, COUNTED | NEWEST, KERNEL),
	IN_MODULE("spawn.2us", 1.4, 1 << 16, NEWEST, KERNEL, "serial"),
	IN_MODULE("spawn.roundtrip", 1, 4000, COUNTED | NEWEST, KERNEL),
	IN_MODULE("spawn.trickle", 0.8, 100, 0, KERNEL),
	IN_MODULE("block.mixed", 1.5, 100000, NEWEST, WORKQUEUES),
	IN_MODULE("task.pinned", 0, 1 << 16, COUNTED, "wsx", "percpu_workqueue", "far_kthread_worker"),
	IN_MODULE("task.strand", 0, 1 << 16, COUNTED, "wsx", "ordered_workqueue", "kthread_worker",
		  "far_kthread_worker"),
	IN_MODULE("task.yield", 0, 200 * 400, COUNTED, KERNEL),
	IN_MODULE("task.drain", 0, 16 * 200, 0, KERNEL),
	IN_MODULE("task.executor", 0, 5, 0, KERNEL),
	IN_MODULE("fork.roundtrip", 3, 4000, COUNTED, KERNEL),
	IN_MODULE("group.small", 0, 16 * 1000, 0, KERNEL),
	IN_MODULE("group.large", 0, 10000 * 4, COUNTED, KERNEL),
	IN_MODULE("group.then", 0, 16 * 1000, 0, KERNEL),
	IN_MODULE("loop.tiny", 0, 4000, 0, WORKQUEUES, "caller"),
	IN_MODULE("loop.small", 2, 1000, 0, WORKQUEUES),
	IN_MODULE("loop.uneven", 1, 1, 0, WORKQUEUES, "serial"),
	IN_MODULE("loop.reduce", 0, 10, 0, WORKQUEUES),
	IN_MODULE("loop.joined", 0, 10, 0, WORKQUEUES),
	IN_MODULE("loop.continued", 0, 10, 0, WORKQUEUES),
	IN_MODULE("sort.small", 0, 100 * 100, 0, "wsx", "caller"),
	IN_MODULE("sort.large", 0, 50000, 0, "wsx", "caller"),
	IN_MODULE("pipeline.small", 0, 10000, 0, "wsx", "unbound_workqueue", "caller"),
	IN_MODULE("pipeline.large", 0, 300, 0, "wsx", "unbound_workqueue", "caller"),
	IN_MODULE("timer.churn", 1.5, 100000, COUNTED, "wsx", "percpu_workqueue"),
	IN_MODULE("timer.fire", 0, 20000, COUNTED, "wsx", "percpu_workqueue"),
	IN_MODULE("sync.mutex", 3, 200000, COUNTED, WORKQUEUES),
	IN_MODULE("sync.rwlock", 0, 50000, COUNTED, WORKQUEUES),
	IN_MODULE("sync.semaphore", 0, 50000, COUNTED, WORKQUEUES),
	IN_MODULE("sync.cond", 0, 4000, COUNTED, WORKQUEUES),
	IN_PROGRAM("sync.channel", 2, run_channel, 400000, 0, 0, "wsx", "go", "tokio",
		   "tokio_one_thread"),
	IN_MODULE("thread.mutex", 0, 200000, 0, "wsx", "caller"),
	IN_MODULE("thread.rwlock", 0, 200000, 0, "wsx", "caller"),
	IN_MODULE("thread.semaphore", 0, 200000, 0, "wsx", "caller"),
	IN_MODULE("thread.channel", 0, 200000, 0, "wsx", "caller"),
	IN_MODULE("thread.cond", 0, 4000, 0, "wsx", "percpu_workqueue"),
	IN_PROGRAM("poll.echo", 1.3, run_echo, 10000, 0, 0, "wsx", "go", "epoll", "epoll_one_thread"),
	IN_MODULE("isolate.p99", 10, 400, 0, "wsx", "shared_executor"),
	IN_MODULE("isolate.highpri", 1, 400, 0, "wsx", "highpri_workqueue"),
	IN_MODULE("weights.p99", 2, 600, 0, "wsx", "weights_off"),
	IN_MODULE("weights.polite", 0, 400, 0, "wsx", "weights_off"),

	IN_MODULE("wq.queue", 3, 1 << 17, COUNTED | NEWEST, WORKQUEUES),
	IN_MODULE("wq.flush", 1.5, 4000, COUNTED | NEWEST, WORKQUEUES),
	IN_MODULE("wq.unbound", 0, 1 << 15, NEWEST, "wsx", "unbound_workqueue"),
	IN_MODULE("wq.ordered", 0, 1 << 15, 0, "wsx", "ordered_workqueue"),
	IN_MODULE("wq.delayed", 0, 20000, 0, "wsx", "percpu_workqueue"),
	IN_MODULE("wq.cancel", 0, 10000, 0, "wsx", "percpu_workqueue"),
	IN_MODULE("wq.life", 0, 5, 0, "wsx", "percpu_workqueue"),
	IN_PROGRAM("wq.crypt", 2, run_crypt, 2048, 1, 0, DM_CRYPT),
	IN_PROGRAM("wq.aes", 1, run_crypt, 1024, 1, 0, DM_CRYPT),
	IN_PROGRAM("wq.aes.deep", 1, run_crypt, 3072, 32, 0, DM_CRYPT),
	IN_PROGRAM("wq.aes.many", 1, run_crypt, 3072, 4 * 32, 0, DM_CRYPT),

	IN_PROGRAM("ring.batch", 8, run_nops, 64 * 1000, 64, COUNTED, "wsx", IO_URING),
	IN_PROGRAM("ring.single", 5, run_nops, 2000, 1, COUNTED, "wsx", IO_URING),
	IN_PROGRAM("ring.life", 0, run_life, 20, 0, 0, "wsx", "io_uring"),
	IN_PROGRAM("ioctl.batch", 0, run_nops, 64 * 1000, 64, COUNTED, "wsx_ioctl", IO_URING),
	IN_PROGRAM("ioctl.single", 0, run_nops, 2000, 1, COUNTED, "wsx_ioctl", IO_URING),
	IN_PROGRAM("graph.chain", 5, run_nops, 63 * 500, 63, COUNTED, "wsx", IO_URING),
	IN_PROGRAM("graph.polled", 0.7, run_nops, 64 * 4000, 64, 0, "wsx", "io_uring"),
	IN_PROGRAM("graph.fanin", 2, run_fan_in, 64 * 50, 64, 0, "wsx", "io_uring"),
	IN_PROGRAM("graph.blocks", 2, run_blocks, 16384, 256, 0, "wsx", "pread", "io_uring"),
	IN_PROGRAM("graph.million", 0, run_graph, 1000000, 10000, 0, "million", "tenth"),

	OP("spin.small", 50, 64, 2000, DIRECT),
	OP("spin.large", 5, 8, 1000000, DIRECT),
	OP("sha256.small", 40, 64, 200, DIRECT),
	OP("sha256.large", 1, 8, 300 * KIB, DIRECT),
	OP("crc32c.small", 50, 64, 200, DIRECT),
	OP("crc32c.large", 1, 8, MIB, DIRECT),
	OP("xxh64.small", 50, 64, 200, DIRECT),
	OP("xxh64.large", 4, 8, MIB, DIRECT),
	OP("zstd.small", 2, 64, 1000, DIRECT),
	OP("zstd.large", 1, 4, 300 * KIB, DIRECT),
	OP("lz4.small", 4, 64, 1000, DIRECT),
	OP("lz4.large", 1, 8, 300 * KIB, DIRECT),
	OP("read.small", 40, 64, 500, DIRECT, "io_uring"),
	OP("read.large", 2, 8, MIB, DIRECT, "io_uring"),
	OP("write.small", 20, 64, 500, DIRECT, "io_uring"),
	OP("write.large", 1, 8, MIB, DIRECT, "io_uring"),
	OP("copy.small", 10, 64, 500, DIRECT),
	OP("copy.large", 1, 8, MIB, DIRECT),
	OP("socket.small", 20, 64, 100, DIRECT, "io_uring"),
	OP("socket.large", 8, 16, 60 * KIB, DIRECT, "io_uring"),
	OP("fsync", 10, 16, 500, DIRECT, "io_uring"),
	OP("poll", 50, 64, 0, DIRECT, "io_uring"),
	OP("timeout", 20, 64, 100000, "io_uring"),
	OP("cancel", 20, 64, 0, "io_uring"),
	OP("buffers", 40, 64, 200, DIRECT),
	OP("system", 40, 64, 200, DIRECT),
	OP("range", 1, 64, 32 * KIB, DIRECT),
	OP("stream", 1, 4, 512 * KIB, DIRECT),
	OP("strand", 20, 64, 500, "caller", "io_uring"),
	OP("pinned", 20, 64, 20000, DIRECT),
	OP("passed", 4, 32, 64 * KIB, DIRECT),

	TOOL("sum.tree", 2, "xargs_sha256sum"),
	TOOL("sum.small", 0, "sha256sum"),
	TOOL("sum.one", 0, "sha256sum"),
	TOOL("sum.input", 0, "sha256sum"),
	TOOL("sum.huge", 0, "xargs_sha256sum"),
	TOOL("sum.tiny", 0, "xargs_sha256sum"),
	TOOL("sum.check", 0, "xargs_sha256sum"),
	TOOL("sum.xxh64", 0, "xargs_xxhsum"),
	TOOL("compress.zstd", 1, "zstd"),
	TOOL("compress.one_cpu", 0, "zstd"),
	TOOL("compress.small", 0, "zstd"),
	TOOL("compress.lz4", 0, "lz4"),
	{}
};
