// SPDX-License-Identifier: MIT
/* Hashes two strings with one plain ioctl: no library and no mapping. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wsx.h>

int main(void)
{
	static const char * const words[] = { "abc", "work stealing" };
	unsigned char digests[2][WSX_SHA256_SIZE];
	struct wsx_sqe tasks[2];
	struct wsx_cqe results[2];
	struct wsx_run run = { .sqes = (uintptr_t)tasks, .cqes = (uintptr_t)results, .count = 2 };
	int fd = open("/dev/wsx", O_RDWR);

	for (int i = 0; i < 2; i++)
		tasks[i] = (struct wsx_sqe){
			.opcode = WSX_OP_SHA256,
			.in = { (uintptr_t)words[i], strlen(words[i]), .kind = WSX_OPERAND_MEMORY },
			.out = { (uintptr_t)digests[i], WSX_SHA256_SIZE, .kind = WSX_OPERAND_MEMORY },
		};
	if (fd < 0 || ioctl(fd, WSX_IOC_RUN, &run))
		err(1, "/dev/wsx");

	for (int i = 0; i < 2; i++) {
		if (results[i].res < 0)
			errx(1, "%s: %s", words[i], strerror(-results[i].res));
		for (int j = 0; j < WSX_SHA256_SIZE; j++)
			printf("%02x", digests[i][j]);
		printf("  %s\n", words[i]);
	}
}
