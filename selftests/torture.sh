#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Runs the torture module: for half of the time alone, and then while CPUs come
# and go and, where the kernel can stop a suspend halfway, workers are frozen.
#
#   WSX_SECONDS  how long (8)
#   WSX_SEED     of its choices (1); the timing is never the same
#   WSX_TASKS    go on until at least so many tasks have run
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

ODDS=/sys/module/wsx/parameters/race_odds
SEED=${WSX_SEED:-1}

rest()
{
	sleep 0.3
}

disturb()
{
	local cpus=(/sys/devices/system/cpu/cpu*/online) cpu

	if [[ -e ${cpus[0]} ]]; then
		cpu=${cpus[RANDOM % ${#cpus[@]}]}
		echo 0 >"$cpu"
		sleep "0.$((RANDOM % 3))"
		echo 1 >"$cpu"
	fi
	if [[ -e /sys/power/pm_test ]] && ((RANDOM % 3 == 0)); then
		echo 0 >/sys/module/suspend/parameters/pm_test_delay
		echo freezer >/sys/power/pm_test
		echo freeze >/sys/power/state
	fi
	rest
}

# Usage: torture MEANWHILE [PARAMETER]...
torture()
{
	local end=$((SECONDS + ${WSX_SECONDS:-8} / 2)) odds=(0 8 64 512) counts=(0)

	RANDOM=$SEED
	[[ ! -e $ODDS ]] || trap 'echo 0 >$ODDS' EXIT
	insmod "$MODULES/selftests/torture/wsx_torture.ko" "seed=$SEED" \
		"deadline_s=${WSX_DEADLINE:-100}" "${@:2}"
	# Until rounds have ended, and each context has made calls.
	while ((SECONDS < end || 2 * counts[0] < ${WSX_TASKS:-1})) || [[ " ${counts[*]} " == *' 0 '* ]]; do
		[[ ! -e $ODDS ]] || echo "${odds[RANDOM % 4]}" >$ODDS
		"$1"
		read -ra counts </sys/module/wsx_torture/parameters/progress
	done
	rmmod wsx_torture
	printf '# torture: %d tasks in %d rounds; calls: %d hardirq, %d softirq, %d task, %d thread\n' \
		"${counts[@]}" >&5
	# A check that fails is a warning.
	! dmesg | grep 'wsx torture:' || false
}

test_every_call_from_every_context()
{
	torture rest cpus_stay=1
}

test_the_same_during_hotplug_and_freezing()
{
	torture disturb
}

run_tests
