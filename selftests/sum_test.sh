#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# wsx sum on each kind of input.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/sum_lib.sh
. "$(dirname "$0")/sum_lib.sh"

test_sizes_around_blocks_pages_and_chunks()
{
	local size

	for size in 0 1 55 56 64 4095 4096 4097 65536 65537 262143 262144 262145 1000001; do
		head -c $size /dev/urandom >size$size
	done
	same ./* size0 size0
}

test_standard_input()
{
	head -c 1500000 /dev/urandom >data
	INPUT=data same
	INPUT=data same data - -
	same -
	[[ $(printf abc | wsx sum) == "$ABC  -" ]]
	[[ $(dd if=data bs=1000 2>/dev/null | wsx sum) == $(sha256sum <data) ]]
	# From where the descriptor stands.
	printf 'line\nabc' >partly
	[[ $({ read -r; wsx sum; } <partly) == "$ABC  -" ]]
	fails_with 'Bad file descriptor' bash -c 'wsx sum <&-'
}

test_what_workers_may_not_read()
{
	same /proc/version /proc/filesystems /sys/devices/system/cpu/online /dev/null \
		/proc/self/mem /proc/self/clear_refs
	same_tree /sys/devices/system/cpu/cpu0/topology
}

test_ext4_and_its_block_device()
{
	same_tree "$TREE"
	wsx sum -r --stats "$TREE" 2>&1 >/dev/null | grep -E '^ +[0-9]+ +[1-9]'
	echo data | dd of="$TREE/sparse" bs=1 seek=3000000 2>/dev/null
	same "$TREE/sparse"
	rm "$TREE/sparse"
	same /dev/vdb
}

run_tests
