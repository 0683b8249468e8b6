#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# dm-crypt, dm-verity and dm-integrity, built on wsx, against their stock builds.
# shellcheck disable=SC2317 # run_tests finds the functions by name.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
export DM_DISABLE_UDEV=1
OURS=$PWD/build/drivers
mkdir -p /run/cryptsetup

# Usage: use stock|wsx DRIVER
use()
{
	unload "${2/-/_}"
	if [[ $1 == wsx ]]; then insmod "$OURS/$2.ko"; else insmod "/drivers/$2.ko"; fi
}

# How many tasks the executor $1 has run.
tasks_of()
{
	wsx stat --json | jq --arg name "$1" '[.executors[] | select(.name == $name).total.tasks] | add // 0'
}

# Usage: open_crypt [OPTION]...
open_crypt()
{
	printf %064d 7 >key
	cryptsetup open --type plain --cipher aes-xts-plain64 --key-size 512 --key-file key "$@" \
		/dev/ram0 crypt
}

# Usage: verify DEVICE [OPTION]...
verify()
{
	fio --name=verify --filename="$1" --direct=1 --ioengine=io_uring --iodepth=16 --rw=randwrite \
		--bsrange=4k-64k --size=4m --offset_increment=4m --numjobs=2 --verify=crc32c \
		--verify_fatal=1 --thread "${@:2}" >fio.log || { cat fio.log; false; }
}

test_luks_written_by_either_dm_crypt_reads_through_the_other()
{
	local writer reader

	echo -n secret >key
	cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --offset 4096 /dev/ram0 key
	for writer in stock wsx; do
		reader=$([[ $writer == stock ]] && echo wsx || echo stock)
		head -c $((4 << 20)) /dev/urandom >data
		use $writer dm-crypt
		cryptsetup open --key-file key /dev/ram0 crypt
		dd if=data of=/dev/mapper/crypt bs=64k conv=fsync 2>/dev/null
		cryptsetup close crypt
		use "$reader" dm-crypt
		cryptsetup open --key-file key /dev/ram0 crypt
		head -c $((4 << 20)) /dev/mapper/crypt | cmp - data
		cryptsetup close crypt
	done
}

test_counters_show_that_wsx_ran_the_work_and_only_ours()
{
	local before

	use stock dm-crypt
	open_crypt
	before=$(tasks_of wsx-wq)
	dd if=/dev/mapper/crypt of=/dev/null bs=4k count=200 iflag=direct 2>/dev/null
	[[ $(tasks_of wsx-wq) == "$before" ]]
	cryptsetup close crypt

	use wsx dm-crypt
	open_crypt
	wsx trace -b 2 -o trace.json -- dd if=/dev/mapper/crypt of=/dev/null bs=4k count=200 iflag=direct
	cryptsetup close crypt
	(($(tasks_of wsx-wq) >= before + 190))
	(($(grep -c 'kcryptd_crypt \[dm_crypt\]' trace.json) >= 190))
	dmesg | grep 'kcryptd-.*WQ_SYSFS is ignored'
}

test_fio_verifies_each_of_dm_crypts_modes()
{
	local option

	use wsx dm-crypt
	for option in --perf-same_cpu_crypt --perf-submit_from_crypt_cpus --perf-no_read_workqueue; do
		open_crypt $option
		verify /dev/mapper/crypt
		cryptsetup close crypt
	done
}

# Reclaim itself waits for dm-crypt, since the swap is on it too.
test_fio_verifies_under_memory_pressure_and_hotplug()
{
	local option pressure cycler

	use wsx dm-crypt
	for option in --perf-same_cpu_crypt --key-size=512; do
		open_crypt $option
		cryptsetup open --type plain --cipher cipher_null-ecb --key-file key $option /dev/vda swap
		mkswap /dev/mapper/swap >/dev/null
		swapon /dev/mapper/swap
		grep pswpout /proc/vmstat >before
		dd if=/dev/zero of=/dev/null bs="$(awk '/MemAvailable/ { print $2 + 30000 }' /proc/meminfo)k" \
			count=2 2>/dev/null &
		pressure=$!
		until [[ -e stop ]]; do
			echo 0 >/sys/devices/system/cpu/cpu1/online
			echo 1 >/sys/devices/system/cpu/cpu1/online
			sleep 0.2
		done &
		cycler=$!
		verify /dev/mapper/crypt --loops=3
		while kill -0 $pressure 2>/dev/null; do
			verify /dev/mapper/crypt
		done
		wait $pressure
		touch stop
		wait $cycler
		rm stop
		[[ $(grep pswpout /proc/vmstat) != "$(<before)" ]]
		swapoff /dev/mapper/swap
		cryptsetup close swap
		cryptsetup close crypt
	done
}

test_dm_verity_reads_good_blocks_and_catches_a_bad_one()
{
	local root before

	use wsx dm-verity
	head -c $((4 << 20)) /dev/urandom | tee data >/dev/ram1
	root=$(veritysetup format --data-blocks 1024 /dev/ram1 /dev/ram2 | awk '/^Root hash/ { print $3 }')
	before=$(tasks_of wsx-high)
	veritysetup open /dev/ram1 verity /dev/ram2 "$root"
	cmp /dev/mapper/verity data
	(($(tasks_of wsx-high) > before))

	echo spoilt | dd of=/dev/ram1 bs=4k seek=700 conv=fsync 2>/dev/null
	dd if=/dev/mapper/verity of=/dev/null bs=4k skip=699 count=1 iflag=direct
	fails_with 'Input/output error' dd if=/dev/mapper/verity of=/dev/null bs=4k skip=700 count=1 iflag=direct
	dmesg | grep 'data block 700 is corrupted'
	veritysetup close verity
}

test_fio_verifies_dm_integrity_with_its_journal()
{
	local before

	use wsx dm-integrity
	integritysetup format -q /dev/ram3
	before=$(tasks_of wsx-wq)
	integritysetup open /dev/ram3 integrity
	verify /dev/mapper/integrity
	sha256sum </dev/mapper/integrity >sum
	integritysetup close integrity
	(($(tasks_of wsx-wq) > before))

	use stock dm-integrity
	integritysetup open /dev/ram3 integrity
	sha256sum </dev/mapper/integrity | cmp - sum
	integritysetup close integrity
}

run_tests
