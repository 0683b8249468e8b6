// SPDX-License-Identifier: GPL-2.0-only
/* wsx bench: a program of its own, since its peers need a library that the rest does not. */

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "text.h"

int bench_main(int argc, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL), *path;

	/* It may lie beside this tool, and is to time this very tool. */
	if (self && asprintf(&path, "%s:%s", dirname(self), getenv("PATH") ?: "/usr/bin:/bin") > 0)
		setenv("PATH", path, true);
	execvp("wsx-bench", argv);
	die("wsx-bench: %s\nIn wsx's source, with liburing-dev: sudo make install PARTS=bench",
	    strerror(errno));
}
