/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_OPS_OPS_H
#define _WSX_OPS_OPS_H

#include "ring/request.h"

/* basic.c */
s64 wsx_nop_run(struct wsx_request *req);
s64 wsx_spin_run(struct wsx_request *req);

/* hash.c */
int wsx_hash_init(void);
void wsx_hash_exit(void);
void *wsx_sha256_begin(void);
s64 wsx_sha256_run(struct wsx_request *req);

#endif /* _WSX_OPS_OPS_H */
