/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The fields of struct wsx_gauges, as in wsx_counters.h. */
WSX_LEVEL(ps, "Ps in service");
WSX_LEVEL(idle_ps, "Ps that are parked");
WSX_LEVEL(global_len, "Tasks in the global queue");
WSX_LEVEL(polled_len, "Tasks on the list of the poller");
WSX_LEVEL(woken_len, "Tasks on the list of woken waiters");
WSX_LEVEL(len_variance, "The variance of the number of tasks waiting on each P in service");
