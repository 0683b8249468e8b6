// SPDX-License-Identifier: GPL-2.0-only
/* Signals are blocked and waited for, so that the watcher always gets to clean up and report. */

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "text.h"

static sigset_t signals, before;
static pid_t child;
static int status;

void child_hold_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };

	if (sigismember(&signals, SIGCHLD))
		return;
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		sigaddset(&signals, numbers[i]);
	sigprocmask(SIG_BLOCK, &signals, &before);
}

void child_start(char **argv)
{
	posix_spawnattr_t attr;
	int err;

	child_hold_signals();
	if (!*argv)
		return;
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &before);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK);
	err = posix_spawnp(&child, *argv, NULL, &attr, argv, environ);
	posix_spawnattr_destroy(&attr);
	if (err)
		die("%s: %s", quote(*argv), strerror(err));
}

bool child_wait(double seconds)
{
	struct timespec timeout = { seconds, (seconds - (long)seconds) * 1e9 };
	siginfo_t info;
	int number = sigtimedwait(&signals, &info, &timeout);

	if (!child)
		return number > 0 && number != SIGCHLD;
	/* One from the terminal's keys has reached the command too. */
	if (number > 0 && number != SIGCHLD && (info.si_code != SI_KERNEL || number == SIGHUP))
		kill(child, number);
	return waitpid(child, &status, WNOHANG) == child;
}

void child_release_signals(void)
{
	sigprocmask(SIG_SETMASK, &before, NULL);
}

int child_status(void)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
