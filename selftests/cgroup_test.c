// SPDX-License-Identifier: GPL-2.0-only
/* A ring's work is its owner's: charged, throttled, frozen, moved and confined with it. */

#include "common.h"

#define ROOT	"/sys/fs/cgroup/"
#define A	ROOT "wsx_a/"
#define B	ROOT "wsx_b/"

FIXTURE(cgroup) {
	struct wsx_ring ring;
};

FIXTURE_SETUP(cgroup)
{
	ASSERT_TRUE(write_text(ROOT "cgroup.subtree_control", "+cpu +cpuset +memory +pids"));
	ASSERT_EQ(0, mkdir(A, 0755));
	ASSERT_EQ(0, mkdir(B, 0755));
	ASSERT_TRUE(write_text(A "cgroup.procs", "0"));
	ASSERT_EQ(0, wsx_queue_init(16, &self->ring, 0));
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	EXPECT_TRUE(EVENTUALLY(!rmdir(A)));
	EXPECT_TRUE(EVENTUALLY(!rmdir(B)));
}

static long long usage_ms(const char *cpu_stat)
{
	return read_number(cpu_stat, "usage_usec") / 1000;
}

/* Four tasks of @ms each, and whether all of them succeeded. */
static bool compute(struct wsx_ring *ring, int ms)
{
	bool passed = submit_spins(ring, 4, ms * MS) == 4 && !wsx_submit_and_wait(ring, 4);

	for (int i = 0; i < 4; i++)
		passed &= !wsx_cq_at(ring, i)->res;
	wsx_cq_advance(ring, 4);
	return passed;
}

/* The CPUs that any thread of this process may use, as bits. */
static unsigned long cpus_allowed(void)
{
	DIR *threads = opendir("/proc/self/task");
	unsigned long all = 0;
	struct dirent *entry;
	cpu_set_t set;

	while ((entry = readdir(threads))) {
		if (atoi(entry->d_name) && !sched_getaffinity(atoi(entry->d_name), sizeof(set), &set))
			all |= *(unsigned long *)&set;
	}
	closedir(threads);
	return all;
}

TEST_F(cgroup, work_is_charged_to_the_owner)
{
	struct rusage usage;

	ASSERT_TRUE(compute(&self->ring, 100));
	EXPECT_GE(usage_ms(A "cpu.stat"), 300);
	getrusage(RUSAGE_SELF, &usage);
	EXPECT_GE((usage.ru_stime.tv_sec + usage.ru_utime.tv_sec) * 1000 +
		  (usage.ru_stime.tv_usec + usage.ru_utime.tv_usec) / 1000, 300);
}

TEST_F(cgroup, work_is_throttled)
{
	long long before, used_ms, wall_ms;

	ASSERT_TRUE(write_text(A "cpu.max", "25000 100000"));
	before = usage_ms(A "cpu.stat");
	wall_ms = now_ms();
	ASSERT_TRUE(compute(&self->ring, 125));
	wall_ms = now_ms() - wall_ms;
	used_ms = usage_ms(A "cpu.stat") - before;

	EXPECT_GE(used_ms, 400);
	EXPECT_LE(used_ms, wall_ms * 35 / 100);
	EXPECT_GT(read_number(A "cpu.stat", "nr_throttled"), 0);
}

TEST_F(cgroup, work_freezes_and_thaws)
{
	pid_t pid = fork();
	long long frozen_at;

	if (!pid) {
		struct wsx_ring ring;

		_exit(!write_text(B "cgroup.procs", "0") || wsx_queue_init(4, &ring, 0) ||
		      submit_spins(&ring, 2, FOR_EVER) != 2 || run_spin(&ring, 1000 * MS));
	}
	ASSERT_TRUE(EVENTUALLY(usage_ms(B "cpu.stat") > 200));
	ASSERT_TRUE(write_text(B "cgroup.freeze", "1"));
	EXPECT_TRUE(EVENTUALLY(read_number(B "cgroup.events", "frozen") == 1));
	usleep(50000);
	frozen_at = usage_ms(B "cpu.stat");
	usleep(300000);
	EXPECT_EQ(frozen_at, usage_ms(B "cpu.stat"));
	ASSERT_TRUE(write_text(B "cgroup.freeze", "0"));
	EXPECT_EQ(0, reap(pid));
}

TEST_F(cgroup, work_moves_with_the_owner)
{
	ASSERT_EQ(4, submit_spins(&self->ring, 4, FOR_EVER));
	ASSERT_TRUE(write_text(B "cgroup.procs", "0"));
	EXPECT_EQ(0, read_number(A "pids.current", ""));
	EXPECT_EQ(thread_count(), read_number(B "pids.current", ""));
	EXPECT_TRUE(EVENTUALLY(usage_ms(B "cpu.stat") > 300));
}

TEST_F(cgroup, workers_start_inside_the_cpuset)
{
	struct wsx_counters counters[2];

	ASSERT_TRUE(write_text(A "cpuset.cpus", "1"));
	ASSERT_TRUE(compute(&self->ring, 10));
	EXPECT_EQ(2, cpus_allowed());
	ASSERT_EQ(1, wsx_get_stats(&self->ring, counters, 2, NULL));
	EXPECT_EQ(1, counters[0].cpu);
}

/* How many Ps are in service, after a job for all. */
static int ps_in_service(struct wsx_ring *ring)
{
	struct wsx_counters counters[8];
	int count = compute(ring, 1) ? wsx_get_stats(ring, counters, 8, NULL) : -1, serving = 0;

	while (count-- > 0)
		serving += !counters[count].retired;
	return serving;
}

TEST_F(cgroup, number_of_ps_follows_the_quota_and_the_cpuset)
{
	ASSERT_TRUE(write_text(A "cpu.max", "90000 100000"));
	EXPECT_EQ(1, ps_in_service(&self->ring));
	EXPECT_EQ(2, thread_count());
	ASSERT_TRUE(write_text(A "cpu.max", "110000 100000"));
	EXPECT_TRUE(EVENTUALLY(ps_in_service(&self->ring) == 2));
	ASSERT_TRUE(write_text(A "cpu.max", "100000 100000"));
	EXPECT_TRUE(EVENTUALLY(ps_in_service(&self->ring) == 1));

	ASSERT_EQ(0, wsx_set_max_workers(&self->ring, 0));
	EXPECT_EQ(2, ps_in_service(&self->ring));
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(write_text(A "cpuset.cpus", i ? "1" : "0"));
		EXPECT_EQ(1, ps_in_service(&self->ring));
	}
}

TEST_F(cgroup, kernel_buffers_are_charged_to_the_memory_cgroup)
{
	long long before = read_number(A "memory.current", "");
	struct wsx_sqe sqe;

	wsx_prep_read(&sqe, file_with("", 0), NULL, 0, 0);
	wsx_sqe_set_output_kernel(&sqe, 16 << 20);
	sqe.id = 1;
	ASSERT_EQ(0, run_one(&self->ring, &sqe));
	EXPECT_GE(read_number(A "memory.current", "") - before, 15 << 20);
	wsx_prep_nop(&sqe);
	sqe.id = 1;
	ASSERT_EQ(0, run_one(&self->ring, &sqe));
	EXPECT_TRUE(EVENTUALLY(read_number(A "memory.current", "") - before < 4 << 20));
}

TEST_F(cgroup, workers_follow_a_changing_cpuset)
{
	ASSERT_EQ(4, submit_spins(&self->ring, 4, FOR_EVER));
	for (int i = 0; i < 20; i++) {
		ASSERT_TRUE(write_text(A "cpuset.cpus", i % 2 ? "1" : "0"));
		usleep(20000);
		ASSERT_TRUE(EVENTUALLY(cpus_allowed() == 1UL << i % 2));
	}
}

TEST_F(cgroup, workers_follow_the_owners_affinity)
{
	cpu_set_t set = {};

	ASSERT_EQ(4, submit_spins(&self->ring, 4, FOR_EVER));
	for (int cpu = 0; cpu < 2; cpu++) {
		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		ASSERT_EQ(0, sched_setaffinity(0, sizeof(set), &set));
		EXPECT_TRUE(EVENTUALLY(cpus_allowed() == 1UL << cpu));
	}
}

TEST_F(cgroup, pids_max_limits_workers_and_loses_nothing)
{
	char limit[24];

	sprintf(limit, "%lld", read_number(A "pids.current", ""));
	ASSERT_TRUE(write_text(A "pids.max", limit));
	EXPECT_EQ(-EAGAIN, submit_spins(&self->ring, 4, 0));

	sprintf(limit, "%lld", read_number(A "pids.current", "") + 1);
	ASSERT_TRUE(write_text(A "pids.max", limit));
	EXPECT_EQ(4, wsx_submit_and_wait(&self->ring, 4));
	EXPECT_EQ(4, wsx_cq_ready(&self->ring));
	EXPECT_EQ(2, thread_count());
}

TEST_F(cgroup, rings_are_charged_to_the_memory_cgroup)
{
	long long before = read_number(A "memory.current", "");
	struct wsx_ring big;

	ASSERT_EQ(0, wsx_queue_init(WSX_MAX_ENTRIES, &big, 0));
	/* The mapping, and a copy of each entry that can be in flight. */
	EXPECT_GE(read_number(A "memory.current", "") - before,
		  (long long)(big.params.map_size + big.params.cq_entries * sizeof(struct wsx_sqe)));
}

TEST_HARNESS_MAIN
