/* SPDX-License-Identifier: GPL-2.0-only */
#define trace_wsx_spawn_enabled()	false
#define trace_wsx_start_enabled()	false
#define trace_wsx_end_enabled()		false
#define trace_wsx_spawn(...)		((void)0)
#define trace_wsx_start(executor, p, number, task, function) ((void)(number))
#define trace_wsx_end(...)		((void)0)
#define trace_wsx_steal(...)		((void)0)
#define trace_wsx_handoff(...)		((void)0)
#define trace_wsx_park(...)		((void)0)
#define trace_wsx_wake(...)		((void)0)
