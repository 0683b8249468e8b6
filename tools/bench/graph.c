// SPDX-License-Identifier: GPL-2.0-only
/* graph.million: the time for each entry of a graph, against one of a tenth of the size. */

#include <err.h>
#include <libwsx.h>
#include <stdlib.h>

#include "bench.h"

/* Each entry has an id of its own, and waits for those with half and a third of that. */
double run_graph(const struct row *row, const char *contestant)
{
	uint32_t count = strcmp(contestant, "tenth") ? row->count : row->count / 10;
	uint32_t (*lists)[2] = calloc(row->batch, sizeof(*lists));
	struct wsx_ring ring;
	double took;

	if (!lists || wsx_queue_init(row->batch, &ring, 0))
		errx(1, "wsx is not available");
	took = now_ns();
	for (uint32_t id = 1; id <= count; wsx_cq_advance(&ring, row->batch)) {
		for (unsigned int i = 0; i < row->batch; i++, id++) {
			struct wsx_sqe *sqe = wsx_get_sqe(&ring);

			lists[i][0] = id / 2;
			lists[i][1] = id / 3;
			wsx_prep_nop(sqe);
			wsx_sqe_after_list(sqe, lists[i], id < 3 ? 0 : 2);
			sqe->id = id;
		}
		if (wsx_submit_and_wait(&ring, row->batch) != (int)row->batch)
			errx(1, "wsx_submit_and_wait() fell short");
		for (unsigned int i = 0; i < row->batch; i++) {
			if (wsx_cq_at(&ring, i)->res)
				errx(1, "an entry failed");
		}
	}
	took = now_ns() - took;
	wsx_queue_exit(&ring);
	free(lists);
	return took / count;
}
