#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# wsx sum's names, lists, options and messages.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/sum_lib.sh
. "$(dirname "$0")/sum_lib.sh"

test_long_sparse_file_keeps_its_place()
{
	echo start >sparse
	echo end | dd of=sparse bs=1 seek=$((30 << 20)) conv=notrunc 2>/dev/null
	echo small >small
	same sparse small
}

test_odd_names()
{
	local name

	for name in 'a b' ' lead' '*star' $'new\nline' 'back\slash' $'cr\r' $'\xff\xfe' é - -r \
		"it's" $'\e[31m' 'x) = y'; do
		echo "$name" >"./$name"
	done
	same ./*
	same -- -r ' lead'
	same -b ./*
	same --tag ./*
	same -z ./*
	same_tree .
	wsx sum -r . >/tmp/list
	sha256sum --quiet -c /tmp/list
	wsx sum --quiet -c /tmp/list
	sha256sum --tag ./* | wsx sum --quiet --strict -c
}

test_missing_files_and_directories()
{
	echo text >file
	same file missing . 'no such' $'x\ny' "it's" '' a:b $'\e[0m' file/below file /dev/fd/4
}

test_unreadable_files()
{
	mkdir -p tree/closed
	echo text | tee tree/open tree/secret tree/closed/inner >/dev/null
	chmod 000 tree/secret tree/closed
	chmod 755 .
	chmod 666 /dev/wsx /tmp/messages
	trap 'chmod 600 /dev/wsx' EXIT
	AS=as_nobody same tree/secret tree/open
	AS=as_nobody outcome wsx sum -r tree | diff - <(sha256sum tree/open
		printf '%s: Permission denied\n' tree/closed tree/secret
		echo status 1)
}

test_pipes_that_one_writer_fills_in_turn()
{
	head -c 300000 /dev/urandom >data
	mkfifo one two
	{ cat data >one; cat data >two; } &
	[[ $(wsx sum one data two | cut -c 1-64 | uniq -c) == *"3 $(sha256sum <data | cut -c 1-64)" ]]
}

test_tree_order_and_links()
{
	mkdir -p a a.b a-b/deep/er B empty
	touch a/z a.b/y a-b/deep/er/x a-b/deep0 a0 a.c B/x b
	ln -s a link-to-dir
	ln -s b link-to-file
	ln -s nowhere dangling
	mkfifo fifo
	same_tree .
	same_tree a/
	same_tree empty
	# Names that the user gives are followed, in the order given.
	[[ $(wsx sum -r link-to-file link-to-dir B | cut -c 67- | xargs) == \
		'link-to-file link-to-dir/z B/x' ]]
}

test_more_files_than_descriptors_or_ring_slots()
{
	local i

	mkdir -p "$(printf 'd/%.0s' {1..40})"
	for i in {1..1100}; do
		echo "$i" >"d/$i"
	done
	echo deep >"$(printf 'd/%.0s' {1..40})file"
	sha256sum d/[0-9]* >list
	find d -type f | sort | xargs sha256sum >tree
	(ulimit -n 8; wsx sum d/[0-9]*) | cmp - list
	(ulimit -n 8; wsx sum -r d) | cmp - tree
	(ulimit -n 8; wsx sum --quiet -c list)
}

test_check_results_and_options()
{
	local option

	printf abc | tee good >bad
	sha256sum good bad >list
	echo changed >bad
	printf '%s\n' "$ABC  missing" garbage "$ABC  ." >>list
	head -n 1 list >clean
	tail -n 3 list | head -n 1 >only-missing
	cat clean <(echo garbage) >untidy
	for option in -c --quiet --status --warn --strict --ignore-missing; do
		same -c $option list clean
		same -c $option untidy
		same -c $option only-missing
	done
	same -c no-list . /dev/null
	INPUT=list same -c
	echo "$ABC  -" >dash
	INPUT=good same -c dash
	INPUT=dash same -c
}

test_check_line_formats()
{
	local line

	printf abc | tee good >'a\b'
	for line in "$ABC *good" "$ABC good" "${ABC^^}  good" $'\t '"$ABC  good" \
		"$ABC  good"$'\r' $'\n# note\n\r\n'"$ABC  good" "SHA256 (good) = $ABC" \
		"SHA256(good)= $ABC" "\\$ABC  a\\\\b" "$ABC  a\\b" "\\$ABC  a\\b" "${ABC}0  good" \
		"${ABC:1}  good" "$ABC" "$ABC " "MD5 (good) = $ABC" "SHA256 (good) = ${ABC}0" \
		"$ABC  good"$'\n'"$ABC good" "$ABC"$'\t'good; do
		printf '%s' "$line" >list
		same -c -w list
	done
	printf '\xef\xbb\xbf%s  good\r\n' $ABC >list
	[[ $(wsx sum -c --strict list) == 'good: OK' ]]
}

test_bad_usage_and_full_output()
{
	touch file
	fails_with 'invalid option' wsx sum --bogus
	fails_with 'need --check' wsx sum --quiet file
	fails_with 'meaningless' wsx sum -rc file
	fails_with 'not a command' wsx bogus
	fails_with 'write error' bash -c 'wsx sum file >/dev/full'
	wsx sum --help | grep -q -- --recursive
}

test_terminal_gets_progress_and_no_control_characters()
{
	touch $'\e[31mred'
	SHELL=/bin/bash script -qec "(sleep 2; printf abc) | wsx sum ./*red - && truncate -s 1000G big &&
		timeout --foreground 3 wsx sum big" /dev/null >screen || true
	grep -F "$ABC  -" screen
	grep -F './\033[31mred' screen
	grep -E '0 done, [0-9.]+ MB, ' screen
	[[ -z $(wsx sum <(sleep 1) 2>&1 >/dev/null) ]]
}

test_other_algorithms_print_and_check()
{
	printf 123456789 >digits
	xxhsum -H1 --tag digits 2>/dev/null >list
	wsx sum -a xxh64 --tag digits | cmp - list
	wsx sum -a xxh64 -c list
	printf 'E3069283  digits\r\n' >list
	wsx sum -a crc32c -c list
	fails_with 'no properly formatted' wsx sum -c list
	echo >>digits
	fails_with FAILED wsx sum -a crc32c -c list
}

run_tests
