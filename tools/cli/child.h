/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that wsx trace and wsx doctor watch. */
#ifndef WSX_CLI_CHILD_H
#define WSX_CLI_CHILD_H

#include <stdbool.h>

/* From now on a signal to stop goes to the command, or if there is none ends the watch. */
void child_hold_signals(void);
void child_release_signals(void);
/* Holds them, and starts @argv, unless it is empty, with no shell. Exits if it cannot. */
void child_start(char **argv);
/* Waits up to @seconds. Returns whether the watch is over. */
bool child_wait(double seconds);
/* Its exit status, as a shell would give it. */
int child_status(void);

#endif
