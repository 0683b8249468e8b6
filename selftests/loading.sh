#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The module's parameters, and a client that was built for another wsx.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

PARAMETERS=/sys/module/wsx/parameters

test_bad_parameters_are_refused_and_say_why()
{
	local setting

	unload_wsx
	trap load_wsx EXIT
	for setting in cpus= cpus=x cpus=1-0 cpus=9999 max_spares={0,4097,-1} ring_spares=0; do
		dmesg -c >/dev/null
		fails_with "can't insert" insmod "$MODULES/wsx.ko" "$setting"
		dmesg | grep 'wsx: .* must be'
	done
}

test_cpus_and_max_spares_bound_the_threads()
{
	unload_wsx
	trap 'rmmod wsx_load; unload wsx; load_wsx' EXIT
	insmod "$MODULES/wsx.ko" cpus=1 max_spares=2
	[[ $(<$PARAMETERS/cpus) == 1 && $(threads wsx/1) && ! $(threads 'wsx.*/0') ]]
	echo 100 >$PARAMETERS/stall_ms
	dmesg -c >/dev/null
	insmod "$MODULES/selftests/client/wsx_load.ko" kind=jam
	timeout 60 sh -c 'until dmesg | grep "(wsx), CPU 1.*(3 threads, of at most 3)"; do sleep 0.2; done'
}

test_a_driver_gets_its_queue_while_wsx_has_no_cpu()
{
	local online=/sys/devices/system/cpu/cpu1/online

	unload_wsx
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online; unload wsx; load_wsx' EXIT
	insmod "$MODULES/wsx.ko" cpus=1
	echo 0 >$online
	insmod "$MODULES/selftests/conformance/wq_probe_wsx.ko"
	rmmod wq_probe_wsx
	dmesg | grep "none of wsx's CPUs is online"
}

test_a_client_of_other_headers_is_refused()
{
	local client=$MODULES/tools/examples/modules/wsx_primes.ko offset

	cp "$client" stale.ko
	for offset in $(strings -t d "$client" | awk '$2 ~ /^wsx_headers_/ { print $1 }'); do
		printf x | dd of=stale.ko bs=1 seek=$((offset + 12)) conv=notrunc
	done
	dmesg -c >/dev/null
	fails_with 'unknown symbol' insmod stale.ko
	dmesg | grep 'Unknown symbol wsx_headers_x'
}

run_tests
