/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_HOST_PARAMS_H
#define _WSX_HOST_PARAMS_H

struct wsx_executor;

struct wsx_executor *wsx_create_shared(const char *name, unsigned int flags, int nice);
unsigned int wsx_ring_spares(void);

#endif /* _WSX_HOST_PARAMS_H */
