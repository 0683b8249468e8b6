/* SPDX-License-Identifier: GPL-2.0-only */
/* A snapshot, in each of its forms. */
#ifndef WSX_CLI_REPORT_H
#define WSX_CLI_REPORT_H

#include <stdio.h>

#include "snapshot.h"

/* table.c. With @before, which may be NULL, the counts are for each second since then. */
void print_summary(FILE *out, const struct snapshot *now, const struct snapshot *before);
void print_all(const struct snapshot *snapshot);

/* export.c */
void print_json(const struct snapshot *snapshot);
void print_prometheus(const struct snapshot *snapshot);

#endif
