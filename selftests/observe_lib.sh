# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests of wsx stat, top, trace and doctor.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

export LOAD=$MODULES/selftests/client/wsx_load.ko
# The name that odd_name=1 gives, as every output has it.
export ODD='a"b\134c\012\033[1m <&\377'

# Runs a workload until the test ends.
start_load()
{
	trap 'rmmod wsx_load' EXIT
	insmod "$LOAD" "$@"
}
