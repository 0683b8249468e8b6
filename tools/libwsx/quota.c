// SPDX-License-Identifier: MIT
/* The CPU quota of the caller's cgroup. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "libwsx.h"

#define MOUNT "/sys/fs/cgroup"

/* Appends the caller's cgroup to @path. */
static int find_cgroup(char *path, size_t room)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX];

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
int wsx_cpu_quota(void)
{
	char path[sizeof(MOUNT) + PATH_MAX + sizeof("/cpu.max")] = MOUNT, *end;
	int err = find_cgroup(path, sizeof(MOUNT) + PATH_MAX);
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
