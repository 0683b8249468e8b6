#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# For the guest of "make check-install" only: installs wsx in both ways, as the
# README says, and uses and removes it. /srv has what check-install put there.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

HERE=/srv/check
CLONE=/home/member/checkout
THIRD=/home/member/third
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS

as()
{
	chown "$1" .
	runuser -u "$1" -- "${@:2}"
}

use_the_tool()
{
	usermod -aG wsx member
	modprobe wsx
	udevadm settle
	[[ $(as member wsx sum /etc/os-release) == "$(sha256sum /etc/os-release)" ]]
	fails_with 'usermod -aG wsx' as nobody wsx sum /etc/os-release
	modprobe wsx_codecs
	[[ $(printf 123456789 | as member wsx sum -a crc32c) == 'e3069283  -' ]]
}

use_the_library()
{
	# shellcheck disable=SC2046 # A list of options.
	as member cc $HERE/hash_ring.c $(pkg-config --cflags --libs wsx)
	ldd a.out | grep -F 'libwsx.so.1 => /'
	[[ $(as member ./a.out /etc/os-release) == "$(sha256sum /etc/os-release)" ]]
}

# Where the kselftests look for it, too.
build_a_module()
{
	local dir=$THIRD/tools/examples/modules

	rm -rf $THIRD
	as member mkdir -p $dir
	as member cp $HERE/wsx_upper.c $dir
	printf '%s\n' 'obj-m := wsx_upper.o' 'include wsx/kbuild.mk' >$dir/Kbuild
	as member make -C "/lib/modules/$(uname -r)/build" M=$dir modules
	insmod $dir/wsx_upper.ko
	rmmod wsx_upper
}

run_the_kselftests()
{
	local run=(make -s -C "$CLONE/selftests" KSELFTEST=/srv/kselftest "MODULES=$THIRD" run_tests)

	# The runner opens /dev/stdout again, so the pipe must be the user's own.
	as member sh -c '"$@" | cat' sh "${run[@]}" | tee output
	grep -F 'SKIP needs root' output
	"${run[@]}" | tee output
	grep '^ok 1 selftests: ' output
	! grep -E '^(# )?not ok|SKIP' output || false
	echo "# kselftests: $(grep -c '^# ok' output) passed" >&5
}

nothing_is_left()
{
	find / -xdev \( -path /srv -o -path /home -o -path /tmp \) -prune -o -iname '*wsx*' -print >left
	grep -ls wsx /etc/{group,gshadow,ld.so.cache} /lib/modules/*/modules.* /var/lib/dpkg/status >>left || true
	cat left
	[[ ! -s left && ! -e /dev/wsx ]]
}

# The dependant's name sorts first, so DKMS would otherwise build it first.
test_a1_packages_install_and_a_new_kernel_builds_wsx_and_then_a_dependant()
{
	local dependant=/usr/src/a-dependant-1

	useradd -m member
	git config --system safe.directory '*'
	as member git clone -q file:///srv/repository.git $CLONE
	dpkg -i /srv/packages/*.deb
	mkdir $dependant
	cp $HERE/wsx_primes.c $dependant
	printf '%s\n' 'obj-m := wsx_primes.o' 'include wsx/kbuild.mk' >$dependant/Kbuild
	printf '%s\n' PACKAGE_NAME=a-dependant PACKAGE_VERSION=1 AUTOINSTALL=yes BUILD_DEPENDS=wsx \
		BUILT_MODULE_NAME=wsx_primes DEST_MODULE_LOCATION=/updates >$dependant/dkms.conf
	dkms add a-dependant/1
	INITRD=No dpkg -i /srv/kernel/*.deb || { tail /var/lib/dkms/*/*/build/make.log; false; }
	modprobe wsx_primes
	dmesg | grep '9592 primes'
	[[ $(modinfo -F signer wsx) == DKMS* ]]
	modprobe -r wsx_primes
}

test_a2_packaged_tool() { use_the_tool; }
test_a3_packaged_library() { use_the_library; }
test_a4_module_on_packaged_headers() { build_a_module; }
test_a5_kselftests_on_the_packages() { run_the_kselftests; }

# The running kernel's headers stand in for an old one's.
test_a6_an_old_kernel_can_still_be_updated()
{
	local old=6.1.0-1-amd64

	dkms remove --all a-dependant/1
	rm -r /usr/src/a-dependant-1
	mkdir /lib/modules/$old
	ln -s "/lib/modules/$(uname -r)/build" /lib/modules/$old
	/etc/kernel/postinst.d/dkms $old
	modinfo -F description /lib/modules/$old/updates/dkms/wsx.ko* | grep 'too old'
}

test_a7_purging_leaves_nothing()
{
	unload_wsx
	dpkg --purge wsx libwsx-dev libwsx1 wsx-dkms
	nothing_is_left
}

test_b1_make_install()
{
	cd $CLONE || return
	as member make
	as member make tools
	make install
}

test_b2_installed_tool() { use_the_tool; }
test_b3_installed_library() { use_the_library; }
test_b4_module_on_installed_headers() { build_a_module; }
test_b5_kselftests_on_the_installation() { run_the_kselftests; }

test_b6_make_uninstall_leaves_nothing()
{
	unload_wsx
	make -C $CLONE uninstall
	nothing_is_left
}

run_tests
