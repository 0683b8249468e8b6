// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file has no name while it is written, so not even SIGKILL leaves anything.
 * Where the filesystem cannot do that, it has a hidden one.
 */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "output.h"
#include "signals.h"
#include "text.h"

static char *directory, *hidden;
static volatile sig_atomic_t hidden_exists;

static void remove_hidden(void)
{
	if (hidden_exists)
		unlink(hidden);
	hidden_exists = false;
}

static void on_signal(int number)
{
	static const char message[] = "\nwsx: interrupted, so there is no output file\n";

	remove_hidden();
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	signal(number, SIG_DFL);
	raise(number);
}

static _Noreturn void fail(const struct output *output)
{
	if (errno == EEXIST)
		die("%s exists; use --force to replace it", quote(output->name));
	die("%s: %s", quote(output->name), strerror(errno));
}

static void copy_permissions(int fd, const struct stat *source)
{
	mode_t mode = source->st_mode & 0777;

	/* What the source allows its group, or denies it, says nothing of another group. */
	if (fchown(fd, -1, source->st_gid))
		mode &= 0700 | (mode >> 3 & mode & 7) * 011;
	fchmod(fd, mode);
}

static void create(struct output *output, const struct stat *source)
{
	mode_t mode = S_ISREG(source->st_mode) || S_ISBLK(source->st_mode) ? 0600 : 0666;
	unsigned long long random = 0;

	directory = dirname(must(strdup(output->path)));
	if (getrandom(&random, sizeof(random), GRND_INSECURE) < 0 ||
	    asprintf(&hidden, "%s/.wsx-%016llx", directory, random) < 0)
		fail(output);
	atexit(remove_hidden);
	on_interruption(on_signal);

	/* Naming it later takes /proc. */
	output->fd = access("/proc/self/fd", X_OK) ? -1 : open(directory, O_TMPFILE | O_WRONLY, mode);
	if (output->fd < 0) {
		output->fd = open(hidden, O_CREAT | O_EXCL | O_WRONLY, mode);
		hidden_exists = output->fd >= 0;
	}
	if (output->fd < 0)
		fail(output);
	if (S_ISREG(source->st_mode))
		copy_permissions(output->fd, source);
	output->is_new = true;
}

static bool same_storage(const struct stat *a, const struct stat *b)
{
	if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
		return a->st_rdev == b->st_rdev;
	return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void output_open(struct output *output, const char *name, bool force, const struct stat *source)
{
	bool is_stdout = !strcmp(name, "-"), exists;
	struct stat st, out;

	*output = (struct output){
		.name = is_stdout ? "standard output" : name,
		.path = name,
		.fd = STDOUT_FILENO,
		.force = force,
	};
	exists = !(is_stdout ? fstat(STDOUT_FILENO, &st) : stat(name, &st));
	if (!exists && (is_stdout || errno != ENOENT || !*name || strchr(name, 0)[-1] == '/'))
		fail(output);
	if (exists && same_storage(&st, source))
		die("%s is also the input", quote(output->name));

	/* By another name, such as /dev/stdout. */
	if (is_stdout || (exists && !fstat(STDOUT_FILENO, &out) && same_storage(&st, &out))) {
		if (!force && isatty(STDOUT_FILENO))
			die("standard output is a terminal; use -o, or --force");
	} else if (!exists || S_ISREG(st.st_mode)) {
		errno = EEXIST;
		if (!force && (exists || !lstat(name, &st)))
			fail(output);
		/* A link stays, and what it names is replaced. */
		output->path = exists ? realpath(name, NULL) : name;
		if (!output->path)
			fail(output);
		create(output, source);
	} else {
		errno = EEXIST;
		output->fd = S_ISBLK(st.st_mode) && !force ? -1 : open(name, O_WRONLY | O_NOCTTY);
		if (output->fd < 0)
			fail(output);
	}
}

static int link_nameless(int fd, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, path, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

static int give_name(const struct output *output)
{
	if (!hidden_exists && !output->force)
		return link_nameless(output->fd, output->path);
	if (!hidden_exists && link_nameless(output->fd, hidden))
		return -1;
	hidden_exists = true;
	if (!renameat2(AT_FDCWD, hidden, AT_FDCWD, output->path, output->force ? 0 : RENAME_NOREPLACE))
		return 0;
	/* NFS takes no flags. */
	return errno == EINVAL && !output->force ? link(hidden, output->path) : -1;
}

void output_publish(struct output *output)
{
	int dir;

	if (output->is_new) {
		on_interruption(SIG_IGN);
		if (give_name(output))
			fail(output);
		remove_hidden();
		/* So that the name lasts too. A directory may be writable and not readable. */
		dir = open(directory, O_RDONLY | O_DIRECTORY);
		if (dir >= 0 && fsync(dir) && errno != EINVAL)
			fail(output);
	}
	if (close(output->fd))
		fail(output);
}
