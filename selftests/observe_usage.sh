#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# wsx stat, top, trace and doctor, as their users see them.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/observe_lib.sh
. "$(dirname "$0")/observe_lib.sh"

# Usage: diagnoses CAUSE ARGUMENT..., for just that one.
diagnoses()
{
	local status=0

	wsx doctor "${@:2}" >report || status=$?
	cat report
	[[ $status == 2 && $(sed -n 's/^[^ ].*): //p' report) == "$1." ]]
	grep Remedy report
}

test_doctor_finds_failed_stealing()
{
	start_load kind=pinned odd_name=1
	diagnoses 'stealing fails' -t 1
	grep -F "$ODD (executor" report
	grep 'waited on CPU 1' report
}

test_doctor_finds_a_stall()
{
	start_load kind=stuck
	diagnoses 'a stall' -t 2.5
	grep -F 'load_stuck [wsx_load]' report
}

test_doctor_finds_overload()
{
	start_load kind=overload
	diagnoses overload -t 1.5
}

test_doctor_finds_long_tasks_by_name()
{
	start_load kind=long
	diagnoses 'long tasks ahead of short ones' -t 1.5
	grep -F 'load_long [wsx_load]' report
}

test_doctor_finds_small_tasks()
{
	start_load kind=tiny
	diagnoses 'tasks too small' -t 1
}

test_doctor_finds_blocking()
{
	start_load kind=sleepy
	diagnoses 'heavy blocking' -t 1.5
	grep -F 'load_sleepy [wsx_load]' report
}

test_doctor_finds_more_ps_than_the_quota()
{
	local group=/sys/fs/cgroup/wsx_doctor

	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo 90000 100000 >$group/cpu.max
	diagnoses 'more Ps than the quota' -- sh -c "echo 0 >$group/cgroup.procs; exec spinner 2"
	wsx doctor -- sh -c "echo 0 >$group/cgroup.procs; exec spinner"
	timeout 20 sh -c "until rmdir $group; do sleep 0.1; done"
}

test_doctor_finds_nothing_in_healthy_work()
{
	wsx doctor -t 0.3 | grep 'No task ran'
	# From the cache, or else it does block heavily.
	wsx sum -r "$TREE" >/dev/null
	wsx doctor -- wsx sum -r "$TREE" | grep 'Nothing is wrong'
	start_load kind=healthy
	wsx doctor -t 1.5 | grep 'Nothing is wrong'
	fails_with 'ended with status 3' wsx doctor -- sh -c 'exit 3'
}

test_stat_has_every_counter_in_each_form_and_names_stay_text()
{
	start_load kind=stuck odd_name=1
	wsx stat >table
	wsx stat --all >all
	wsx stat --prometheus >metrics
	wsx stat --json >json
	grep -F "$ODD (executor" table
	[[ $(wc -L <table) -le 80 && $(cat table all metrics json | tr -d ' -~\n') == '' ]]
	for name in $(jq -r '.executors[0].cpus[0] | del(.cpu, .waits) | map_values(numbers) | keys[]' json); do
		grep -q "^$name " all
		grep -qE "^wsx_${name%_[nu]s}(_seconds)?(_total)?\{" metrics
	done
	grep -F 'wsx_threads{id=' metrics | grep -F 'executor="a\"b\\134c\\012\\033[1m <&\\377",cpu="0"} 2'
	! grep -vE '^(# (HELP|TYPE) wsx_|wsx_[a-z_]+\{id="[0-9]+",.*"\} [0-9.]+$)' metrics || false
}

test_top_in_a_terminal()
{
	local -x LC_ALL=C.UTF-8 SHELL=/bin/bash

	start_load kind=healthy odd_name=1
	# shellcheck disable=SC2016 # For the inner shell.
	tmux -f /dev/null new-session -d -x 80 -y 24 'TERM=screen wsx top -d 0.2; echo "left with $?"; sleep 60'
	shows()
	{
		timeout 30 sh -c 'until tmux capture-pane -p | grep -q "$@"; do sleep 0.1; done' sh "$@"
	}
	shows -F "$ODD (executor"
	shows -E '^ +[01] +[1-9][0-9]? +[0-9]+ +[0-9]+ +[1-9][0-9]{1,3} '
	tmux resize-window -x 30 -y 8
	tmux send-keys NPage NPage NPage NPage
	shows -F 'a"b'
	tmux send-keys q
	shows 'left with 0'
	tmux kill-server
}

test_trace_draws_a_picture_and_owns_up_to_drops()
{
	start_load kind=tiny odd_name=1
	wsx trace -b 1 -o picture.svg -- sleep 0.5 2>messages
	grep 'events were dropped' messages
	grep 'events were dropped' picture.svg
	grep -F '>a&#34;b\134c\012\033[1m &#60;&#38;\377 (executor' picture.svg
	grep -F 'load_tiny [wsx_load]' picture.svg
	(($(wc -c <picture.svg) < 500000))
}

test_trace_names_a_ring_that_has_ended_and_cleans_up()
{
	local status=0

	wsx trace -b 2 -o trace.json -- sh -c 'wsx sum /init; exit 7' || status=$?
	[[ $status == 7 ]]
	jq -e 'any(.traceEvents[]; .name == "wsx_sha256_run [wsx]") and
		any(.traceEvents[].args.name | strings; startswith("wsx (executor"))' trace.json
	wsx trace -b 2 -o stopped.json -- sh -c "touch started; exec sleep 600" &
	until [[ -e started ]]; do sleep 0.1; done
	kill $!
	wait $! || status=$?
	[[ $status == 143 ]]
	jq -e .traceEvents stopped.json

	echo precious >kept
	fails_with 'No such file' wsx trace -b 2 -o kept -- no-such-command
	fails_with 'No space left' wsx trace -b 2 -o /dev/full -- true
	[[ $(<kept) == precious && ! $(ls /sys/kernel/tracing/instances) ]]
}

test_bad_usage_and_missing_rights()
{
	fails_with 'Run this as root' as_nobody wsx stat
	fails_with 'Run this as root' as_nobody wsx doctor
	fails_with 'mount -t debugfs' unshare -m sh -c 'umount /sys/kernel/debug; wsx stat'
	fails_with 'mount -t tracefs' unshare -m sh -c 'umount /sys/kernel/tracing; wsx trace -o x true'
	fails_with 'choose one' wsx stat --json --all
	fails_with 'needs a terminal' wsx top
	fails_with 'not a number of seconds' wsx doctor -t nan
	fails_with 'needs -o FILE' wsx trace -- true
}

run_tests
