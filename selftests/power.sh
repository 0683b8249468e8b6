#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# For the debug kernel, which can stop a suspend once everything is frozen.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_suspend_freezes_between_tasks_and_only_freezable_workqueues()
{
	local side ordinary freezable

	truncate -s 100G big
	wsx sum big &
	insmod "$MODULES/selftests/client/wsx_flood.ko"
	for side in kernel wsx; do
		insmod "$MODULES/selftests/conformance/wq_probe_$side.ko"
	done
	echo 2 >/sys/module/suspend/parameters/pm_test_delay
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state
	sleep 0.2
	(($(</sys/module/wsx_flood/parameters/pause_ms) >= 1500))
	for side in kernel wsx; do
		IFS=, read -r ordinary freezable <"/sys/module/wq_probe_$side/parameters/pause_ms"
		((ordinary < 1500 && freezable >= 1500))
	done
	rmmod wsx_flood wq_probe_{kernel,wsx}
	kill %1
}

test_hotplug_under_the_checkers()
{
	run_client wsx_hotplug operations=1
}

run_tests
