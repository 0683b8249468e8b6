// SPDX-License-Identifier: GPL-2.0-only
/* What the tool tells people about /dev/wsx: why it is unusable, and what its workers did. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "device.h"
#include "text.h"

static bool file_lacks(const char *path, const char *word)
{
	FILE *file = fopen(path, "r");
	char line[128];
	bool lacks;

	if (!file)
		return false;
	lacks = fgets(line, sizeof(line), file) && !strstr(line, word);
	fclose(file);
	return lacks;
}

static bool modules_must_be_signed(void)
{
	return file_lacks("/sys/kernel/security/lockdown", "[none]") ||
	       file_lacks("/sys/module/module/parameters/sig_enforce", "N");
}

static const char *advice(int err)
{
	if (err == EACCES || err == EPERM)
		return "Join the group 'wsx' and log in again: sudo usermod -aG wsx \"$USER\"\n"
		       "If wsx is not installed, run this as root, or have root grant the device:\n"
		       "  chgrp GROUP /dev/wsx && chmod 660 /dev/wsx";
	if (err == ENOMEM || err == EMFILE || err == ENFILE)
		return "Raise this process's limits, or free what they count.";
	if (err != ENOENT && err != ENODEV && err != ENXIO)
		return "Check that the loaded module is as new as this tool.";
	if (!access("/sys/module/wsx", F_OK))
		return "The module is loaded, but its device is not here.\n"
		       "In a container, pass it in: --device /dev/wsx";
	if (modules_must_be_signed())
		return "The module is not loaded, and this kernel refuses unsigned ones (Secure Boot).\n"
		       "With DKMS, run 'mokutil --import /var/lib/dkms/mok.pub' and reboot. Otherwise\n"
		       "enrol a key with 'mokutil --import KEY.der', reboot, then sign and load it:\n"
		       "  /lib/modules/$(uname -r)/build/scripts/sign-file sha256 KEY.priv KEY.der wsx.ko\n"
		       "  sudo insmod wsx.ko";
	return "The module is not loaded: sudo modprobe wsx\n"
	       "If it is not installed, build it with 'make', then: sudo insmod wsx.ko";
}

void device_open(struct wsx_ring *ring, unsigned int sq_entries, unsigned int cq_entries)
{
	struct wsx_params params = { .sq_entries = sq_entries, .cq_entries = cq_entries };
	int err = -wsx_queue_init_params(ring, &params);

	if (err)
		die("/dev/wsx: %s\n%s", strerror(err), advice(err));
}

void device_die_of_path(const char *path, const char *mount)
{
	int err = errno;

	if (err == EACCES || err == EPERM)
		die("%s: %s\nRun this as root.", path, strerror(err));
	if (access("/sys/module/wsx", F_OK))
		die("%s: %s\n%s", path, strerror(err), advice(ENOENT));
	die("%s: %s\nIf the kernel has that filesystem, mount it: %s", path, strerror(err), mount);
}

void device_need_codec(struct wsx_ring *ring, unsigned int opcode)
{
	struct wsx_opcodes opcodes;

	if (wsx_probe(ring, &opcodes) || !wsx_opcodes_has(&opcodes, opcode))
		die("this needs the module wsx_codecs, which is not loaded:\n"
		    "  sudo modprobe wsx_codecs\n"
		    "or, if it is not installed:\n"
		    "  sudo modprobe -aq lz4_compress zstd_compress xxhash\n"
		    "  sudo insmod wsx_codecs.ko");
}

int device_check(int ret)
{
	if (ret == -EAGAIN)
		die("cannot start a worker: raise the limit on processes (ulimit -u, pids.max)");
	if (ret == -EINVAL)
		die("cannot start a worker after unshare(CLONE_NEWPID): use 'unshare --fork'");
	if (ret < 0 && ret != -ETIME && ret != -EINTR)
		die("/dev/wsx: %s", strerror(-ret));
	return ret;
}

int device_enter(struct wsx_ring *ring, unsigned int wait_nr)
{
	static const struct timespec moment = { .tv_nsec = 100 * 1000 * 1000 };

	return device_check(wsx_submit_and_wait_timeout(ring, wait_nr, wait_nr ? &moment : NULL));
}

static int by_cpu(const void *a, const void *b)
{
	return ((const struct wsx_counters *)a)->cpu - ((const struct wsx_counters *)b)->cpu;
}

void device_print_stats(struct wsx_ring *ring, unsigned long files, double seconds)
{
	struct wsx_counters *counters, *p;
	uint64_t bytes;
	int count = wsx_get_stats(ring, NULL, 0, &bytes);

	if (count < 0)
		die("/dev/wsx: %s", strerror(-count));
	counters = must(calloc(count + 1, sizeof(*counters)));
	wsx_get_stats(ring, counters, count, NULL);
	qsort(counters, count, sizeof(*counters), by_cpu);

	flush_output();
	fprintf(stderr, "%lu files, %.1f MB in %.3f s\n", files, bytes / 1e6, seconds);
	fprintf(stderr, "%4s %10s %10s %10s\n", "CPU", "tasks", "steals", "parks");
	for (p = counters; p < counters + count; p++)
		fprintf(stderr, "%4llu %10llu %10llu %10llu\n", p->cpu, p->tasks, p->steals,
			p->parks);
	free(counters);
}
