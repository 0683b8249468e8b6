#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Loading and unloading wsx and its clients, and what the tool says without it.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

without_wsx()
{
	unload_wsx
	trap load_wsx EXIT
}

test_client_unloads_while_another_floods()
{
	insmod "$MODULES/selftests/client/wsx_flood.ko"
	for _ in {1..5}; do
		insmod "$MODULES/selftests/client/wsx_linger.ko"
		rmmod wsx_linger
	done
	fails_with wsx rmmod wsx
	rmmod wsx_flood
}

test_example_modules()
{
	local name names=(hello spell squares tree turns primes fib ticker)

	for name in "${names[@]}"; do
		insmod "$MODULES/tools/examples/modules/wsx_$name.ko"
	done
	dmesg | grep 'hello, world, from wsx/'
	dmesg | grep 'the strand spelt abcdefghijklmnopqrstuvwxyz$'
	dmesg | grep '4096 squares are right'
	dmesg | grep 'the tree has 1023 nodes'
	dmesg | grep '100 tasks took a turn'
	dmesg | grep '9592 primes below 100000'
	dmesg | grep 'fib(20) is 6765'
	timeout 20 sh -c 'until grep .. /sys/module/wsx_ticker/parameters/ticks; do :; done'
	rmmod "${names[@]/#/wsx_}"
}

test_open_device_holds_the_module_and_codecs_are_optional()
{
	unload wsx_codecs
	trap 'insmod "$MODULES/wsx_codecs.ko"' EXIT
	fails_with wsx rmmod wsx 3</dev/wsx
	fails_with 'insmod wsx_codecs.ko' wsx sum -a xxh64 /dev/null
	fails_with 'insmod wsx_codecs.ko' wsx compress /init -o out
	[[ ! -e out ]]
}

test_one_pinned_worker_for_each_cpu()
{
	local cpu

	for ((cpu = 0; cpu < $(nproc); cpu++)); do
		# Once any spares have expired.
		timeout 20 sh -c "until [ \$(grep -lsx wsx/$cpu /proc/*/comm | wc -l) = 1 ]; do sleep 1; done"
		grep -x "Cpus_allowed_list:.$cpu" "/proc/$(threads "wsx/$cpu")/status"
	done
}

test_unloading_leaves_no_thread_and_the_tool_says_what_to_do()
{
	without_wsx
	[[ ! -e /dev/wsx && -z $(threads 'wsx.*') ]]
	fails_with 'sudo insmod wsx.ko' wsx sum /dev/null
	fails_with 'sudo insmod wsx.ko' wsx stat
}

test_tool_explains_a_missing_permission()
{
	fails_with 'chgrp GROUP /dev/wsx' as_nobody wsx sum /dev/null
}

test_tool_explains_a_missing_device_node()
{
	fails_with --device unshare -m sh -c 'mount -t tmpfs none /dev && wsx sum'
}

# Lockdown cannot be left again, so this stands a file in for the kernel's.
test_tool_explains_secure_boot()
{
	without_wsx
	fails_with mokutil unshare -m sh -c 'mount -t tmpfs none /sys/kernel && mkdir /sys/kernel/security &&
		echo "none [integrity] confidentiality" >/sys/kernel/security/lockdown && wsx sum'
}

run_tests
