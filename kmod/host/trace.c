// SPDX-License-Identifier: GPL-2.0-only
/* Defines the tracepoints. */

#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "host/trace.h"
#endif
