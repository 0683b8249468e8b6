#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# For the stock kernel, since the checkers would make these take many minutes.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_published_answers()
{
	run_client wsx_answers
}

test_a_million_operations_during_hotplug()
{
	run_client wsx_hotplug
}

test_10000_waiting_sockets_need_no_thread()
{
	local fd fds=() line before

	insmod "$MODULES/tools/examples/modules/wsx_echo.ko"
	ulimit -n 16384
	before=$(threads 'wsx/.*' | wc -l)
	# Bash searches for a free number, unless it is given one.
	for ((fd = 300; fd < 10300; fd++)); do
		eval "exec $fd<>/dev/tcp/127.0.0.1/7777"
		fds+=("$fd")
	done
	for fd in "${fds[@]}"; do
		echo >&"$fd"
	done
	for fd in "${fds[@]}"; do
		read -r -u "$fd" line
	done
	# Accepting may sleep, and the spares that this started take some seconds to expire.
	until (($(threads 'wsx/.*' | wc -l) <= before)); do
		((SECONDS < 600))
		sleep 1
	done
	echo last >&10299
	read -r -u 10299 line
	[[ $line == last ]]
	rmmod wsx_echo
}

run_tests
