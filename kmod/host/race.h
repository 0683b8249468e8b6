/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A race point marks a window that is normally too narrow to hit. In a build
 * with WSX_RACE_POINTS=1 a caller may be held up there; otherwise it is nothing.
 */
#ifndef _WSX_HOST_RACE_H
#define _WSX_HOST_RACE_H

#ifdef WSX_RACE_POINTS
void wsx_race_point(void);
#else
#define wsx_race_point() do { } while (0)
#endif

#endif /* _WSX_HOST_RACE_H */
