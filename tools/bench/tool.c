// SPDX-License-Identifier: GPL-2.0-only
/* Whole processes that hash a cached tree, or compress an archive of it. */

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static double time_process(const char * const *argv, const char *input)
{
	posix_spawn_file_actions_t files;
	double start;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 0, input, O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, 1, "/tmp/sums",
					 O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
	start = now_ns();
	if (posix_spawnp(&pid, argv[0], &files, NULL, (char **)argv, environ) ||
	    waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", argv[0]);
	start = now_ns() - start;
	posix_spawn_file_actions_destroy(&files);
	return start;
}

/* The peer is handed the list of files. */
double run_sum(const struct row *row, const char *contestant)
{
	static const char * const peer[] = { "xargs", "-0", "-P2", "-n800", "sha256sum", NULL };
	static const char * const wsx[] = { "wsx", "sum", "-r", ".", NULL };
	static bool prepared;
	double ns;

	if (chdir(directory))
		err(1, "%s", directory);
	if (!prepared) {
		shell("find . -type f -print0 >/tmp/files");
		shell("/programs/xargs -0 /programs/sha256sum </tmp/files | sort >/tmp/expected");
	}
	prepared = true;
	ns = time_process(strcmp(contestant, "wsx") ? peer : wsx, "/tmp/files");
	shell("sort /tmp/sums | cmp - /tmp/expected");
	return ns / row->count;
}

/* The row's batch is the number of CPUs: one, or all. */
double run_compress(const struct row *row, const char *contestant)
{
	const char * const peer[] = {
		"zstd", "-q", "-3", row->batch == 1 ? "--single-thread" : "-T0", "/tmp/tar", NULL
	};
	static const char * const wsx[] = { "wsx", "compress", "/tmp/tar", NULL };
	bool is_peer = strcmp(contestant, "wsx");
	static off_t sizes[2];
	cpu_set_t all, one = {};
	struct stat st;
	double ns;

	if (chdir(directory))
		err(1, "%s", directory);
	shell("rm -f /tmp/tar.zst; test -e /tmp/tar || tar -cf /tmp/tar .");
	CPU_SET(0, &one);
	if (sched_getaffinity(0, sizeof(all), &all) ||
	    (row->batch == 1 && sched_setaffinity(0, sizeof(one), &one)))
		err(1, "affinity");
	ns = time_process(is_peer ? peer : wsx, "/dev/null");
	sched_setaffinity(0, sizeof(all), &all);

	shell("zstd -dc /tmp/tar.zst | cmp - /tmp/tar");
	sizes[is_peer] = stat("/tmp/tar.zst", &st) ? 0 : st.st_size;
	if (is_peer && sizes[0] > 1.03 * sizes[1])
		errx(1, "wsx wrote %lld bytes and zstd %lld", (long long)sizes[0], (long long)sizes[1]);
	return ns / row->count;
}
