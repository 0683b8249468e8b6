// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks a tree with one descriptor, and no stat() where the directory gives
 * types. fts(3) and nftw(3) need one for every file to tell links from files.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"
#include "walk.h"

/* A directory's name ends in '/' here, so that names sort as whole paths do. */
struct listing {
	char **names;
	size_t count, room;
};

static int by_bytes(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

static void note_entry(struct listing *listing, int dir, const struct dirent *entry)
{
	unsigned char type = entry->d_type;
	struct stat st;
	char *name;

	/* One that cannot be examined is kept, so that opening it reports why. */
	if (type == DT_UNKNOWN)
		type = fstatat(dir, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) ?
			DT_REG : IFTODT(st.st_mode);
	if (type != DT_REG &&
	    (type != DT_DIR || !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")))
		return;

	if (listing->count == listing->room) {
		listing->room = 2 * listing->room + 16;
		listing->names = must(reallocarray(listing->names, listing->room, sizeof(name)));
	}
	name = must(malloc(strlen(entry->d_name) + 2));
	stpcpy(stpcpy(name, entry->d_name), type == DT_DIR ? "/" : "");
	listing->names[listing->count++] = name;
}

/* Returns 0 or a negative errno; the entries before an error are kept. */
static int list(struct listing *listing, int dir)
{
	static union {
		struct dirent aligned;
		char bytes[32768];
	} buffer;
	const struct dirent *entry;
	ssize_t len;

	while ((len = getdents64(dir, &buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < len; at += entry->d_reclen) {
			entry = (const struct dirent *)(buffer.bytes + at);
			note_entry(listing, dir, entry);
		}
	}
	len = len ? -errno : 0;
	if (listing->count)
		qsort(listing->names, listing->count, sizeof(char *), by_bytes);
	return len;
}

static void walk_directory(struct hasher *hasher, const char *path, int flags)
{
	int dir = hasher_open(hasher, AT_FDCWD, path, flags | O_DIRECTORY);
	size_t len = strlen(path);
	struct listing listing = {};
	int err = dir < 0 ? dir : list(&listing, dir);

	if (err)
		hasher_add_fd(hasher, path, err);
	for (size_t i = 0; i < listing.count; i++) {
		const char *name = listing.names[i];
		char *child = must(malloc(len + strlen(name) + 2));
		char *end = stpcpy(stpcpy(stpcpy(child, path), path[len - 1] == '/' ? "" : "/"),
				   name);

		if (end[-1] == '/') {
			if (dir >= 0)
				close(dir);
			dir = -1;
			end[-1] = '\0';
			walk_directory(hasher, child, O_NOFOLLOW);
		} else {
			if (dir < 0)
				dir = hasher_open(hasher, AT_FDCWD, path, flags | O_DIRECTORY);
			hasher_add_fd(hasher, child,
				      dir < 0 ? dir : hasher_open(hasher, dir, name, O_NOFOLLOW));
		}
		free(child);
		free(listing.names[i]);
	}
	if (dir >= 0)
		close(dir);
	free(listing.names);
}

void walk(struct hasher *hasher, const char *path)
{
	walk_directory(hasher, path, 0);
}
