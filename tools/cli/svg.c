// SPDX-License-Identifier: GPL-2.0-only
/* A timeline as a picture. What is narrower than a pixel is merged, so the file stays small. */

#include <stdlib.h>
#include <sys/param.h>

#include "text.h"
#include "timeline.h"

#define WIDTH		900
#define LEFT		64
#define PLOT		(WIDTH - LEFT - 24)
#define BAR		20
#define ROW		46
#define LINE		18
/* A thief's arrows that were closer than this would hide the tasks. */
#define ARROW_GAP	6
#define COLOURS		(sizeof(colours) / sizeof(*colours))

/* The last is for all other functions. */
static const char * const colours[] = {
	"#4477aa", "#ee7733", "#228833", "#aa3377", "#33bbee", "#ccbb44", "#999999",
};

struct row {
	int y;
	double from, to;	/* the bar that is still growing */
	unsigned int colour;
	double last_arrow;
};

static const struct timeline *timeline;
static const char *functions[COLOURS];
static struct row *rows;

static double x_of(uint64_t ns)
{
	return LEFT + (double)ns * PLOT / timeline->end;
}

static void put_text(FILE *out, double x, int y, const char *attributes, const char *text)
{
	fprintf(out, "<text x=\"%.1f\" y=\"%d\"%s>", x, y, attributes);
	for (; *text; text++)
		fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
	fputs("</text>\n", out);
}

static void put_bar(FILE *out, double x, int y, double width, int height, const char *colour)
{
	fprintf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", x, y,
		width, height, colour);
}

static unsigned int colour_of(const char *function)
{
	unsigned int i = 0;

	while (i < COLOURS - 1 && functions[i] && functions[i] != function)
		i++;
	functions[i] = i < COLOURS - 1 ? function : "others";
	return i;
}

static int by_place(const void *a, const void *b)
{
	const struct lane *x = &timeline->lanes[*(const int *)a], *y = &timeline->lanes[*(const int *)b];

	return x->executor != y->executor ? (int)(x->executor - y->executor) : (int)(x->cpu - y->cpu);
}

/* Gives each lane its row, and returns the y below the last. */
static int draw_lanes(FILE *out)
{
	int *order = must(calloc(timeline->nr_lanes + 1, sizeof(*order))), y = 8;
	char label[32];

	for (unsigned int i = 0; i < timeline->nr_lanes; i++)
		order[i] = i;
	qsort(order, timeline->nr_lanes, sizeof(*order), by_place);
	for (unsigned int i = 0; i < timeline->nr_lanes; i++, y += ROW) {
		const struct lane *lane = &timeline->lanes[order[i]];

		if (!i || lane->executor != timeline->lanes[order[i - 1]].executor) {
			put_text(out, 8, y + 12, " font-weight=\"bold\"", lane_title(timeline, lane));
			y += LINE + 4;
		}
		rows[order[i]].y = y;
		snprintf(label, sizeof(label), "CPU %u", lane->cpu);
		put_text(out, 8, y + 14, "", label);
		put_bar(out, LEFT, y, PLOT, BAR, "#f0f0f0");
	}
	free(order);
	return y;
}

static void end_bar(FILE *out, struct row *row)
{
	if (row->to)
		put_bar(out, row->from, row->y, MAX(row->to - row->from - 0.3, 0.3), BAR,
			colours[row->colour]);
}

static void draw_slices(FILE *out)
{
	for (const struct slice *s = timeline->slices; s < timeline->slices + timeline->nr_slices; s++) {
		double from = x_of(s->start), to = x_of(s->end);
		unsigned int colour = colour_of(s->function);
		struct row *row = &rows[s->lane];

		if (!row->to || to - from >= 1 || from - row->to >= 0.5 ||
		    (colour != row->colour && to - row->from >= 1)) {
			end_bar(out, row);
			row->from = from;
			row->colour = colour;
		}
		row->to = to;
	}
	for (unsigned int i = 0; i < timeline->nr_lanes; i++)
		end_bar(out, &rows[i]);
}

static void draw_steals(FILE *out)
{
	for (const struct steal *s = timeline->steals; s < timeline->steals + timeline->nr_steals; s++) {
		struct row *thief = &rows[s->thief], *victim = &rows[s->victim];
		bool down = thief->y > victim->y;
		double x = x_of(s->at);

		if (thief == victim || x - thief->last_arrow < ARROW_GAP)
			continue;
		thief->last_arrow = x;
		fprintf(out, "<path d=\"M%.1f %dV%d\" stroke=\"#cc3311\" marker-end=\"url(#head)\"/>\n", x,
			victim->y + down * BAR, thief->y + !down * BAR);
	}
}

/* Returns the y below it. */
static int draw_key(FILE *out, int y)
{
	char text[128];

	for (int i = 0; i <= 4 && timeline->nr_lanes; i++) {
		snprintf(text, sizeof(text), "%.*f ms", timeline->end < 1e8 ? 2 : 0, timeline->end / 4e6 * i);
		put_text(out, LEFT + PLOT * i / 4.0, y - 8,
			 i == 4 ? " text-anchor=\"end\"" : i ? " text-anchor=\"middle\"" : "", text);
	}
	for (size_t i = 0; i < COLOURS && functions[i]; i++, y += LINE) {
		put_bar(out, LEFT, y + 4, 12, 12, colours[i]);
		put_text(out, LEFT + 18, y + 14, "", functions[i]);
	}
	snprintf(text, sizeof(text), "%u tasks and %u steals. An arrow points at the thief.",
		 timeline->nr_slices, timeline->nr_steals);
	put_text(out, LEFT, (y += LINE), "", text);
	if (timeline->dropped) {
		snprintf(text, sizeof(text), "%llu later events were dropped.", timeline->dropped);
		put_text(out, LEFT, (y += LINE), " fill=\"#cc3311\"", text);
	}
	return y + 10;
}

void write_svg(FILE *out, const struct timeline *recorded)
{
	char *body;
	size_t size;
	FILE *memory = must(open_memstream(&body, &size));
	int y;

	timeline = recorded;
	memset(functions, 0, sizeof(functions));
	rows = must(calloc(timeline->nr_lanes + 1, sizeof(*rows)));
	y = draw_lanes(memory);
	draw_slices(memory);
	draw_steals(memory);
	y = draw_key(memory, y);
	fclose(memory);

	fprintf(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" ", WIDTH, y);
	fprintf(out, "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n", WIDTH, y);
	fputs("<marker id=\"head\" markerWidth=\"6\" markerHeight=\"6\" refX=\"6\" refY=\"3\" orient=\"auto\">", out);
	fputs("<path d=\"M0 0L6 3L0 6z\" fill=\"#cc3311\"/></marker>\n", out);
	put_bar(out, 0, 0, WIDTH, y, "#fff");
	fprintf(out, "%s</svg>\n", (char *)must(body));
	free(body);
	free(rows);
}
