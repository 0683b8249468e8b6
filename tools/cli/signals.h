/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_SIGNALS_H
#define WSX_CLI_SIGNALS_H

#include <signal.h>

/* A signal that is ignored, as under nohup, stays so. */
static inline void catch_signal(int number, void (*handler)(int))
{
	if (signal(number, handler) == SIG_IGN)
		signal(number, SIG_IGN);
}

static inline void on_interruption(void (*handler)(int))
{
	catch_signal(SIGHUP, handler);
	catch_signal(SIGINT, handler);
	catch_signal(SIGTERM, handler);
}

#endif
