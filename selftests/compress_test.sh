#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# wsx compress, against zstd and lz4. compress_faults.sh has what goes wrong.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Text, noise and zeros, in two of zstd's frames and many of LZ4's.
test_stock_tools_read_several_frames()
{
	{ cat "$TREE"/sched/*.c; head -c 300000 /dev/urandom; } >data
	echo end | dd of=data bs=1 seek=$((8 << 20)) conv=notrunc 2>/dev/null
	wsx compress data
	wsx compress data -o out.LZ4
	zstd -dc data.zst | cmp - data
	lz4 -dc out.LZ4 | cmp - data
	(($(stat -c %s data.zst) < 350000 && $(stat -c %s out.LZ4) < 400000))
}

test_other_checksums_match_xxhsum()
{
	head -c 300001 /dev/urandom >data
	[[ $(wsx sum -a xxh64 data) == "$(xxhsum -H1 data 2>/dev/null)" ]]
	[[ $(printf 123456789 | wsx sum -a CRC32C) == 'e3069283  -' ]]
}

run_tests
