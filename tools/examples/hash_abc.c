// SPDX-License-Identifier: MIT
/* A first task: has the kernel hash three letters. */
#include <err.h>
#include <libwsx.h>
#include <stdio.h>

int main(void)
{
	unsigned char digest[WSX_SHA256_SIZE];
	struct wsx_ring ring;
	struct wsx_sqe sqe;
	struct wsx_cqe cqe;
	int ret = wsx_queue_init(0, &ring, 0);

	if (ret < 0)
		errx(1, "/dev/wsx: %s", strerror(-ret));
	wsx_prep_sha256(&sqe, "abc", 3, digest);
	ret = wsx_run(&ring, &sqe, &cqe, 1);
	if (ret < 0 || cqe.res < 0)
		errx(1, "hashing: %s", strerror(ret < 0 ? -ret : -cqe.res));
	wsx_queue_exit(&ring);

	for (int i = 0; i < WSX_SHA256_SIZE; i++)
		printf("%02x", digest[i]);
	putchar('\n');
}
