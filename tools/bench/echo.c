// SPDX-License-Identifier: GPL-2.0-only
/*
 * poll.echo: each of 1,000 connections keeps one request of 64 bytes under way.
 * The figure is the CPU time of the server's threads.
 */

#include <err.h>
#include <errno.h>
#include <glob.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define CONNECTIONS	1000
#define REQUEST		64
/* wsx_echo.ko's; the peers take the next ones. */
#define PORT		7777

struct connection {
	int fd;
	double asked_at;
	unsigned long request[REQUEST / sizeof(long)];
};

static struct server {
	pid_t pid;	/* or 0 for wsx */
	int epoll;
	struct connection connections[CONNECTIONS];
} servers[MAX_CONTESTANTS];

static pid_t start_peer(const char *contestant, int port)
{
	char program[32], number[16];
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	snprintf(program, sizeof(program), "peer-%.*s", (int)strcspn(contestant, "_"), contestant);
	snprintf(number, sizeof(number), "%d", port);
	execlp(program, program, "echo", number, contestant, NULL);
	err(1, "%s", program);
}

static int dial(int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, {} };

	/* A peer may still be starting. */
	for (int tries = 0; tries < 1000; tries++) {
		int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (!connect(fd, (void *)&address, sizeof(address)))
			return fd;
		if (errno != ECONNREFUSED)
			break;
		close(fd);
		usleep(10000);
	}
	err(1, "port %d", port);
}

static void set_up(struct server *server, const char *contestant, int index)
{
	struct rlimit files = { 16384, 16384 };

	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "RLIMIT_NOFILE");
	server->pid = index ? start_peer(contestant, PORT + index) : 0;
	server->epoll = epoll_create1(EPOLL_CLOEXEC);
	for (struct connection *c = server->connections; c < server->connections + CONNECTIONS; c++) {
		struct epoll_event event = { EPOLLIN, { c } };

		c->fd = dial(PORT + index);
		c->request[0] = c->fd;
		if (epoll_ctl(server->epoll, EPOLL_CTL_ADD, c->fd, &event))
			err(1, "epoll");
	}
}

/* The first word of a file of @thread's, or "". */
static const char *first_word(const char *thread, const char *name)
{
	static char word[32];
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", thread, name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%31s", word) != 1)
		word[0] = 0;
	if (file)
		fclose(file);
	return word;
}

static double cpu_ns(const struct server *server)
{
	char pattern[32] = "/proc/[0-9]*";
	glob_t threads;
	double ns = 0;

	if (server->pid)
		snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", server->pid);
	if (glob(pattern, 0, NULL, &threads))
		errx(1, "a server has gone");
	for (char **thread = threads.gl_pathv; *thread; thread++) {
		if (server->pid || !strncmp(first_word(*thread, "comm"), "wsx/", 4))
			ns += atof(first_word(*thread, "schedstat"));
	}
	globfree(&threads);
	return ns;
}

static void ask(struct connection *c)
{
	c->request[1]++;
	c->asked_at = begin_call();
	if (write(c->fd, c->request, REQUEST) != REQUEST)
		err(1, "write");
}

double run_echo(const struct row *row, const char *contestant)
{
	struct epoll_event events[CONNECTIONS];
	unsigned int asked, answered = 0;
	struct server *server = servers;
	char reply[REQUEST];
	double start;

	if (access("/sys/module/wsx_echo", F_OK) || !have_program("peer-go") || !have_program("peer-epoll"))
		return lacking("the example wsx_echo.ko, and what 'make peers' builds");
	while (row->contestants[server - servers] != contestant)
		server++;
	if (!server->epoll)
		set_up(server, contestant, server - servers);
	start = cpu_ns(server);
	start_watch();
	for (asked = 0; asked < CONNECTIONS; asked++)
		ask(&server->connections[asked]);
	while (answered < row->count) {
		int ready = epoll_wait(server->epoll, events, CONNECTIONS, 60000);

		if (ready <= 0)
			errx(1, "%s does not answer", contestant);
		for (int i = 0; i < ready; i++, answered++) {
			struct connection *c = events[i].data.ptr;

			if (read(c->fd, reply, REQUEST) != REQUEST || memcmp(reply, c->request, REQUEST))
				errx(1, "%s gave a wrong answer", contestant);
			end_call(c->asked_at);
			if (asked++ < row->count)
				ask(c);
		}
	}
	stop_watch();
	meter.cpu_ns = cpu_ns(server) - start;
	return meter.cpu_ns / row->count;
}
