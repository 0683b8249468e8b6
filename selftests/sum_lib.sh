# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For comparing wsx sum with sha256sum.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
export LC_ALL=C

export ABC=ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad

# Prints the output, messages and exit status of a command.
outcome()
{
	local status=0 line

	${AS-} "$@" <"${INPUT:-/dev/null}" 2>/tmp/messages || status=$?
	while IFS= read -r line; do
		echo "${line#"$1": }"
	done </tmp/messages
	echo "status $status"
}

same()
{
	local expected actual

	outcome sha256sum "$@" >/tmp/expected
	outcome wsx sum "$@" >/tmp/actual
	# Without starting diff, since processes are slow to start under the checkers.
	mapfile -d '' expected </tmp/expected
	mapfile -d '' actual </tmp/actual
	[[ ${expected[*]@Q} == "${actual[*]@Q}" ]] || diff -a /tmp/expected /tmp/actual
}

same_tree()
{
	find "$@" -type f -print0 | sort -z | xargs -0r sha256sum >/tmp/expected
	wsx sum -r "$@" | diff -a /tmp/expected -
}
