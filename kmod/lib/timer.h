/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_LIB_TIMER_H
#define _WSX_LIB_TIMER_H

void wsx_timers_init(void);
void wsx_timers_exit(void);

#endif /* _WSX_LIB_TIMER_H */
