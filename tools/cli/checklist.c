// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lines of a checksum list:
 *
 *   HEX  NAME    HEX *NAME    HEX NAME    SHA256 (NAME) = HEX
 *
 * A leading backslash says that NAME has \\, \n and \r escaped.
 */

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "algorithm.h"
#include "checklist.h"
#include "text.h"

#define HEX_LEN		(2 * algorithm->size)
#define BLANKS		" \t"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

static const char hex_digits[] = "0123456789abcdef";

/* Moves @text past @prefix, if it starts with that. */
static bool skip(char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)))
		return false;
	*text += strlen(prefix);
	return true;
}

/* Where the digest has the byte that is written @nth. */
static int place(int nth)
{
	return algorithm->is_number ? algorithm->size - 1 - nth : nth;
}

static bool parse_hex(unsigned char *digest, const char *text)
{
	for (int i = 0; i < HEX_LEN; i++) {
		const char *digit = memchr(hex_digits, tolower((unsigned char)text[i]), 16);

		if (!digit)
			return false;
		digest[place(i / 2)] = (i % 2 ? digest[place(i / 2)] << 4 : 0) | (digit - hex_digits);
	}
	return true;
}

static bool unescape(char *name)
{
	char *to = name;

	for (; *name; name++) {
		if (*name != '\\')
			*to++ = *name;
		else if (*++name == 'n')
			*to++ = '\n';
		else if (*name == 'r')
			*to++ = '\r';
		else if (*name == '\\')
			*to++ = '\\';
		else
			return false;
	}
	*to = '\0';
	return true;
}

/* Each of the two parsers returns the name, or NULL. */
static char *parse_tagged(struct checklist *list, char *name)
{
	char *rest = strrchr(name, ')');

	skip(&name, " ");
	if (!skip(&name, "(") || !rest)
		return NULL;
	*rest++ = '\0';
	rest += strspn(rest, BLANKS);
	if (!skip(&rest, "="))
		return NULL;
	rest += strspn(rest, BLANKS);
	return parse_hex(list->digest, rest) && !rest[HEX_LEN] ? name : NULL;
}

static char *parse_untagged(struct checklist *list, char *text)
{
	char *name;
	bool has_mode;

	if (!parse_hex(list->digest, text) || !isblank((unsigned char)text[HEX_LEN]))
		return NULL;
	name = text + HEX_LEN + 1;
	if (!*name)
		return NULL;
	has_mode = (*name == ' ' || *name == '*') && name[1];
	if (list->gap == GAP_UNKNOWN)
		list->gap = has_mode ? GAP_WITH_MODE : GAP_ONE_SPACE;
	if (list->gap == GAP_ONE_SPACE)
		return name;
	return has_mode ? name + 1 : NULL;
}

enum line_kind checklist_parse(struct checklist *list, char *line, size_t len)
{
	bool escaped;
	char *name;

	list->line_number++;
	if (len && line[len - 1] == '\n')
		line[--len] = '\0';
	if (len && line[len - 1] == '\r')
		line[--len] = '\0';
	if (*line != '#' && strlen(line) != len)
		return LINE_MALFORMED;
	/* Editors on Windows add one, and it would hide the first file. */
	skip(&line, BYTE_ORDER_MARK);
	if (!*line || *line == '#')
		return LINE_BLANK;

	line += strspn(line, BLANKS);
	escaped = skip(&line, "\\");
	name = skip(&line, algorithm->tag) ? parse_tagged(list, line) : parse_untagged(list, line);
	if (!name || (escaped && !unescape(name)))
		return LINE_MALFORMED;
	list->name = name;
	return LINE_CHECKSUM;
}

void checklist_print(const unsigned char *digest, const char *name, bool tag, bool binary,
		     bool zero)
{
	bool escape = !zero && strpbrk(name, "\\\n\r");
	char hex[2 * WSX_SHA256_SIZE + 2];

	for (int i = 0; i < algorithm->size; i++) {
		hex[2 * i] = hex_digits[digest[place(i)] >> 4];
		hex[2 * i + 1] = hex_digits[digest[place(i)] & 15];
	}
	hex[HEX_LEN] = ' ';
	hex[HEX_LEN + 1] = binary ? '*' : ' ';

	if (escape)
		putchar('\\');
	if (tag) {
		printf("%s (", algorithm->tag);
		print_name(name, escape);
		printf(") = %.*s", HEX_LEN, hex);
	} else {
		fwrite(hex, 1, HEX_LEN + 2, stdout);
		print_name(name, escape);
	}
	putchar(zero ? '\0' : '\n');
}
