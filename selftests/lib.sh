# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For test scripts: every function named test_* is a test, which runs in a new
# directory and fails at its first failing command.

# shellcheck source=/dev/null
. "$KTAP_HELPERS"

run_tests()
{
	local tests name log scratch

	mapfile -t tests < <(compgen -A function test_)
	ktap_print_header
	ktap_set_plan ${#tests[@]}
	scratch=$(mktemp -d) && chmod 755 "$scratch" || exit
	log=$scratch/log
	for name in "${tests[@]}"; do
		(
			cd "$(mktemp -dp "$scratch")" || exit
			set -eEo pipefail
			trap 'echo "line $LINENO: $BASH_COMMAND"' ERR
			"$name"
		) 5>&1 &>"$log"
		# shellcheck disable=SC2181 # As a condition, the subshell would ignore -e.
		if (($? == 0)); then
			ktap_test_pass "${name#test_}"
		else
			sed 's/^/# /' "$log"
			ktap_test_fail "${name#test_}"
		fi
	done
	rm -rf "$scratch"
	ktap_finished
}

# Succeeds if the command fails and prints $1.
fails_with()
{
	local output

	if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
		echo "unexpected: $output"
		return 1
	fi
}

# Prints the ids of the processes whose names match $1.
threads()
{
	{ grep -lsx "$1" /proc/[0-9]*/comm || true; } | cut -d / -f 3
}

# Loads a client module that loads only if its checks pass, and shows what it logged.
run_client()
{
	local status=0

	dmesg -c >/dev/null
	insmod "$MODULES/selftests/client/$1.ko" "${@:2}" && rmmod "$1" || status=$?
	dmesg | sed -n 's/^.*] wsx /# /p' >&5
	return $status
}

# A closed ring holds a module until its teardown ends.
unload()
{
	timeout 20 sh -c "until rmmod $1 2>/dev/null; do sleep 0.1; done"
}

load_wsx()
{
	insmod "$MODULES/wsx.ko" && insmod "$MODULES/wsx_codecs.ko"
}

unload_wsx()
{
	unload wsx_codecs && unload wsx
}

as_nobody()
{
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}
