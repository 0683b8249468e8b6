#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# debugfs, the tracepoints and the watchdog.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/observe_lib.sh
. "$(dirname "$0")/observe_lib.sh"

test_counters_and_trace_agree_on_a_known_workload()
{
	trap 'rmmod wsx_load' EXIT
	wsx trace -b 2 -o trace.json -- insmod "$LOAD" kind=tree odd_name=1
	wsx stat --json >stat.json
	jq -e --arg odd "$ODD" --slurpfile trace trace.json '
		(.executors[] | select(.name == $odd)) as $e |
		[$trace[0].traceEvents[] | select(.pid == $e.id)] as $events |
		def count(f): [$events[] | select(f)] | length;
		$e.total.tasks == 1000 and ([$e.cpus[].tasks] | add) == 1000 and $e.global_len == 0 and
		count(.name == "load_branch [wsx_load]" and .dur > 0) == 1000 and
		count(.ph == "s") == $e.total.steals and count(.ph == "f") == $e.total.steals and
		count(.args.name == $odd + " (executor \($e.id))") > 0 and
		$trace[0].otherData.dropped_events == 0' stat.json
}

test_every_tracepoint_fires()
{
	local event trace=/sys/kernel/tracing

	echo 1 >$trace/events/wsx/enable
	# A ring spawns by the list.
	wsx sum /init
	grep 'wsx_spawn: .* function=wsx_' $trace/trace >/dev/null
	start_load kind=sleepy
	# shellcheck disable=SC2016 # For the inner shell.
	timeout 60 sh -c 'until grep -q wsx_steal $0 && grep -q wsx_handoff $0; do :; done' $trace/trace
	echo 0 >$trace/events/wsx/enable
	grep -v '^#' $trace/trace >events
	for event in spawn start end handoff; do
		grep -q "wsx_$event: executor=.* function=load_sleepy" events
	done
	grep -qE 'wsx_park: executor=[0-9]+ p=[01]$' events
	grep -qE 'wsx_wake: executor=[0-9]+ p=[01]$' events
}

test_watchdog_logs_a_stall_once()
{
	local limit=/sys/module/wsx/parameters/stall_ms

	dmesg -c >/dev/null
	echo 200 >$limit
	start_load kind=stuck odd_name=1
	timeout 60 sh -c 'until dmesg | grep -q "holds up"; do sleep 0.2; done'
	sleep 1
	echo 10000 >$limit
	dmesg | grep 'holds up' >log
	[[ $(wc -l <log) == 1 ]]
	grep -F "($ODD), CPU 0: load_stuck [wsx_load] has been asleep for over 200 ms" log
	grep -E 'holds up (its local queue|its inbox|the global queue); .*\(2 threads, of at most 2\)' log
}

run_tests
