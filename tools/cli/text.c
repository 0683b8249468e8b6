// SPDX-License-Identifier: GPL-2.0-only
/* Messages, and file names that stay text whatever bytes they hold. */

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "progress.h"
#include "text.h"

/* The length of the printable character at @text, or 0. */
static size_t printable(const char *text)
{
	mbstate_t state = {};
	wchar_t wide;
	size_t len = mbrtowc(&wide, text, strnlen(text, MB_CUR_MAX), &state);

	return len <= MB_CUR_MAX && len && iswprint(wide) ? len : 0;
}

static void put_escape(FILE *out, unsigned char byte)
{
	if (byte >= '\a' && byte <= '\r')
		fprintf(out, "\\%c", "abtnvfr"[byte - '\a']);
	else
		fprintf(out, "\\%03o", byte);
}

static bool all_printable(const char *text)
{
	size_t len;

	while ((len = printable(text)))
		text += len;
	return !*text;
}

static void put_quoted(FILE *out, const char *name)
{
	bool in_escapes = false;
	size_t len;

	fputc('\'', out);
	for (; *name; name += len ?: 1) {
		len = printable(name);
		if (in_escapes != !len)
			fputs(len ? "''" : "'$'", out);
		in_escapes = !len;
		if (!len)
			put_escape(out, *name);
		else if (*name == '\'')
			fputs("'\\''", out);
		else
			fwrite(name, 1, len, out);
	}
	fputc('\'', out);
}

const char *quote(const char *name)
{
	bool plain = all_printable(name) && !strpbrk(name, "!\"$&()*;<=>?[\\^`|");
	static char *quoted;
	size_t size;
	FILE *out;

	if (plain && *name && !strpbrk(name, " ':") && !strchr("#~", *name))
		return name;
	free(quoted);
	out = must(open_memstream(&quoted, &size));
	if (plain && strchr(name, '\''))
		fprintf(out, "\"%s\"", name);
	else
		put_quoted(out, name);
	fclose(out);
	return must(quoted);
}

void print_name(const char *name, bool escape)
{
	static int terminal = -1;
	size_t len;

	if (terminal < 0)
		terminal = isatty(STDOUT_FILENO);
	if (!escape && !terminal) {
		fputs(name, stdout);
		return;
	}
	for (; *name; name += len ?: 1) {
		len = terminal ? printable(name) : 1;
		if (escape && *name == '\\')
			fputs("\\\\", stdout);
		else if (!len || *name == '\n' || *name == '\r')
			put_escape(stdout, *name);
		else
			fwrite(name, 1, len, stdout);
	}
}

void print_string(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static void (*make_room)(void) = progress_clear;

void before_message(void (*hook)(void))
{
	make_room = hook;
}

static void vcomplain(const char *format, va_list args)
{
	make_room();
	fflush(stdout);
	fputs("wsx: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void flush_output(void)
{
	if (fflush(stdout))
		die("write error: %s", strerror(errno));
	if (ferror(stdout))
		die("write error");
}

void *must(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

/* The room is always the next power of two. */
void *grow_array(void *array, unsigned int count, size_t size)
{
	if (!(count & (count - 1)))
		array = must(count > UINT_MAX / 2 ? NULL : reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}
