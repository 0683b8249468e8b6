// SPDX-License-Identifier: MIT
/* The CPU quota of a process's cgroup. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "libwsx.h"

#define MOUNT "/sys/fs/cgroup"

/* Writes the cgroup's directory to @path, if the process has one. */
static int find_cgroup(pid_t pid, char *path, size_t room)
{
	char line[PATH_MAX];
	FILE *file;

	snprintf(line, sizeof(line), pid ? "/proc/%d/cgroup" : "/proc/self/cgroup", pid);
	file = fopen(line, "re");
	if (!file)
		return -errno;
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "0::", 3))
			snprintf(path, room, MOUNT "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	}
	fclose(file);
	return 0;
}

/* The least of the cgroup's and its ancestors'. */
int wsx_cpu_quota(pid_t pid)
{
	char path[sizeof(MOUNT) + PATH_MAX + sizeof("/cpu.max")] = MOUNT, *end;
	int err = find_cgroup(pid, path, sizeof(MOUNT) + PATH_MAX);
	unsigned long long quota, period, least = INT_MAX;
	FILE *file;

	if (err)
		return err;
	for (end = strchr(path, 0); end >= path + strlen(MOUNT); end = strrchr(path, '/')) {
		memcpy(end, "/cpu.max", sizeof("/cpu.max"));
		file = fopen(path, "re");
		*end = 0;
		if (!file && errno != ENOENT)
			return -errno;
		if (!file)
			continue;
		if (fscanf(file, "%llu %llu", &quota, &period) == 2 && period &&
		    (quota + period - 1) / period < least)
			least = (quota + period - 1) / period;
		fclose(file);
	}
	return least == INT_MAX ? 0 : least;
}
