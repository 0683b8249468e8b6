#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# wsx compress on odd inputs and outputs, and when things go wrong.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_sizes_levels_and_pipes()
{
	local size

	for size in 0 1 262144 $((1 << 20)) $(((1 << 20) + 1)); do
		yes 'some text' | head -c $size >data || true
		wsx compress -f --lz4 data
		lz4 -dc data.lz4 | cmp - data
		wsx compress --lz4 - <data >piped.lz4
		lz4 -dc piped.lz4 | cmp - data
	done
	wsx compress -l 15 data -o - | zstd -dc | cmp - data
	wsx compress -l 1 <(cat data) -o piped.zst
	zstd -dc piped.zst | cmp - data
	wsx compress /proc/version -o version.zst
	zstd -dc version.zst | cmp - /proc/version
	wsx compress data -o /dev/null
	: >empty
	wsx compress empty
	[[ -s empty.zst && -z $(zstd -dc empty.zst) && -c /dev/null ]]
}

test_nothing_is_overwritten_unasked()
{
	echo text >data
	chmod 640 data
	echo precious >data.zst
	ln -s nowhere dangling
	ln data alias
	fails_with 'use --force' wsx compress data
	fails_with 'use --force' wsx compress data -o dangling
	fails_with 'use --force' wsx compress data -o /dev/vdb
	fails_with 'also the input' wsx compress -f data -o alias
	fails_with 'also the input' bash -c 'wsx compress data -o - >>data'
	# Nor a file that appears meanwhile.
	fails_with 'use --force' wsx compress -o late <(sleep 1; echo precious >late)
	[[ $(cat data data.zst late) == $'text\nprecious\nprecious' ]]
	wsx compress -f data -o /dev/stdout >redirected
	ln -s data.zst link
	wsx compress -f data -o link
	[[ -L link && -L /dev/stdout ]]
	cmp redirected data.zst
	rm link redirected
	[[ $(zstd -dc data.zst) == text && $(stat -c %a data.zst) == 640 ]]
	[[ $(echo .* *) == *'alias dangling data data.zst late' && ! $(find . -name '.wsx*') ]]
}

test_bad_usage()
{
	touch data
	fails_with 'one input' wsx compress
	fails_with 'must follow' wsx compress data -o
	fails_with 'not a level' wsx compress -l 16 data
	fails_with 'no levels' wsx compress --lz4 -l 1 data
	fails_with "''\$'\\033''x': No such file" wsx compress $'\ex'
	fails_with 'Is a directory' wsx compress .
	fails_with 'Is a directory' wsx compress data -o .
	fails_with 'No such file' wsx compress data -o missing/out
	fails_with 'not an algorithm' wsx sum -a md5 data
	SHELL=/bin/bash fails_with terminal script -qec 'wsx compress data -o -' /dev/null
	[[ $(ls -A) == data ]]
}

test_full_disk_size_limit_and_read_error_leave_nothing()
{
	head -c 3000000 /dev/urandom >data
	sha256sum data >sum
	mkdir small
	mount -t tmpfs -o size=1m none small
	trap 'umount small' EXIT
	fails_with 'small/out: No space left' wsx compress --lz4 data -o small/out
	fails_with 'No space left' wsx compress --lz4 data -o /dev/full
	fails_with 'File too large' bash -c 'ulimit -f 100; wsx compress --lz4 data -o small/out'
	fails_with 'mem: Input/output error' wsx compress /proc/self/mem -o small/out
	[[ ! $(ls -A small) ]]
	sha256sum -c sum
}

# Starts a compression that would take hours, and waits until it is under way.
start_endless()
{
	truncate -s 1000G big
	"$@" wsx compress big >/dev/null 2>messages &
	until (($(awk '{ print $14 + $15 }' /proc/$!/stat) > 50)); do sleep 0.1; done
}

test_kill_leaves_nothing()
{
	start_endless
	kill -KILL $!
	! wait $! || false
	# Without /proc the file has a hidden name.
	start_endless unshare -m sh -c 'umount -l /proc && exec "$@"' sh
	ls .wsx-*
	kill -TERM $!
	! wait $! || false
	grep interrupted messages
	[[ $(ls -A) == $'big\nmessages' ]]
}

test_input_that_changes_is_an_error()
{
	start_endless
	truncate -s 0 big
	! wait $! || false
	grep 'big changed while' messages
	[[ ! -e big.zst ]]
}

test_memory_stays_bounded_and_a_terminal_gets_progress()
{
	local group=/sys/fs/cgroup/wsx_compress

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo 80M >$group/memory.max
	truncate -s 300M big
	SHELL=/bin/bash script -qec "echo 0 >$group/cgroup.procs; wsx compress big" /dev/null >screen
	grep -E '[0-9]+% done, [0-9.]+ MB, ' screen
	[[ $(zstd -dc big.zst | wc -c) == $((300 << 20)) ]]
	rmdir $group
}

run_tests
