/* SPDX-License-Identifier: GPL-2.0-only */
/* Both kinds of ring, as every row sets them up and waits on them. */
#ifndef WSX_BENCH_RINGS_H
#define WSX_BENCH_RINGS_H

#include <liburing.h>
#include <libwsx.h>

bool have_io_uring(void);
void open_io_uring(struct io_uring *ring, unsigned int entries);
void open_wsx(struct wsx_ring *ring, unsigned int entries, unsigned int flags);
bool have_opcode(unsigned int opcode);

/* These submit @count entries, and return once all have completed. */
void wsx_round(struct wsx_ring *ring, unsigned int count);
void io_uring_round(struct io_uring *ring, unsigned int count);

#endif
