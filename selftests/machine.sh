#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# For a guest with two nodes of two cores of two threads, whose CPU 7 is
# isolated and whose CPU 6 is offline when wsx loads.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_1_cpu_gets_its_worker_when_it_first_comes_online()
{
	[[ -z $(threads wsx/6) ]]
	echo 1 >/sys/devices/system/cpu/cpu6/online
	[[ -n $(threads wsx/6) ]]
}

test_2_isolated_cpu_has_no_worker()
{
	[[ -n $(threads wsx/5) && -z $(threads wsx/7) ]]
}

test_3_memory_is_local_and_victims_come_nearest_first()
{
	run_client wsx_topology
}

test_4_hotplug_loses_nothing_and_spares_the_isolated_cpu()
{
	run_client wsx_hotplug operations=100000
}

run_tests
