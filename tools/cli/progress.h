/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_PROGRESS_H
#define WSX_CLI_PROGRESS_H

#include <libwsx.h>

void progress_start(void);
/*
 * Shows @count and @unit, unless that is NULL, and then the bytes read. Cheap to
 * call often; it draws a few times a second, and only on a terminal.
 */
void progress_update(struct wsx_ring *ring, unsigned long count, const char *unit);
/* Call before any other output. */
void progress_clear(void);
double progress_seconds(void);

#endif
