#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Loads, uses and unloads wsx WSX_RELOADS times (1000).
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# In KiB: what the kernel cannot give back.
kernel_memory()
{
	echo 3 >/proc/sys/vm/drop_caches
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}

test_reloading_leaves_nothing_behind()
{
	local turn turns=${WSX_RELOADS:-1000} before growth sum

	sum=$(sha256sum /init)
	unload_wsx
	trap load_wsx EXIT
	# The kernel's caches take the first turns to settle.
	for ((turn = -turns / 10; turn < turns; turn++)); do
		((turn)) || before=$(kernel_memory)
		insmod "$MODULES/wsx.ko"
		((turn % 10)) || [[ $(wsx sum /init) == "$sum" ]]
		rmmod wsx 2>/dev/null || unload wsx
	done
	growth=$(($(kernel_memory) - before))
	echo "# $turns reloads: the kernel grew by $growth KiB" >&5
	[[ ! -e /dev/wsx && -z $(threads 'wsx.*') ]]
	# One P is more than 4 KiB. Anything smaller is for kmemleak to find.
	((growth < 2 * turns))
}

run_tests
