#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# For the debug kernel, which can stop a suspend once everything is frozen.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_suspend_freezes_between_tasks()
{
	truncate -s 100G big
	wsx sum big &
	insmod "$MODULES/selftests/client/wsx_flood.ko"
	echo 2 >/sys/module/suspend/parameters/pm_test_delay
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state
	sleep 0.2
	(($(</sys/module/wsx_flood/parameters/pause_ms) >= 1500))
	rmmod wsx_flood
	kill %1
}

test_hotplug_under_the_checkers()
{
	run_client wsx_hotplug operations=1
}

run_tests
