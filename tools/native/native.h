/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_H
#define WSX_NATIVE_H

#include <wsx/executor.h>

/* An executor with a P for each of the "CPUs" 0 to @workers - 1. wsx_executor_destroy() ends it. */
struct wsx_executor *wsx_native_create(unsigned int workers, unsigned int flags);

#endif
