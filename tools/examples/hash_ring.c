// SPDX-License-Identifier: MIT
/* Hashes the files that it is given through the rings, and prints each as it finishes. */
#include <err.h>
#include <fcntl.h>
#include <libwsx.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	unsigned char digests[argc][WSX_SHA256_SIZE];
	struct wsx_ring ring;
	struct wsx_cqe *cqe;
	int ret = wsx_queue_init(argc, &ring, 0);

	if (ret < 0)
		errx(1, "/dev/wsx: %s", strerror(-ret));
	for (int i = 1; i < argc; i++) {
		struct wsx_sqe *sqe = wsx_get_sqe(&ring);

		wsx_prep_sha256_file(sqe, open(argv[i], O_RDONLY), 0, WSX_TO_EOF, digests[i]);
		sqe->user_data = i;
	}
	ret = wsx_submit(&ring);

	for (int left = argc - 1; left; left--) {
		if (ret < 0 || wsx_wait_cqe(&ring, &cqe))
			errx(1, "the ring failed");
		if (cqe->res < 0)
			errx(1, "%s: %s", argv[cqe->user_data], strerror(-cqe->res));
		for (int j = 0; j < WSX_SHA256_SIZE; j++)
			printf("%02x", digests[cqe->user_data][j]);
		printf("  %s\n", argv[cqe->user_data]);
		wsx_cqe_seen(&ring, cqe);
	}
	wsx_queue_exit(&ring);
}
