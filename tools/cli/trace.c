// SPDX-License-Identifier: GPL-2.0-only
/*
 * wsx trace: records in a tracefs instance of its own, so that other tracers are
 * not disturbed, and reads it only once the command has ended, so that it is not.
 */

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "child.h"
#include "commands.h"
#include "device.h"
#include "options.h"
#include "text.h"
#include "timeline.h"

#define TRACEFS		"/sys/kernel/tracing"
#define MOUNT		"mount -t tracefs none " TRACEFS
#define DEFAULT_MIB	64

static const char usage[] =
	"Usage: wsx trace [-b MIB] -o FILE -- COMMAND [ARG]...\n"
	"Records the tasks and steals of every executor while COMMAND runs. Needs root.\n"
	"The exit status is COMMAND's.\n"
	"\n"
	"  -o, --output=FILE  JSON for ui.perfetto.dev, or a picture if FILE ends in .svg\n"
	"  -b, --buffer=MIB   kernel memory for events, for all CPUs together (64);\n"
	"                     a task takes 80 bytes\n";

static const struct option long_options[] = {
	{ "buffer", required_argument, NULL, 'b' },
	{ "help", no_argument, NULL, 'h' },
	{ "output", required_argument, NULL, 'o' },
	{}
};

static char instance[64];

static const char *path_of(const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "%s/%s", instance, name);
	return path;
}

static void set(const char *name, const char *value)
{
	int fd = open(path_of(name), O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		die("%s: %s", path_of(name), strerror(errno));
	close(fd);
}

static void remove_instance(void)
{
	rmdir(instance);
}

static void start_recording(long mib)
{
	static const char * const events[] = { "start", "end", "steal", "handoff" };
	static const char * const options[] = {
		"context-info", "nolatency-format", "noraw", "nohex", "nobin", "nofields",
	};
	char text[64];

	snprintf(instance, sizeof(instance), TRACEFS "/instances/wsx-XXXXXX");
	if (!mkdtemp(instance))
		device_die_of_path(instance, MOUNT);
	atexit(remove_instance);

	set("tracing_on", "0");
	snprintf(text, sizeof(text), "%ld", MAX(mib * 1024 / sysconf(_SC_NPROCESSORS_CONF), 4));
	set("buffer_size_kb", text);
	/* A full buffer keeps the start. This clock is the same on all CPUs. */
	set("options/overwrite", "0");
	/* An instance starts with the options of the main one. */
	for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++)
		set("trace_options", options[i]);
	set("trace_clock", "mono");
	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++) {
		snprintf(text, sizeof(text), "events/wsx/wsx_%s/enable", events[i]);
		set(text, "1");
	}
	set("tracing_on", "1");
}

static void read_lines(const char *path, struct timeline *timeline,
		       void (*take)(struct timeline *, char *))
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t room;
	int err;

	if (!file)
		die("%s: %s", path, strerror(errno));
	while (getline(&line, &room, file) > 0)
		take(timeline, line);
	/* That is how trace_pipe says that it is empty. */
	err = ferror(file) && errno != EAGAIN ? errno : 0;
	free(line);
	fclose(file);
	if (err)
		die("%s: %s", path, strerror(err));
}

static void count_dropped(struct timeline *timeline, char *line)
{
	const char *key = strsep(&line, ":");

	if (line && (strstr(key, "overrun") || !strcmp(key, "dropped events")))
		timeline->dropped += strtoull(line, NULL, 10);
}

static void read_recording(struct timeline *timeline)
{
	glob_t cpus;

	set("tracing_on", "0");
	snapshot_take(&timeline->executors);
	if (glob(path_of("per_cpu/cpu*/stats"), 0, NULL, &cpus))
		die("%s: %s", path_of("per_cpu"), strerror(ENOENT));
	for (char **path = cpus.gl_pathv; *path; path++)
		read_lines(*path, timeline, count_dropped);
	globfree(&cpus);
	read_lines(path_of("trace_pipe"), timeline, timeline_add);
	timeline_finish(timeline);
}

/* The file was opened before the command ran, and is emptied only now that there is a trace. */
static void write_timeline(int fd, const char *name, const struct timeline *timeline)
{
	const char *suffix = strrchr(name, '.');
	FILE *out = must(fdopen(fd, "w"));

	if (ftruncate(fd, 0) && errno != EINVAL)
		die("%s: %s", quote(name), strerror(errno));
	(suffix && !strcasecmp(suffix, ".svg") ? write_svg : write_chrome)(out, timeline);
	if (fflush(out) || ferror(out) || fclose(out))
		die("%s: %s", quote(name), strerror(errno));

	complain("%s has %u tasks and %u steals", quote(name), timeline->nr_slices, timeline->nr_steals);
	if (timeline->dropped)
		complain("%llu later events were dropped: raise --buffer, or trace a shorter command",
			 timeline->dropped);
}

int trace_main(int argc, char **argv)
{
	struct timeline timeline = {};
	const char *name = NULL;
	long mib = DEFAULT_MIB;
	int option, fd;

	while ((option = next_option(argc, argv, "+:b:ho:", long_options, usage)) != -1) {
		if (option == 'o')
			name = optarg;
		else
			mib = parse_integer(optarg, "a size in MiB", 16384);
	}
	if (!name || optind == argc)
		die_of_usage("trace", "trace needs -o FILE and a command");

	/* So that the names of rings that end meanwhile are kept. */
	snapshot_take(&timeline.executors);
	snapshot_free(&timeline.executors);
	if (access(TRACEFS "/events/wsx", F_OK))
		device_die_of_path(TRACEFS "/events/wsx", MOUNT);
	fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	if (fd < 0)
		die("%s: %s", quote(name), strerror(errno));
	child_hold_signals();
	start_recording(mib);
	child_start(argv + optind);
	while (!child_wait(60))
		;
	read_recording(&timeline);
	remove_instance();
	child_release_signals();
	write_timeline(fd, name, &timeline);
	timeline_free(&timeline);
	return child_status();
}
