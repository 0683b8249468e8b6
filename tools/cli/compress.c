// SPDX-License-Identifier: GPL-2.0-only
/* wsx compress: the command line. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "compress.h"
#include "device.h"
#include "options.h"
#include "progress.h"
#include "text.h"

static const char usage[] =
	"Usage: wsx compress [OPTION]... IN\n"
	"Compresses IN on all CPUs, for 'zstd -d' or 'lz4 -d' to read. IN is kept.\n"
	"For -, reads standard input.\n"
	"\n"
	"  -o, --output=OUT  write OUT, or for - standard output. The default is IN.zst\n"
	"                    or IN.lz4, and for standard input standard output\n"
	"      --zstd        use zstd; the default, unless OUT ends in .lz4\n"
	"      --lz4         use LZ4\n"
	"  -l, --level=N     zstd's level, from 1 to 15 (3)\n"
	"  -f, --force       replace OUT if it exists, or write to a terminal\n";

enum { OPT_ZSTD = 256, OPT_LZ4 };

static const struct option long_options[] = {
	{ "force", no_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "level", required_argument, NULL, 'l' },
	{ "lz4", no_argument, NULL, OPT_LZ4 },
	{ "output", required_argument, NULL, 'o' },
	{ "zstd", no_argument, NULL, OPT_ZSTD },
	{}
};

static struct compression job;
static char *out;
static bool force;

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, ":fhl:o:", long_options, usage)) != -1) {
		switch (option) {
		case 'f':
			force = true;
			break;
		case 'l':
			job.level = parse_integer(optarg, "a level", WSX_MAX_ZSTD_LEVEL);
			break;
		case 'o':
			out = optarg;
			break;
		case OPT_ZSTD:
		case OPT_LZ4:
			job.opcode = option == OPT_LZ4 ? WSX_OP_LZ4 : WSX_OP_ZSTD;
			break;
		}
	}
	if (argc - optind != 1)
		die_of_usage("compress", "compress takes one input");
	job.name = argv[optind];
}

static void apply_defaults(void)
{
	const char *suffix = out ? strrchr(out, '.') : NULL;

	if (!job.opcode)
		job.opcode = suffix && !strcasecmp(suffix, ".lz4") ? WSX_OP_LZ4 : WSX_OP_ZSTD;
	if (job.level && job.opcode == WSX_OP_LZ4)
		die_of_usage("compress", "LZ4 has no levels");
	if (!out && !strcmp(job.name, "-"))
		out = "-";
	if (!out && asprintf(&out, "%s.%s", job.name, job.opcode == WSX_OP_LZ4 ? "lz4" : "zst") < 0)
		must(NULL);
}

static void open_input(struct stat *st)
{
	if (strcmp(job.name, "-")) {
		job.fd = open(job.name, O_RDONLY | O_NOCTTY);
	} else {
		job.fd = STDIN_FILENO;
		job.name = "standard input";
	}
	if (job.fd < 0 || fstat(job.fd, st))
		die("%s: %s", quote(job.name), strerror(errno));
	if (S_ISDIR(st->st_mode))
		die("%s: %s", quote(job.name), strerror(EISDIR));
}

/* A message must not land in a file that has taken the number of a closed one. */
static void occupy_standard_descriptors(void)
{
	int fd;

	do {
		fd = open("/", O_PATH);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

int compress_main(int argc, char **argv)
{
	struct wsx_ring ring;
	struct stat source;

	parse_options(argc, argv);
	apply_defaults();
	occupy_standard_descriptors();
	open_input(&source);
	/* A size limit is then an error like any other. */
	signal(SIGXFSZ, SIG_IGN);
	device_open(&ring, 4, 2 * MAX_FRAMES + 4);
	device_need_codec(&ring, job.opcode);
	output_open(&job.output, out, force, &source);

	progress_start();
	write_frames(&ring, &job);
	progress_clear();
	output_publish(&job.output);
	wsx_queue_exit(&ring);
	return EXIT_SUCCESS;
}
