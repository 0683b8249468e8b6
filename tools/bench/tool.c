// SPDX-License-Identifier: GPL-2.0-only
/* sum.* and compress.*: whole processes, on cached files. */

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define MAX_WORDS 10

/* A directory to run in. "tree" is the user's. */
struct input {
	const char *name;
	unsigned int files;
	size_t size;
};

static const struct input tree = { "tree", 0, 0 }, small = { "small", 1, 5000 },
			  one = { "one", 1, 24 << 20 }, huge = { "huge", 4, 24 << 20 },
			  tiny = { "tiny", 100000, 100 };

/* The peer is handed the list of files. */
#define LIST(input)	"(cd " input " && find . -type f -print0) >list"
#define XARGS(each)	"xargs", "-0", "-P", each
#define TAR		"test -e tar || { tar -cf out -C tree . && mv out tar; }"
#define DIGESTS		"grep -o '[0-9a-f]\\{16\\}  \\./' | sort"
/* The first output stands for the right one, since the peer's must match it too. */
#define SAME_SUMS	"sort out >sorted; test -e expected || cp sorted expected; cmp sorted expected"

static const struct command {
	const char *row;
	const struct input *input;
	bool runs_in_input, one_cpu;
	const char *prepare, *stdin_path, *check;
	const char *words[2][MAX_WORDS];	/* wsx's, and the peer's */
} commands[] = {
	{ "sum.tree", &tree, true, false, LIST("tree"), "list", SAME_SUMS,
	  { { "wsx", "sum", "-r", "." }, { XARGS("-n800"), "sha256sum" } } },
	{ "sum.small", &small, false, false, ":", "/dev/null", SAME_SUMS,
	  { { "wsx", "sum", "small/0/0" }, { "sha256sum", "small/0/0" } } },
	{ "sum.one", &one, false, false, ":", "/dev/null", SAME_SUMS,
	  { { "wsx", "sum", "one/0/0" }, { "sha256sum", "one/0/0" } } },
	{ "sum.input", &one, false, false, ":", "one/0/0", SAME_SUMS,
	  { { "wsx", "sum" }, { "sha256sum" } } },
	{ "sum.huge", &huge, true, false, LIST("huge"), "list", SAME_SUMS,
	  { { "wsx", "sum", "-r", "." }, { XARGS("-n1"), "sha256sum" } } },
	{ "sum.tiny", &tiny, true, false, LIST("tiny"), "list", SAME_SUMS,
	  { { "wsx", "sum", "-r", "." }, { XARGS("-n5000"), "sha256sum" } } },
	{ "sum.check", &tree, false, false,
	  "wsx sum -r tree/ >sums && awk '{ print >(\"part.\" int(NR / 800)) }' sums && printf '%s\\0' part.* >list",
	  "list", SAME_SUMS, { { "wsx", "sum", "-c", "sums" }, { XARGS("-n1"), "sha256sum", "-c" } } },
	/* xxhsum's processes cut each other's lines, so of theirs only the length is compared. */
	{ "sum.xxh64", &tree, true, false,
	  LIST("tree") " && (cd tree && xargs -0 xxhsum -q) <list >serial && <serial " DIGESTS " >expected",
	  "list", "if $peer; then test $(wc -c <out) = $(wc -c <serial); else <out " DIGESTS " | cmp - expected; fi",
	  { { "wsx", "sum", "-a", "xxh64", "-r", "." }, { XARGS("-n800"), "xxhsum", "-q" } } },
	{ "compress.zstd", &tree, false, false, TAR, "/dev/null", "zstd -dc out | cmp - tar",
	  { { "wsx", "compress", "-o-", "tar" }, { "zstd", "-qc", "-3", "-T", "tar" } } },
	{ "compress.one_cpu", &one, false, true, "head -c 4000000 one/0/0 >part", "/dev/null",
	  "zstd -dc out | cmp - part",
	  { { "wsx", "compress", "-o-", "part" }, { "zstd", "-qc", "-3", "--single-thread", "part" } } },
	{ "compress.small", &small, false, false, ":", "/dev/null", "zstd -dc out | cmp - small/0/0",
	  { { "wsx", "compress", "-o-", "small/0/0" }, { "zstd", "-qc", "-3", "small/0/0" } } },
	{ "compress.lz4", &tree, false, false, TAR, "/dev/null", "lz4 -dc out | cmp - tar",
	  { { "wsx", "compress", "--lz4", "-o-", "tar" }, { "lz4", "-qc", "tar" } } },
};

/* A thousand files to a directory. */
static void make_input(const struct input *input)
{
	char *data = must(malloc(input->size + input->files)), path[64];

	fill_with_text(data, input->size + input->files, 1);
	mkdir(input->name, 0700);
	for (unsigned int i = 0; i < input->files; i++) {
		int fd, len = snprintf(path, sizeof(path), "%s/%u", input->name, i / 1000);

		if (i % 1000 == 0)
			mkdir(path, 0700);
		snprintf(path + len, sizeof(path) - len, "/%u", i % 1000);
		fd = open(path, O_WRONLY | O_CREAT, 0600);
		if (fd < 0 || write(fd, data + i, input->size) != (ssize_t)input->size || close(fd))
			die("cannot write the scratch files: %s", strerror(errno));
		check_interruption();
	}
	free(data);
}

static unsigned int count_listed(void)
{
	FILE *list = fopen("list", "r");
	unsigned int count = 0;

	for (int byte; list && (byte = getc_unlocked(list)) != EOF; )
		count += !byte;
	if (list)
		fclose(list);
	return count;
}

/* Gives a peer a thread or a process for each CPU, and each of those at least two turns. */
static const char *fit_to_cpus(const char *word, char fitted[16])
{
	if (word && (!strcmp(word, "-P") || !strcmp(word, "-T")))
		snprintf(fitted, 16, "%s%d", word, count_cpus());
	else if (word && !strncmp(word, "-n", 2))
		snprintf(fitted, 16, "-n%d", MIN(atoi(word + 2), (int)count_listed() / count_cpus() / 2 + 1));
	else
		return word;
	return fitted;
}

static double time_process(const struct command *command, const char * const *words)
{
	const char *argv[MAX_WORDS];
	posix_spawn_file_actions_t files;
	char fitted[MAX_WORDS][16];
	cpu_set_t all, first = {};
	int status, cpu = 0;
	double took;
	pid_t pid;

	sched_getaffinity(0, sizeof(all), &all);
	for (int i = 0; i < MAX_WORDS; i++)
		argv[i] = fit_to_cpus(words[i], fitted[i]);
	while (!CPU_ISSET(cpu, &all))
		cpu++;
	CPU_SET(cpu, &first);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 0, command->stdin_path, O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, 1, "out", O_WRONLY | O_CREAT | O_APPEND, 0600);
	if (command->runs_in_input)
		posix_spawn_file_actions_addchdir_np(&files, command->input->name);
	unlink("out");

	sched_setaffinity(0, sizeof(all), command->one_cpu ? &first : &all);
	start_watch();
	if (posix_spawnp(&pid, argv[0], &files, NULL, (char **)argv, environ) ||
	    waitpid(pid, &status, 0) != pid || status)
		die("%s: %s failed", command->row, argv[0]);
	took = stop_watch();
	sched_setaffinity(0, sizeof(all), &all);
	posix_spawn_file_actions_destroy(&files);
	return took;
}

static bool is_too_large(bool is_peer)
{
	static long long sizes[2];
	struct stat st;

	sizes[is_peer] = stat("out", &st) ? 0 : st.st_size;
	return is_peer && sizes[0] > 1.03 * sizes[1];
}

static bool is_readable_tree(void)
{
	static bool readable;

	readable = readable || try_shell("wsx sum -r tree/ >out && test -s out");
	return readable;
}

double run_tool(const struct row *row, const char *contestant)
{
	static const struct command *prepared;
	const struct command *command = commands;
	const char *peer = row->contestants[1];
	bool is_peer = contestant == peer;
	double ns;

	while (strcmp(command->row, row->name))
		command++;
	if (command != prepared) {
		peer += strncmp(peer, "xargs_", 6) ? 0 : 6;
		if (!have_program(peer))
			return lacking("%s", peer);
		if (strcmp(peer, "sha256sum") && access("/sys/module/wsx_codecs", F_OK))
			return lacking("the codecs: sudo modprobe wsx_codecs");
		if (command->input == &tree && !is_readable_tree())
			return lacking("a directory of readable files: name one with --tree");
		if (access(command->input->name, F_OK))
			make_input(command->input);
		if (!try_shell("rm -f expected; %s && sync -f .", command->prepare))
			return lacking("its input, which could not be prepared");
		prepared = command;
	}
	ns = time_process(command, command->words[is_peer]);
	shell("peer=%s; %s", is_peer ? "true" : "false", command->check);
	if (!strcmp(row->name, "compress.zstd") && is_too_large(is_peer))
		return lacking("an output within 3%% of zstd's");
	return ns;
}
