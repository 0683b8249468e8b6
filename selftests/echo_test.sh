#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The example echo server.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_socat_gets_back_what_it_sent()
{
	insmod "$MODULES/tools/examples/modules/wsx_echo.ko"
	head -c 300000 /dev/urandom >sent
	socat -t 60 - TCP:127.0.0.1:7777,rcvbuf=4096 <sent >received
	cmp sent received

	# Unloading closes the connections that are left.
	exec 6<>/dev/tcp/127.0.0.1/7777
	echo hello >&6
	read -r -u 6 line
	rmmod wsx_echo
	[[ $line == hello && -z $(cat <&6) ]]
}

run_tests
