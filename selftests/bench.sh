#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# wsx bench: that its rows run and check out, and what it says when they cannot. No time is judged.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

bench()
{
	wsx bench --scratch . --tree "$TREE" --rounds 1 "$@"
}

test_rows_of_each_family_run_and_leave_no_file()
{
	local rows=(fork.roundtrip task.strand task.executor group.then loop.joined sort.small pipeline.small timer.fire
		sync.cond thread.mutex wq.cancel ring.life op.xxh64.small op.zstd.small op.lz4.small
		op.socket.small op.cancel sum.small)

	insmod "$MODULES/tools/bench/kmod/wsx_bench.ko"
	bench --json "${rows[@]}" >json
	unload wsx_bench
	jq -r 'select(.ratio > 0 and .p99.wsx >= .p50.wsx and .cpus[.peer] > 0) | .name' json |
		grep -v '\.ioctl$' | sort | diff - <(printf '%s\n' "${rows[@]}" | sort)
	[[ $(ls) == json ]]
}

test_it_outlives_a_hangup_under_nohup()
{
	(trap '' HUP && exec wsx bench --scratch . --rounds 10 sum.small) &>table &
	until compgen -G 'wsx-bench.*' >/dev/null || [[ -s table ]]; do sleep 0.05; done
	kill -HUP $!
	wait $!
	grep -q '^sum.small' table
}

test_what_is_lacking_is_named()
{
	fails_with 'modprobe wsx_bench' bench spawn.tree
	fails_with "the guest of 'make bench'" bench wq.crypt
	fails_with "no row's name starts with" bench spawn.tre3
	fails_with 'No such file' wsx bench --scratch missing sum.small
	fails_with 'must not hold' bench --tree . sum.small
	mkdir empty
	fails_with 'readable files' bench --tree empty sum.tree
	fails_with 'from 1 to 99' bench --rounds 100
	fails_with 'usermod -aG wsx' as_nobody wsx bench sum.small
	[[ $(wsx bench --list ring.) == $'ring.batch\nring.single\nring.life' ]]
}

run_tests
