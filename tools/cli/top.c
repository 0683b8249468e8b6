// SPDX-License-Identifier: GPL-2.0-only
/* wsx top: the summary of wsx stat, as rates, redrawn. */

#include <curses.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands.h"
#include "options.h"
#include "progress.h"
#include "report.h"
#include "text.h"

#define FIRST_DELAY_S 0.2

static const char usage[] =
	"Usage: wsx top [-d SECONDS]\n"
	"Shows the summary of 'wsx stat' live, with counts for each second. Needs root.\n"
	"q quits; the arrow and page keys scroll.\n"
	"\n"
	"  -d, --delay=SECONDS  between updates (1)\n";

static const struct option long_options[] = {
	{ "delay", required_argument, NULL, 'd' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static void leave_screen(void)
{
	if (!isendwin())
		endwin();
}

static int count_lines(const char *text)
{
	int lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static void draw(const char *text, int skipped, double delay)
{
	bool is_title = true;

	erase();
	mvprintw(0, 0, "wsx top: counts are for each second; every %g s; q quits", delay);
	for (int row = 2 - skipped, len; *text && row < LINES; row++, text += len + 1) {
		len = strcspn(text, "\n");
		attrset(is_title ? A_BOLD : strncmp(text, " CPU", 4) ? A_NORMAL : A_REVERSE);
		if (row >= 2)
			mvaddnstr(row, 0, text, MIN(len, COLS));
		is_title = !len;
	}
	attrset(A_NORMAL);
	refresh();
}

/* Takes a new @last, and returns the summary since the old one. */
static char *update(struct snapshot *last)
{
	struct snapshot now;
	char *text;
	size_t size;
	FILE *out;

	/* Rings that have ended must not pile up. */
	snapshot_take(&now);
	snapshot_forget_ended();
	out = must(open_memstream(&text, &size));
	print_summary(out, &now, last);
	fclose(out);
	snapshot_free(last);
	*last = now;
	return must(text);
}

static int scroll_by(int key)
{
	int page = MAX(LINES - 3, 1);

	return key == KEY_DOWN ? 1 : key == KEY_UP ? -1 : key == KEY_NPAGE ? page :
	       key == KEY_PPAGE ? -page : 0;
}

int top_main(int argc, char **argv)
{
	char *text = must(strdup(""));
	double delay = 1, due;
	struct snapshot last;
	int key, skipped = 0;

	while (next_option(argc, argv, ":d:h", long_options, usage) != -1)
		delay = parse_seconds(optarg);
	if (optind < argc)
		die("top takes no argument, such as %s", quote(argv[optind]));
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; try 'wsx stat'");
	progress_start();
	snapshot_take(&last);
	if (!newterm(NULL, stdout, stdin))
		die("the terminal %s is unknown; set TERM", quote(getenv("TERM") ?: ""));
	before_message(leave_screen);
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);

	due = MIN(delay, FIRST_DELAY_S);
	do {
		if (progress_seconds() >= due) {
			free(text);
			text = update(&last);
			due = last.seconds + delay;
		}
		skipped = MAX(MIN(skipped, count_lines(text) - (LINES - 2)), 0);
		draw(text, skipped, delay);
		timeout(MAX(due - progress_seconds(), 0) * 1000 + 1);
		key = getch();
		skipped += scroll_by(key);
		/* After a hangup, getch() would fail at once for ever. */
	} while (key != 'q' && key != 'Q' && isatty(STDIN_FILENO));
	leave_screen();
	free(text);
	snapshot_free(&last);
	return EXIT_SUCCESS;
}
