/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef WSX_CLI_COMMANDS_H
#define WSX_CLI_COMMANDS_H

int sum_main(int argc, char **argv);
int compress_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int top_main(int argc, char **argv);
int trace_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int bench_main(int argc, char **argv);

#endif
