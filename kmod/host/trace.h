/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints. An executor is its id in debugfs, and a P its CPU. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM wsx

#if !defined(_WSX_HOST_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _WSX_HOST_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(wsx_spawn,
	    TP_PROTO(u32 executor, const void *task, const void *function),
	    TP_ARGS(executor, task, function),
	    TP_STRUCT__entry(__field(u32, executor)
			     __field(const void *, task)
			     __field(const void *, function)),
	    TP_fast_assign(__entry->executor = executor;
			   __entry->task = task;
			   __entry->function = function;),
	    TP_printk("executor=%u task=%p function=%ps", __entry->executor, __entry->task,
		      __entry->function)
);

/* @number counts the P's tasks. After the start, @function is the last that wsx called for it. */
DECLARE_EVENT_CLASS(wsx_turn,
		    TP_PROTO(u32 executor, u32 p, u32 number, const void *task,
			     const void *function),
		    TP_ARGS(executor, p, number, task, function),
		    TP_STRUCT__entry(__field(u32, executor)
				     __field(u32, p)
				     __field(u32, number)
				     __field(const void *, task)
				     __field(const void *, function)),
		    TP_fast_assign(__entry->executor = executor;
				   __entry->p = p;
				   __entry->number = number;
				   __entry->task = task;
				   __entry->function = function;),
		    TP_printk("executor=%u p=%u number=%u task=%p function=%ps", __entry->executor,
			      __entry->p, __entry->number, __entry->task, __entry->function)
);

DEFINE_EVENT(wsx_turn, wsx_start,
	     TP_PROTO(u32 executor, u32 p, u32 number, const void *task, const void *function),
	     TP_ARGS(executor, p, number, task, function)
);

DEFINE_EVENT(wsx_turn, wsx_end,
	     TP_PROTO(u32 executor, u32 p, u32 number, const void *task, const void *function),
	     TP_ARGS(executor, p, number, task, function)
);

TRACE_EVENT(wsx_steal,
	    TP_PROTO(u32 executor, u32 p, u32 victim, u32 tasks),
	    TP_ARGS(executor, p, victim, tasks),
	    TP_STRUCT__entry(__field(u32, executor)
			     __field(u32, p)
			     __field(u32, victim)
			     __field(u32, tasks)),
	    TP_fast_assign(__entry->executor = executor;
			   __entry->p = p;
			   __entry->victim = victim;
			   __entry->tasks = tasks;),
	    TP_printk("executor=%u p=%u victim=%u tasks=%u", __entry->executor, __entry->p,
		      __entry->victim, __entry->tasks)
);

TRACE_EVENT(wsx_handoff,
	    TP_PROTO(u32 executor, u32 p, bool asleep, const void *function),
	    TP_ARGS(executor, p, asleep, function),
	    TP_STRUCT__entry(__field(u32, executor)
			     __field(u32, p)
			     __field(bool, asleep)
			     __field(const void *, function)),
	    TP_fast_assign(__entry->executor = executor;
			   __entry->p = p;
			   __entry->asleep = asleep;
			   __entry->function = function;),
	    TP_printk("executor=%u p=%u asleep=%d function=%ps", __entry->executor, __entry->p,
		      __entry->asleep, __entry->function)
);

DECLARE_EVENT_CLASS(wsx_state,
		    TP_PROTO(u32 executor, u32 p),
		    TP_ARGS(executor, p),
		    TP_STRUCT__entry(__field(u32, executor)
				     __field(u32, p)),
		    TP_fast_assign(__entry->executor = executor;
				   __entry->p = p;),
		    TP_printk("executor=%u p=%u", __entry->executor, __entry->p)
);

DEFINE_EVENT(wsx_state, wsx_park, TP_PROTO(u32 executor, u32 p), TP_ARGS(executor, p));
/* In the waker's context. */
DEFINE_EVENT(wsx_state, wsx_wake, TP_PROTO(u32 executor, u32 p), TP_ARGS(executor, p));

#endif /* _WSX_HOST_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH host
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
