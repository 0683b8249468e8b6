/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_WALK_H
#define WSX_CLI_WALK_H

#include "hasher.h"

/* Adds the regular files below the directory @path, sorted bytewise by their whole paths. */
void walk(struct hasher *hasher, const char *path);

#endif
