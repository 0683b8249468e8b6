// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: peer-epoll echo PORT epoll|epoll_one_thread
 *
 * An echo server whose threads share nothing. It is edge-triggered, and takes a
 * short read for the last, so a request costs two system calls.
 */

#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define BATCH 1024

static int port;

static void watch(int epoll, int fd, unsigned int mode)
{
	struct epoll_event event = { EPOLLIN | mode, { .fd = fd } };

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll");
}

static void echo(int fd)
{
	char data[1024];
	ssize_t len;

	do {
		len = recv(fd, data, sizeof(data), MSG_DONTWAIT);
		if (!len || (len > 0 && send(fd, data, len, MSG_NOSIGNAL) != len))
			close(fd);
	} while (len == sizeof(data));
}

static void *serve(void *unused)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, {} };
	int listener = socket(AF_INET, SOCK_STREAM, 0), epoll = epoll_create1(0), on = 1;
	struct epoll_event events[BATCH];

	if (setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on)) ||
	    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    bind(listener, (void *)&address, sizeof(address)) || listen(listener, SOMAXCONN))
		err(1, "port %d", port);
	watch(epoll, listener, 0);
	for (;;) {
		for (int i = 0, ready = epoll_wait(epoll, events, BATCH, -1); i < ready; i++) {
			if (events[i].data.fd == listener)
				watch(epoll, accept(listener, NULL, NULL), EPOLLET);
			else
				echo(events[i].data.fd);
		}
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 4)
		errx(1, "usage: peer-epoll echo PORT epoll|epoll_one_thread");
	port = atoi(argv[2]);
	for (int i = 1; i < sysconf(_SC_NPROCESSORS_ONLN) && !strcmp(argv[3], "epoll"); i++) {
		if (pthread_create(&thread, NULL, serve, NULL))
			errx(1, "cannot start a thread");
	}
	serve(NULL);
}
