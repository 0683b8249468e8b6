/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_DEVICE_H
#define WSX_CLI_DEVICE_H

#include <libwsx.h>

/* Exits, saying what to do, if wsx cannot be used. */
void device_open(struct wsx_ring *ring, unsigned int sq_entries, unsigned int cq_entries);
/* Prints each CPU's counters to standard error. */
void device_print_stats(struct wsx_ring *ring, unsigned long files, double seconds);

#endif
