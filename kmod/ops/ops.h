/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_OPS_OPS_H
#define _WSX_OPS_OPS_H

#include "ring/request.h"

/* table.c */
void wsx_ops_init(void);

/* basic.c */
s64 wsx_nop_run(struct wsx_entry *entry);
s64 wsx_spin_run(struct wsx_entry *entry);
s64 wsx_timeout_run(struct wsx_entry *entry);

/* hash.c */
int wsx_hash_init(void);
void wsx_hash_exit(void);
s64 wsx_sha256_run(struct wsx_entry *entry);

/* io.c */
s64 wsx_read_run(struct wsx_entry *entry);
s64 wsx_write_run(struct wsx_entry *entry);
s64 wsx_copy_run(struct wsx_entry *entry);
s64 wsx_fsync_run(struct wsx_entry *entry);
s64 wsx_poll_run(struct wsx_entry *entry);

#endif /* _WSX_OPS_OPS_H */
