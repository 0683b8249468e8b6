/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_DEVICE_H
#define WSX_CLI_DEVICE_H

#include <libwsx.h>

/* Exits, saying what to do, if wsx cannot be used. */
void device_open(struct wsx_ring *ring, unsigned int sq_entries, unsigned int cq_entries);
/* For a file of the module's in debugfs or tracefs, which @mount mounts. errno is the error. */
_Noreturn void device_die_of_path(const char *path, const char *mount);
/* Exits if the ring cannot use @opcode, which is one of wsx_codecs.ko. */
void device_need_codec(struct wsx_ring *ring, unsigned int opcode);
/* Returns @ret, which is from submitting, unless it is an error that waiting cannot cure. */
int device_check(int ret);
/* Submits, and waits a short while for @wait_nr results. Returns as wsx_submit(), or -ETIME. */
int device_enter(struct wsx_ring *ring, unsigned int wait_nr);
/* Prints each CPU's counters to standard error. */
void device_print_stats(struct wsx_ring *ring, unsigned long files, double seconds);

#endif
