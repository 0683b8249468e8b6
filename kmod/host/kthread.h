/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_HOST_KTHREAD_H
#define _WSX_HOST_KTHREAD_H

int wsx_kthreads_init(void);
void wsx_kthreads_exit(void);

#endif /* _WSX_HOST_KTHREAD_H */
