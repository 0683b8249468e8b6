/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A module embeds wsx's structs and inlines its code, so it must be built with
 * the very headers of the wsx that is loaded. Each therefore refers to a symbol
 * that is named for a hash of them, and with any other wsx it fails to load.
 * CONFIG_MODVERSIONS is optional, and does not see inline code.
 *
 * "make stamp" renews the name.
 */
#ifndef _WSX_STAMP_H
#define _WSX_STAMP_H

#define WSX_STAMP wsx_headers_add002a9

extern const char WSX_STAMP;
static const char * const __wsx_stamp __used = &WSX_STAMP;

#endif /* _WSX_STAMP_H */
