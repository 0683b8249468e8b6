# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the scripts that run tests from the host: building, guests, and counting results.

set -uo pipefail
cd "$(dirname "$0")/.." || exit

source=$(tools/vm/kernel source) || exit
KSELFTEST=$source/tools/testing/selftests
results=build/${0##*/}.log
machine=()
mkdir -p build
: >"$results"
truncate -s 1M build/disk

# Logs a command's output, and shows all of it but passes and the harness's chatter.
record()
{
	local name=$1 status line chatter='^(ok [^#]*$|TAP|1\.\.|# +(RUN|OK|Start|PASSED|Totals))'

	shift
	echo "== $name"
	"$@" 2>&1 | while IFS= read -r line || [[ $line ]]; do
		# A line at a time, since two of these may run at once.
		echo "$line" >>"$results"
		[[ $line =~ $chatter ]] || echo "$line"
	done
	status=${PIPESTATUS[0]}
	((status == 0)) || echo "not ok $name exited with $status" | tee -a "$results"
	return "$status"
}

# The same, for a command that is one check in itself.
check()
{
	record "$@" && echo "ok $1" >>"$results"
}

# The last line, and the exit status.
summarise()
{
	local skipped failed

	skipped=$(grep -acE '^ok .*# SKIP' "$results")
	failed=$(grep -ac '^not ok' "$results")
	echo "$(($(grep -ac '^ok' "$results") - skipped)) passed, $failed failed, $skipped skipped"
	((failed == 0))
}

build_programs()
{
	make -s "-j$(nproc)" WERROR=-Werror "KSELFTEST=$KSELFTEST" "$@"
}

# Usage: build_modules KERNEL [KBUILD_ARGUMENT]...
#
# The stock kernel tests the code as users get it. The debug build has all the
# sources, and sparse is too old for the newest kernel's headers.
build_modules()
{
	local more=()

	[[ $1 == stock ]] || more=(WSX_RACE_POINTS=1)
	[[ $1 != debug ]] || more+=(C=2 CF=-Wsparse-error)
	[[ $1 != clang ]] || more+=(-k CC=clang KBUILD_MODPOST_WARN=1)
	[[ $1 != gcov ]] ||
		more+=(GCOV_PROFILE=y CFLAGS_KCSAN= 'CFLAGS_GCOV=--coverage -fprofile-update=atomic')
	tools/vm/modules "$1" WSX_DEVEL=1 W=1 KCFLAGS=-Werror "${more[@]}" "${@:2}"
}

# Usage: in_guest KERNEL [NAME=VALUE]... PROGRAM..., with more options for the runner in "machine".
in_guest()
{
	local kernel=$1 modules=$PWD/build/modules/$1 options=() item settings=()

	shift
	while [[ $1 == *=* ]]; do
		settings+=("$1")
		shift
	done
	for item in "$@" selftests/*lib.sh /usr/lib/locale/C.utf8/LC_CTYPE \
		"$KSELFTEST/kselftest/ktap_helpers.sh" "$modules"/wsx.ko \
		"$modules"/{kmod/tests,selftests/*,tools/examples/modules,tools/bench/kmod}/*.ko; do
		[[ ! -e $item ]] || options+=(-f "$item")
	done
	[[ $kernel == arm64 ]] || for item in build/bin/wsx build/examples/* sha256sum xargs sort \
		setpriv script timeout socat zstd lz4 xxhsum jq tmux build/selftests/spinner build/bin/wsx-bench; do
		options+=(-p "$item")
	done
	[[ $kernel == arm64 ]] || for item in $(tools/bench/libraries); do
		options+=(-f "$item")
	done
	[[ $kernel != kcsan ]] || options+=(-a "kcsan.skip_watch=200 kcsan.udelay_task=20")
	tools/vm/run -k "$kernel" -t 1800 -m 1024 "${options[@]}" -f selftests/guest -d kmod \
		-n "$modules/wsx_codecs.ko" "${machine[@]}" \
		-q -drive -q file=build/disk,format=raw,if=virtio,readonly=on -- \
		selftests/guest "MODULES=$modules" "TREE=$PWD/kmod" "${settings[@]}" \
		"KTAP_HELPERS=$KSELFTEST/kselftest/ktap_helpers.sh" "$@"
}

on_two_nodes()
{
	local node machine=(-c "8,sockets=2,cores=2,threads=2" -q -cpu -q "max,vendor=GenuineIntel"
		-a "isolcpus=7 wsx_offline=6")

	for node in 0 1; do
		machine+=(-q -object -q "memory-backend-ram,id=ram$node,size=512M"
			-q -numa -q "node,memdev=ram$node,cpus=$((4 * node))-$((4 * node + 3))")
	done
	in_guest "$1" selftests/machine.sh
}
