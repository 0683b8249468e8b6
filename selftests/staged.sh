#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# On the host: what "make install" stages, and what a build says. "make
# check-install" has the rest.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

TOP=$(realpath "$(dirname "$0")/..")
WSX=$TOP/build/bin/wsx
unset MAKEFLAGS

# Usage: stage install|uninstall
stage()
{
	make -s -C "$TOP" "$1" "DESTDIR=$PWD/${STAGE:-stage}" PREFIX=/opt/p KDIR= \
		PARTS='dkms headers device library tool bench'
}

test_uninstall_takes_back_only_what_install_gave()
{
	local STAGE='a b'

	mkdir -p 'a b/opt/p/include/wsx'
	touch 'a b/opt/p/include/wsx/theirs'
	stage install
	[[ -x 'a b/opt/p/bin/wsx' && -x 'a b/opt/p/bin/wsx-bench' && -L 'a b/opt/p/share/man/man3/wsx_submit.3' ]]
	stage uninstall
	[[ $(find 'a b' ! -type d -o -ipath '*wsx*') == $'a b/opt/p/include/wsx\na b/opt/p/include/wsx/theirs' ]]
	fails_with 'absolute' make -s -C "$TOP" uninstall "DESTDIR=$PWD" PREFIX=relative
	fails_with 'not one of the PARTS' make -s -C "$TOP" install "DESTDIR=$PWD/none" PARTS='headers devise'
	[[ ! -e none ]]
}

test_cplusplus_links_every_call_by_pkg_config_in_both_ways()
{
	local -x PKG_CONFIG_SYSROOT_DIR=$PWD/stage PKG_CONFIG_PATH=$PWD/stage/opt/p/lib/pkgconfig
	local flags

	stage install
	read -ra flags < <(pkg-config --cflags --libs wsx)
	{
		echo '#include <libwsx.h>'
		sed -n '/^static/d; s/^[a-z].*[ *]\(wsx_[a-z0-9_]*\)(.*[,;]$/auto *use_\1 = \1;/p' \
			stage/opt/p/include/libwsx.h
		echo 'int main() { return wsx_cpu_quota(0) < 0; }'
	} >main.cpp
	clang -Wall -Wextra -Werror main.cpp "${flags[@]}"
	[[ $(nm -D a.out | grep -c ' U wsx_.*@LIBWSX_') == $(grep -c use_ main.cpp) ]]
	LD_LIBRARY_PATH=stage/opt/p/lib ./a.out
	clang -static main.cpp "${flags[@]}"
	./a.out
}

test_man_pages_have_every_option_and_call()
{
	local page command word

	stage install
	for page in "$TOP"/Documentation/man/*; do
		MANWIDTH=4000 man --warnings -l "$page" >"${page##*/}" 2>warnings
		[[ ! $(tee /dev/stderr <warnings) ]]
	done
	for command in $("$WSX" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
		for word in "wsx $command" $("$WSX" "$command" --help | grep -oe '--[a-z][a-z0-9-]*'); do
			grep -qFe "$word" wsx.1 || { echo "no $word"; false; }
		done
	done
	for word in stage/opt/p/share/man/man3/wsx_*.3; do
		grep -qw "$(basename "$word" .3)" libwsx.3 || { echo "no $word"; false; }
	done
}

offers()
{
	local COMP_WORDS=("$WSX" "$@") COMP_CWORD=$# COMPREPLY=()

	trap - ERR
	_wsx "$WSX"
	echo "${COMPREPLY[*]}"
}

test_completion()
{
	# shellcheck source=tools/packaging/completion.sh
	. "$TOP/tools/packaging/completion.sh"
	[[ $(offers s) == 'sum stat' && $(offers sum --rec) == --recursive ]]
	[[ ! $(offers sum file) && ! $(offers trace -- ls --o) ]]
}

test_an_old_kernel_is_named()
{
	fails_with 'needs Linux 6.12 or later, and this is 6.11' make -f "$TOP/Kbuild" VERSION=6 PATCHLEVEL=11
}

test_the_stamp_is_that_of_the_headers()
{
	grep -w "$("$TOP/tools/packaging/stamp")" "$TOP/kmod/include/wsx/stamp.h" ||
		{ echo "Run 'make stamp'."; false; }
}

run_tests
