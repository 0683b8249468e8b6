#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Fails each allocation of the modules' init functions in turn. KUnit does that
# for the threads that an executor starts.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

NTH=/sys/module/wsx_saboteur/parameters/nth

# Usage: fail_in_turn MODULE LEAST_FAILURES
fail_in_turn()
{
	local nth=0 left=0 failures=0 message

	insmod "$MODULES/selftests/client/wsx_saboteur.ko"
	while ((left == 0)); do
		echo $((++nth)) >$NTH
		# Not busybox's, which would try again by another system call.
		if message=$(/usr/sbin/insmod "$MODULES/$1.ko" 2>&1); then
			unload "$1"
		else
			[[ $message == *'Cannot allocate memory' ]]
			((++failures))
		fi
		left=$(<$NTH)
	done
	rmmod wsx_saboteur
	echo "# $1: $((nth - 1)) faults, of which $failures failed the load" >&5
	((failures >= $2))
}

test_1_codecs()
{
	unload wsx_codecs
	fail_in_turn wsx_codecs 1
}

test_2_wsx()
{
	unload wsx
	fail_in_turn wsx 20
	[[ ! -e /dev/wsx && -z $(threads 'wsx.*') ]]
	load_wsx
	[[ $(wsx sum /init) == "$(sha256sum /init)" ]]
}

run_tests
