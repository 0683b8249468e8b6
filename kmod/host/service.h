/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_HOST_SERVICE_H
#define _WSX_HOST_SERVICE_H

struct wsx_executor;

/* The host serialises these with whatever adds Ps. */
struct wsx_p *wsx_find_p(struct wsx_executor *ex, unsigned int cpu);
void wsx_review_ps(struct wsx_executor *ex, void (*grace)(void));

#endif /* _WSX_HOST_SERVICE_H */
