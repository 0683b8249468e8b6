// SPDX-License-Identifier: GPL-2.0-only
/*
 * What rows need from outside: a directory, programs and libraries. Commands are
 * fixed text, and reach the user's tree through a link.
 */

#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "tools/cli/signals.h"

static volatile sig_atomic_t interruption;
static char *scratch;
static pid_t owner;

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *where)
{
	return remove(path);
}

static void remove_scratch(void)
{
	if (getpid() == owner && nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS))
		fprintf(stderr, "wsx: cannot remove %s\n", quote(scratch));
}

static void note_interruption(int number)
{
	interruption = number;
}

void check_interruption(void)
{
	if (interruption)
		exit(128 + interruption);
}

int count_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

/* Commands run in other directories, the user's tree among them, and their output is compared. */
static void settle_environment(void)
{
	char *rest = must(strdup(getenv("PATH") ?: "/usr/bin:/bin")), *entry, *path = NULL;
	size_t len;
	FILE *out = must(open_memstream(&path, &len));

	while ((entry = strsep(&rest, ":"))) {
		entry = realpath(*entry ? entry : ".", NULL);
		if (entry && !strchr(entry, ':'))
			fprintf(out, "%s%s", ftell(out) ? ":" : "", entry);
	}
	fclose(out);
	setenv("PATH", len ? path : "/bin", true);
	setenv("LC_ALL", "C", true);
	unsetenv("CDPATH");
}

static bool is_within(const char *path, const char *dir)
{
	size_t len = strlen(dir);

	return !strncmp(path, dir, len) && (len == 1 || !path[len] || path[len] == '/');
}

/* Makes a directory in @parent, and works there until the exit. "tree" in it leads to @tree. */
void enter_scratch(const char *parent, const char *tree)
{
	char *real_parent = realpath(parent, NULL), *real_tree;

	if (!real_parent)
		die("%s: %s", quote(parent), strerror(errno));
	real_tree = realpath(tree, NULL);
	if (!real_tree && strcmp(tree, "/usr/include"))
		die("%s: %s", quote(tree), strerror(errno));
	if (real_tree && is_within(real_parent, real_tree))
		die("the tree must not hold the scratch directory, %s", quote(parent));
	settle_environment();
	on_interruption(note_interruption);
	catch_signal(SIGPIPE, note_interruption);
	if (asprintf(&scratch, "%s/wsx-bench.XXXXXX", real_parent) < 0 || !mkdtemp(scratch))
		die("%s: %s", quote(parent), strerror(errno));
	owner = getpid();
	atexit(remove_scratch);
	if (chdir(scratch) || (real_tree && symlink(real_tree, "tree")))
		die("%s: %s", quote(scratch), strerror(errno));
	free(real_parent);
	free(real_tree);
}

static char *make_command(const char *format, va_list args)
{
	char *command;

	return vasprintf(&command, format, args) < 0 ? must(NULL) : command;
}

bool try_shell(const char *format, ...)
{
	char *command;
	va_list args;
	int status;

	va_start(args, format);
	command = make_command(format, args);
	va_end(args);
	status = system(command);
	free(command);
	if (WIFSIGNALED(status))
		exit(128 + WTERMSIG(status));
	return !status;
}

void shell(const char *format, ...)
{
	char *command;
	va_list args;

	va_start(args, format);
	command = make_command(format, args);
	va_end(args);
	if (!try_shell("%s", command))
		die("failed: %s", command);
	free(command);
}

bool have_program(const char *name)
{
	return try_shell("command -v %s >/dev/null", name);
}

double run_program(long long answer, const char *format, ...)
{
	double ns, call_ns;
	long long given;
	char *command;
	FILE *output;
	va_list args;

	va_start(args, format);
	command = make_command(format, args);
	va_end(args);
	start_watch();
	output = popen(command, "r");
	if (!output || fscanf(output, "%lld %lf", &given, &ns) != 2 || given != answer)
		die("%s gave no right answer", command);
	while (fscanf(output, "%lf", &call_ns) == 1)
		note_call(call_ns);
	if (pclose(output))
		die("%s failed", command);
	stop_watch();
	free(command);
	return ns;
}

/* Peers are not linked in, so that a machine without one only loses its rows. */
void *library_function(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_NOW);

	return handle ? dlsym(handle, name) : NULL;
}

/* Words from a vocabulary of 4,096, which compress about as well as source code. */
void fill_with_text(char *data, size_t size, unsigned int seed)
{
	unsigned long long word = 0;

	for (size_t i = 0; i < size; i++, word >>= 4) {
		if (word) {
			data[i] = 'a' + word % 16;
			continue;
		}
		data[i] = ' ';
		seed = seed * 1664525 + 1013904223;
		word = ((seed >> 20) >> (seed >> 16) % 8) * 0x9e3779b97f4a7c15 >> (20 + seed % 2 * 16);
	}
}
