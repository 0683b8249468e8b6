/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _WSX_CODECS_CODECS_H
#define _WSX_CODECS_CODECS_H

#include <wsx/op.h>

/* checksum.c */
int wsx_checksums_init(void);
void wsx_checksums_exit(void);
s64 wsx_crc32c_run(struct wsx_entry *entry);
s64 wsx_xxh64_run(struct wsx_entry *entry);

/* zstd.c */
s64 wsx_zstd_run(struct wsx_entry *entry);

/* lz4.c */
s64 wsx_lz4_run(struct wsx_entry *entry);

#endif /* _WSX_CODECS_CODECS_H */
