/* SPDX-License-Identifier: GPL-2.0-only */
/* Has the kernel fail the nth allocation or user copy of some of this process's threads. */
#ifndef WSX_SELFTESTS_INJECT_H
#define WSX_SELFTESTS_INJECT_H

#include "common.h"

#define DEBUGFS "/sys/kernel/debug/"

/* The threads' fail-nth files. */
struct victims {
	int count;
	int fds[64];
};

/* By default fail-nth passes over most allocations. Unless it is set, these fail nothing. */
static inline bool widen_injection(void)
{
	return write_text(DEBUGFS "failslab/ignore-gfp-wait", "0") &&
	       write_text(DEBUGFS "failslab/verbose", "0") &&
	       write_text(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "0") &&
	       write_text(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "0") &&
	       write_text(DEBUGFS "fail_page_alloc/min-order", "0") &&
	       write_text(DEBUGFS "fail_page_alloc/verbose", "0") &&
	       write_text(DEBUGFS "fail_usercopy/verbose", "0");
}

/* The caller, or else all other threads, which are the ring's. */
static inline void choose_victims(struct victims *victims, bool workers)
{
	DIR *tasks = opendir("/proc/self/task");
	struct dirent *task;
	char path[300];

	victims->count = 0;
	while ((task = readdir(tasks)) && victims->count < ARRAY_SIZE(victims->fds)) {
		if (!atoi(task->d_name) || (atoi(task->d_name) != gettid()) != workers)
			continue;
		sprintf(path, "%s/fail-nth", task->d_name);
		victims->fds[victims->count++] = openat(dirfd(tasks), path, O_RDWR);
	}
	closedir(tasks);
}

static inline void arm(struct victims *victims, int nth)
{
	char text[16];
	int len = sprintf(text, "%d", nth);

	/* A spare thread may have expired. */
	for (int i = 0; i < victims->count; i++) {
		if (pwrite(victims->fds[i], text, len, 0) != len)
			victims->fds[i] = -1;
	}
}

/* Returns whether a fault was injected. One that is still due may hit these very calls. */
static inline bool disarm(struct victims *victims)
{
	bool injected = false;
	char text[16];

	for (int i = 0; i < victims->count; i++) {
		injected |= pread(victims->fds[i], text, sizeof(text), 0) > 0 && text[0] == '0';
		while (pwrite(victims->fds[i], "0", 1, 0) < 0 && errno == EFAULT)
			;
	}
	return injected;
}

static inline bool is_clean_error(long long res)
{
	return res == -ENOMEM || res == -EFAULT || res == -EAGAIN;
}

#endif
