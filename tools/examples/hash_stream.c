// SPDX-License-Identifier: MIT
/* Hashes a string and then a file as one message, by a stream. */
#include <err.h>
#include <fcntl.h>
#include <libwsx.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	unsigned char digest[WSX_SHA256_SIZE];
	struct wsx_sqe sqes[2];
	struct wsx_cqe cqes[2];
	struct wsx_ring ring;
	const char *header;
	int fd, ret;

	if (argc != 3)
		errx(1, "usage: hash_stream HEADER FILE");
	header = argv[1];
	fd = open(argv[2], O_RDONLY);
	if (fd < 0)
		err(1, "%s", argv[2]);
	ret = wsx_queue_init(0, &ring, 0);
	if (ret < 0)
		errx(1, "/dev/wsx: %s", strerror(-ret));

	wsx_prep_sha256(&sqes[0], header, strlen(header), NULL);
	wsx_sqe_set_stream(&sqes[0], 1);
	wsx_prep_sha256_file(&sqes[1], fd, 0, WSX_TO_EOF, digest);
	wsx_sqe_set_stream(&sqes[1], 1);
	ret = wsx_run(&ring, sqes, cqes, 2);
	if (ret < 0 || cqes[1].res < 0)
		errx(1, "hashing: %s", strerror(ret < 0 ? -ret : -cqes[1].res));
	wsx_queue_exit(&ring);

	for (int i = 0; i < WSX_SHA256_SIZE; i++)
		printf("%02x", digest[i]);
	putchar('\n');
}
