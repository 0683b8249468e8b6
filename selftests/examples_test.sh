#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The programs of tools/examples, which the manual quotes.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/sum_lib.sh
. "$(dirname "$0")/sum_lib.sh"

test_hash_abc()
{
	[[ $(hash_abc) == "$ABC" ]]
}

test_hash_ioctl()
{
	hash_ioctl | diff - <(echo "$ABC  abc"
		printf 'work stealing' | sha256sum | sed 's/-$/work stealing/')
}

test_hash_ring()
{
	printf abc >abc
	hash_ring abc /init | sort | diff - <(sha256sum abc /init | sort)
}

test_hash_stream()
{
	printf bc >./bc
	[[ $(hash_stream a bc) == "$ABC" ]]
}

# Three blocks, of which the last is short.
test_zstd_graph()
{
	head -c 600000 /dev/urandom >data
	zstd_graph data data.zst
	[[ $(zstd -dc data.zst | sha256sum) == $(sha256sum <data) ]]
}

run_tests
