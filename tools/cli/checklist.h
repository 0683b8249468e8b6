/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_CLI_CHECKLIST_H
#define WSX_CLI_CHECKLIST_H

#include <stdbool.h>
#include <stddef.h>
#include <wsx.h>

enum line_kind { LINE_CHECKSUM, LINE_BLANK, LINE_MALFORMED };

struct checklist {
	unsigned long line_number;
	/* Lists do not mix these, or a name could gain or lose a leading space. */
	enum { GAP_UNKNOWN, GAP_WITH_MODE, GAP_ONE_SPACE } gap;
	/* From the last LINE_CHECKSUM; the name points into that line. */
	const char *name;
	unsigned char digest[WSX_SHA256_SIZE];
};

/* Parses, in place, a line of @len bytes as getline() returns it. */
enum line_kind checklist_parse(struct checklist *list, char *line, size_t len);
void checklist_print(const unsigned char *digest, const char *name, bool tag, bool binary,
		     bool zero);

#endif
