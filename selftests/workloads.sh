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

run_tests
