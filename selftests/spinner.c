// SPDX-License-Identifier: GPL-2.0-only
/* Usage: spinner [WORKERS]. Computes through a ring, for the tests of wsx doctor to watch. */

#include <libwsx.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct wsx_sqe sqes[4];
	struct wsx_cqe cqes[4];
	struct wsx_ring ring;

	for (int i = 0; i < 4; i++)
		wsx_prep_spin(&sqes[i], 150000000);
	return wsx_queue_init(0, &ring, 0) ||
	       (argc > 1 && wsx_set_max_workers(&ring, atoi(argv[1]))) ||
	       wsx_run(&ring, sqes, cqes, 4);
}
