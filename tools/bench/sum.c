// SPDX-License-Identifier: GPL-2.0-only
/* Whole processes that hash a cached tree. The peer is handed the list of files. */

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static void shell(const char *command)
{
	if (system(command))
		errx(1, "failed: %s", command);
}

static double time_process(const char * const *argv)
{
	posix_spawn_file_actions_t files;
	double start;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 0, "/tmp/files", O_RDONLY, 0);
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
	ns = time_process(strcmp(contestant, "wsx") ? peer : wsx);
	shell("sort /tmp/sums | cmp - /tmp/expected");
	return ns / row->count;
}
