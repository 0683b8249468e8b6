// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plans the rounds, watches each for a hang, and reports in TAP.
 *
 * WSX_ENTRIES is how many entries the kernel must consume, at the least. WSX_SEED
 * chooses the rounds; it cannot choose how their threads interleave.
 */

#include <glob.h>
#include <kselftest.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "fuzz.h"

#define SLICE		70000
#define HANG_SECONDS	60
#define LEAST_PERCENT	40

struct totals *totals;

/* An odd number, so that each comes in calm rounds and in the others. */
static const unsigned int setups[] = {
	0, WSX_SETUP_POLLED, WSX_SETUP_SPLIT_IO, WSX_SETUP_SYSTEM,
	WSX_SETUP_STEAL_FIRST, WSX_SETUP_POLLED | WSX_SETUP_SPLIT_IO | WSX_SETUP_STEAL_FIRST, 0,
};

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);
	char *end;

	if (!text)
		return otherwise;
	otherwise = strtoull(text, &end, 0);
	if (end == text || *end)
		ksft_exit_fail_msg("%s is not a number\n", name);
	return otherwise;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static int module_users(void)
{
	FILE *file = fopen("/sys/module/wsx/refcnt", "r");
	int users;

	if (!file || fscanf(file, "%d", &users) != 1)
		ksft_exit_fail_msg("wsx is not loaded\n");
	fclose(file);
	return users;
}

static void show_stacks(pid_t pid)
{
	char line[256];
	glob_t paths;
	FILE *file;

	sprintf(line, "/proc/%d/task/*/stack", pid);
	if (glob(line, 0, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		ksft_print_msg("%s\n", paths.gl_pathv[i]);
		file = fopen(paths.gl_pathv[i], "r");
		while (file && fgets(line, sizeof(line), file))
			ksft_print_msg("  %s", line);
		if (file)
			fclose(file);
	}
	globfree(&paths);
}

/* Returns whether the process ended before it had stood still for too long. */
static bool await_exit(pid_t pid)
{
	struct pollfd exited = { syscall(SYS_pidfd_open, pid, 0), POLLIN };
	uint64_t steps;

	do {
		steps = LOAD(totals->steps);
	} while (!poll(&exited, 1, HANG_SECONDS * 1000) && steps != LOAD(totals->steps));
	close(exited.fd);
	return exited.revents & POLLIN;
}

/* Returns what went wrong, or NULL. */
static const char *supervise_round(int idle_users)
{
	pid_t pid = fork();
	double deadline;
	int status;

	if (pid < 0)
		return "it could not start";
	if (!pid)
		run_round();
	if (!await_exit(pid)) {
		show_stacks(pid);
		kill(pid, SIGKILL);
		return "it hung";
	}
	waitpid(pid, &status, 0);
	if (totals->failure[0])
		return totals->failure;
	if (status != (plan.ending == KILLED ? SIGKILL : 0))
		return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited early";
	for (deadline = now() + HANG_SECONDS; module_users() > idle_users; usleep(2000)) {
		if (now() > deadline)
			return "a ring outlived it";
	}
	return NULL;
}

static uint64_t sum(const uint64_t *counts, size_t len)
{
	uint64_t total = 0;

	while (len--)
		total += *counts++;
	return total;
}

static bool every_operation_succeeded(void)
{
	for (unsigned int i = 0; i < nr_operations; i++) {
		if (!totals->successes[operations[i].opcode])
			return false;
	}
	return true;
}

static bool every_ioctl_succeeded_and_failed(void)
{
	for (int i = 0; i < NR_COMMANDS; i++) {
		if (!totals->good_calls[i] || totals->good_calls[i] == totals->calls[i])
			return false;
	}
	return true;
}

/* A short run goes on until it has reached everything, within reason. */
static bool is_enough(uint64_t entries)
{
	return totals->consumed >= entries &&
	       (totals->consumed >= 8 * SLICE ||
		(every_operation_succeeded() && every_ioctl_succeeded_and_failed()));
}

static void show_outcomes(void)
{
	for (const struct operation *op = operations; op < operations + nr_operations; op++)
		ksft_print_msg("%-18s %9ju of %9ju entries succeeded\n", op->name,
			       totals->successes[op->opcode], totals->results[op->opcode]);
	for (int i = 0; i < NR_ERRORS; i++) {
		if (totals->errors[i])
			ksft_print_msg("%-18s %9ju entries\n", strerrorname_np(i),
				       totals->errors[i]);
	}
	for (int i = 0; i < NR_COMMANDS; i++)
		ksft_print_msg("%-18s %9ju of %9ju calls succeeded\n", command_name(i),
			       totals->good_calls[i], totals->calls[i]);
	ksft_print_msg("the second thread meddled %ju times, and cancelled all %ju times\n",
		       totals->meddlings, totals->rescues);
}

int main(void)
{
	uint64_t seed = setting("WSX_SEED", 1), entries = setting("WSX_ENTRIES", SLICE);
	uint64_t successes, results;
	int idle_users = module_users();
	const char *failure = NULL;
	double start = now();
	unsigned int round;

	totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (totals == MAP_FAILED)
		ksft_exit_fail_perror("mmap");
	ksft_print_header();
	ksft_set_plan(4);
	ksft_print_msg("WSX_SEED=%ju WSX_ENTRIES=%ju\n", seed, entries);
	random_state = seed;
	for (round = 0; !failure && !is_enough(entries); round++) {
		plan = (struct plan){
			.seed = random64(),
			.entries = MIN(MAX(entries, SLICE) / (2 * COUNT_OF(setups)), MAX_ROUND),
			.flags = setups[round % COUNT_OF(setups)],
			.calm = round % 2 == 0,
			.ending = ONE_OF(SHUT_DOWN, SHUT_DOWN, CLOSED, EXITED, KILLED),
		};
		failure = supervise_round(idle_users);
	}
	if (failure)
		ksft_print_msg("round %u (%s, setup flags %#x) failed: %s\n", round,
			       plan.calm ? "calm" : "wild", plan.flags, failure);

	successes = sum(totals->successes, WSX_NR_OPCODES);
	results = sum(totals->results, WSX_NR_OPCODES);
	show_outcomes();
	ksft_print_msg("%ju entries, %ju of them by the rings, in %u rounds and %.1f s: %.0f/s\n",
		       totals->consumed, totals->by_rings, round, now() - start,
		       totals->consumed / (now() - start));
	ksft_print_msg("%ju results were checked, and %ju were successes\n", results, successes);
	ksft_test_result(!failure, "rounds_end_with_one_sound_result_for_each_entry\n");
	ksft_test_result(every_operation_succeeded(), "every_operation_succeeded\n");
	ksft_test_result(every_ioctl_succeeded_and_failed(), "every_ioctl_succeeded_and_failed\n");
	ksft_test_result(results && 100 * successes >= LEAST_PERCENT * results,
			 "enough_entries_succeeded\n");
	ksft_finished();
}
