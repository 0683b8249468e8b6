/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_HOST_ROSTER_H
#define _WSX_HOST_ROSTER_H

struct pid;
struct wsx_executor;

void wsx_roster_init(void);
void wsx_roster_exit(void);
/* Gives @ex its name and id. @owner is NULL for kthreads. Both sleep. */
int wsx_roster_add(struct wsx_executor *ex, const char *name, struct pid *owner);
/* Before @ex is freed; does nothing if it was never added. */
void wsx_roster_remove(struct wsx_executor *ex);

#endif /* _WSX_HOST_ROSTER_H */
