// SPDX-License-Identifier: GPL-2.0-only
/* A TCP echo server on 127.0.0.1, with a task for each connection and no thread of its own. */

#include <linux/file.h>
#include <linux/in.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/tcp.h>
#include <wsx/poll.h>

static unsigned short port = 7777;
module_param(port, ushort, 0444);

/* A connection, or the listener. */
struct endpoint {
	struct wsx_poll poll;
	struct list_head node;
	struct socket *sock;
	unsigned int sent, len;
	char data[1024];
};

static DEFINE_SPINLOCK(endpoints_lock);
static LIST_HEAD(endpoints);
static bool stopping;
static DECLARE_COMPLETION(all_closed);

static void close_endpoint(struct endpoint *end)
{
	spin_lock(&endpoints_lock);
	list_del(&end->node);
	if (stopping && list_empty(&endpoints))
		complete(&all_closed);
	spin_unlock(&endpoints_lock);
	fput(end->sock->file);
	kfree(end);
}

/* Has the task run again once the socket is ready, or the wait has failed. */
static void await(struct endpoint *end, __poll_t events, u64 timeout_ns)
{
	if (wsx_poll_or_park(&end->poll, end->sock->file, events, timeout_ns) != -EINPROGRESS)
		wsx_yield(wsx_system, &end->poll.task);
}

/* Takes over @sock, even on failure. */
static int open_endpoint(struct socket *sock, void (*fn)(struct wsx_task *))
{
	struct file *file = sock_alloc_file(sock, O_NONBLOCK, NULL);
	struct endpoint *end;

	if (IS_ERR(file))
		return PTR_ERR(file);
	end = kzalloc(sizeof(*end), GFP_KERNEL);
	if (!end) {
		fput(file);
		return -ENOMEM;
	}
	end->sock = sock;
	wsx_poll_init(&end->poll, wsx_system, fn);

	spin_lock(&endpoints_lock);
	list_add(&end->node, &endpoints);
	if (stopping)
		wsx_poll_cancel(&end->poll);
	spin_unlock(&endpoints_lock);
	await(end, EPOLLIN, WSX_NO_TIMEOUT);
	return 0;
}

/* Receives, unless some is still unsent, and then sends. Returns false at the end. */
static bool echo_some(struct endpoint *end)
{
	struct kvec vec = { end->data, sizeof(end->data) };
	struct msghdr msg = {};
	int n;

	if (end->sent == end->len) {
		n = kernel_recvmsg(end->sock, &msg, &vec, 1, vec.iov_len, MSG_DONTWAIT);
		if (n <= 0)
			return n == -EAGAIN;
		end->sent = 0;
		end->len = n;
	}
	vec = (struct kvec){ end->data + end->sent, end->len - end->sent };
	msg = (struct msghdr){ .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	n = kernel_sendmsg(end->sock, &msg, &vec, 1, vec.iov_len);
	end->sent += max(n, 0);
	return n >= 0 || n == -EAGAIN;
}

static void serve(struct wsx_task *task)
{
	struct endpoint *end = container_of(task, struct endpoint, poll.task);

	if (!end->poll.err && echo_some(end))
		await(end, end->sent < end->len ? EPOLLOUT : EPOLLIN, WSX_NO_TIMEOUT);
	else
		close_endpoint(end);
}

static void admit(struct wsx_task *task)
{
	struct endpoint *listener = container_of(task, struct endpoint, poll.task);
	struct socket *sock;
	int err;

	if (listener->poll.err == -ECANCELED) {
		close_endpoint(listener);
		return;
	}
	err = kernel_accept(listener->sock, &sock, O_NONBLOCK) ?: open_endpoint(sock, serve);
	/* Short of memory, a listener stays readable, so wait a while for nothing. */
	if (err && err != -EAGAIN)
		await(listener, 0, 100 * NSEC_PER_MSEC);
	else
		await(listener, EPOLLIN, WSX_NO_TIMEOUT);
}

static int __init echo_init(void)
{
	struct sockaddr_in address = {
		.sin_family		= AF_INET,
		.sin_port		= htons(port),
		.sin_addr.s_addr	= htonl(INADDR_LOOPBACK),
	};
	struct socket *sock;
	int err;

	err = sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP, &sock);
	if (err)
		return err;
	sock_set_reuseaddr(sock->sk);
	tcp_sock_set_nodelay(sock->sk);
	err = kernel_bind(sock, (void *)&address, sizeof(address)) ?:
	      kernel_listen(sock, SOMAXCONN);
	if (!err)
		return open_endpoint(sock, admit);
	sock_release(sock);
	return err;
}
module_init(echo_init);

static void __exit echo_exit(void)
{
	struct endpoint *end;

	spin_lock(&endpoints_lock);
	stopping = true;
	list_for_each_entry(end, &endpoints, node)
		wsx_poll_cancel(&end->poll);
	spin_unlock(&endpoints_lock);
	wait_for_completion(&all_closed);
	wsx_synchronize(wsx_system);
}
module_exit(echo_exit);

MODULE_DESCRIPTION("wsx example: a TCP echo server");
MODULE_LICENSE("GPL");
