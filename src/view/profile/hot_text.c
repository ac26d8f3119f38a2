#include "view/profile/hot_text.h"

#include "data/profile/short_name.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/profile/chain_text.h"
#include "view/text/grid.h"

#define AMOUNTS_FORMAT "%10s  %8s  "
#define AMOUNTS_WIDTH 22
#define INDENT 3
#define MIN_NAME_WIDTH 28
#define MIN_VIA_NAME_WIDTH 8
#define MAX_VIA_NAME_WIDTH 40
#define VIA "  via "
#define CALLS " > "
#define MORE "..."

struct printer {
	const struct view *view;
	const struct hot_paths *hot;
	uint64_t total;
	int width;     /* for the tree */
	bool *goes_on; /* for each level, whether another branch follows the present one */
};

/* Escaped, and to be freed. */
static char *function_text(const char *name, int columns)
{
	autofree char *escaped = text_escape(name);

	return short_name_fit(escaped, columns);
}

/* As many of the folded callers as fit, the nearest ones first. To be freed. */
static char *via_text(const struct printer *printer, const struct hot_line *line, int columns)
{
	const char *const *callers = printer->hot->callers + line->first_via;
	autofree char *text = NULL;
	size_t left = line->nr_via;

	for (; left; left--) {
		int room = columns - (int)strlen(left > 1 ? VIA MORE CALLS : VIA) -
			   (text ? text_width(text) + (int)strlen(CALLS) : 0);
		autofree char *name =
			function_text(callers[left - 1],
				      line->nr_via == 1 ? room : MIN(room, MAX_VIA_NAME_WIDTH));
		autofree char *nearer = NULL;

		if (room < MIN_VIA_NAME_WIDTH || text_ends_with(name, MORE))
			break;
		nearer = text;
		text = mem_format("%s%s%s", name, nearer ? CALLS : "", nearer ?: "");
	}
	return mem_format(VIA "%s%s%s", left ? MORE : "", left && text ? CALLS : "", text ?: "");
}

/* Returns the columns used. */
static int print_indent(struct printer *printer, const struct hot_line *line)
{
	bool begins = line->kind == HOT_BRANCH || line->kind == HOT_LAST_BRANCH;

	if (begins)
		printer->goes_on[line->level] = line->kind == HOT_BRANCH;
	for (size_t level = 1; level <= line->level; level++) {
		bool goes_on = printer->goes_on[level];

		if (begins && level == line->level)
			fputs(goes_on ? "|- " : "`- ", printer->view->out);
		else
			fputs(goes_on ? "|  " : "   ", printer->view->out);
	}
	return (int)line->level * INDENT;
}

static void print_function(struct printer *printer, const struct hot_line *line)
{
	int room = printer->width - print_indent(printer, line);
	autofree char *name =
		function_text(line->name, room - (line->nr_via ? (int)strlen(VIA MORE) : 0));
	autofree char *via = line->nr_via ? via_text(printer, line, room - text_width(name)) : NULL;

	fputs(name, printer->view->out);
	if (via)
		fprintf(printer->view->out, "%s%s%s", grid_style(printer->view, STYLE_DIM), via,
			grid_style(printer->view, STYLE_RESET));
}

static void print_group(const struct printer *printer, const struct hot_line *line)
{
	autofree char *escaped = text_escape(line->name);
	autofree char *name = short_name_cut(escaped, printer->width - 1);

	fprintf(printer->view->out, "%s%s:%s", grid_style(printer->view, STYLE_BOLD), name,
		grid_style(printer->view, STYLE_RESET));
}

static struct short_text share_text(const struct printer *printer, uint64_t period)
{
	return chain_value_text(VALUE_PERCENT, (struct count){ .period = period }, printer->total);
}

size_t hot_text_max_level(const struct view *view)
{
	return (grid_width(view) - AMOUNTS_WIDTH - MIN_NAME_WIDTH) / INDENT;
}

void hot_text_print(const struct view *view, const struct hot_paths *hot, uint64_t total)
{
	autofree bool *goes_on = mem_alloc(hot->count + 1, sizeof(*goes_on));
	struct printer printer = { view, hot, total, grid_width(view) - AMOUNTS_WIDTH, goes_on };

	if (hot->count)
		fputs("# Children      Self  Hot paths, callers first\n"
		      "# ........  ........  ........................\n#\n",
		      view->out);
	array_for_each(line, hot->lines, hot->count) {
		fprintf(view->out, AMOUNTS_FORMAT, share_text(&printer, line->period).text,
			line->own_period ? share_text(&printer, line->own_period).text : "");
		if (line->kind == HOT_GROUP)
			print_group(&printer, line);
		else
			print_function(&printer, line);
		fputc('\n', view->out);
	}
	fputs(hot->count ? "#\n" : "", view->out);
}
