// SPDX-License-Identifier: GPL-2.0-only
/* graph.million: the time for each entry of a graph, against one of a tenth of the size. */

#include <stdlib.h>

#include "bench.h"
#include "rings.h"

/* Each entry has an id of its own, and waits for those with half and a third of that. */
double run_graph(const struct row *row, const char *contestant)
{
	uint32_t count = strcmp(contestant, "tenth") ? row->count : row->count / 10;
	uint32_t (*lists)[2] = must(calloc(row->batch, sizeof(*lists)));
	struct wsx_ring ring;
	double took;

	open_wsx(&ring, row->batch, 0);
	start_watch();
	for (uint32_t id = 1; id <= count; wsx_cq_advance(&ring, row->batch)) {
		double began = begin_call();

		for (unsigned int i = 0; i < row->batch; i++, id++) {
			struct wsx_sqe *sqe = wsx_get_sqe(&ring);

			lists[i][0] = id / 2;
			lists[i][1] = id / 3;
			wsx_prep_nop(sqe);
			wsx_sqe_after_list(sqe, lists[i], id < 3 ? 0 : 2);
			sqe->id = id;
		}
		wsx_round(&ring, row->batch);
		end_call(began);
		for (unsigned int i = 0; i < row->batch; i++) {
			if (wsx_cq_at(&ring, i)->res)
				die("an entry failed");
		}
	}
	took = stop_watch();
	wsx_queue_exit(&ring);
	free(lists);
	return took / count;
}
