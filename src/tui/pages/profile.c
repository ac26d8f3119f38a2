/* The Profile tab. */
#include "data/profile/short_name.h"
#include "tui/state.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/notes.h"

#define SHARE_WIDTH 9
#define KEY_WIDTH 17

/* After this many refreshes, a count has decayed to under 5%. */
#define WINDOWS_TO_REPLAY TREND_LENGTH

/*
 * Brings the ranking up to the shown window: from its last window if that is recent, and otherwise
 * from scratch. The replay never reaches back across a dropped window.
 */
static void catch_up(struct screen *screen)
{
	const struct history *history = &screen->history;
	size_t end = history_place(history, screen->shown) + 1, first = end;
	struct ranking *ranking = &screen->ranking;
	bool continues = false;

	for (; first && end - first < WINDOWS_TO_REPLAY; first--) {
		const struct history_entry *entry = history->at[first - 1];

		continues =
			entry == ranking->through && entry->window->end_ns == ranking->through_ns;
		if (continues || !entry->window->profile || (entry->dropped && first != end))
			break;
	}
	if (!continues)
		ranking_clear(ranking);
	for (size_t i = first; i < end; i++) {
		ranking_decay(ranking, screen->zero);
		ranking_add(ranking, history->at[i]->window->profile, screen->profile_spec);
	}
	ranking->through = history->at[end - 1];
	ranking->through_ns = ranking->through->window->end_ns;
}

/* With children, each event's children column comes first, and then each event's self column. */
static size_t nr_shares(const struct screen *screen)
{
	return screen->ranking.events.count * (screen->profile_spec.children ? 2 : 1);
}

static struct count count_at(const struct screen *screen, const struct ranked *row, size_t column)
{
	size_t nr_events = screen->ranking.events.count;

	return column < nr_events ? row->children[column] : row->self[column - nr_events];
}

static double share_at(const struct screen *screen, const struct ranked *row, size_t column)
{
	const struct ranking *ranking = &screen->ranking;

	return percent_of(count_at(screen, row, column).period,
			  ranking->totals[column % ranking->events.count].period);
}

static const struct ranked *ranked_of(const struct line *line)
{
	return (const void *)((const char *)line->item - offsetof(struct ranked, symbol));
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct ranked *a = ranked_of(left), *b = ranked_of(right);
	const struct screen *screen = context;
	size_t shares = nr_shares(screen), sort = screen->profile_sort;
	int order = sort < shares ? COMPARE(count_at(screen, b, sort).period,
					    count_at(screen, a, sort).period)
				  : text_compare(a->texts[sort - shares], b->texts[sort - shares]);

	for (size_t i = 0; !order && i < shares; i++)
		order = COMPARE(count_at(screen, b, i).period, count_at(screen, a, i).period);
	order = order ?: strcmp(a->symbol.name, b->symbol.name) ?: COMPARE(a->id, b->id);
	return screen->reversed[TAB_PROFILE] ? -order : order;
}

static int share_width(const struct screen *screen, size_t column)
{
	const struct perf_events *events = &screen->ranking.events;

	return events->count == 1
		       ? SHARE_WIDTH
		       : MAX((int)strlen(events->at[column % events->count].name) + 1, SHARE_WIDTH);
}

/* The last key has the rest of the line. */
static void print_key(const struct screen *screen, struct text_builder *line, size_t index,
		      const char *mark, const char *text)
{
	bool is_last = index + 1 == screen->profile_spec.nr_keys;
	int width = (screen->terminal.width < WIDE_COLUMNS ? 1 : 2) * KEY_WIDTH - text_width(mark);
	autofree char *cut = NULL;

	fputs(mark, line->file);
	fflush(line->file);
	if (is_last)
		width = MAX(screen->terminal.width - text_width(line->text), KEY_WIDTH);
	cut = screen->profile_spec.keys[index] == DIM_SYMBOL
		      ? short_name_fit(text, width)
		      : mem_format("%.*s", text_fit(text, width), text);
	fprintf(line->file, "%s%*s", cut, is_last ? 0 : width + 1 - text_width(cut), "");
}

/* A line that says how the rows are narrowed, if they are. */
static void add_filter_line(struct screen *screen)
{
	struct snapshot *described = snapshot_new();
	struct text_builder builder;
	autofree char *text = NULL;

	hist_filter_describe(&screen->profile_spec.filter, described);
	notes_print_filter(text_begin(&builder), "", described);
	text = text_end(&builder);
	if (*text)
		list_print(&screen->list, STYLE_PLAIN, "%.*s", (int)strcspn(text, "\n"), text);
	snapshot_free(described);
}

static char *titles_of(const struct screen *screen)
{
	const struct hist_style *style = &screen->options->view->profile;
	const struct perf_events *events = &screen->ranking.events;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < nr_shares(screen); i++) {
		autofree char *event = text_escape(events->at[i % events->count].name);
		autofree char *title =
			mem_format("%s%s", screen_sort_mark(screen, i == screen->profile_sort),
				   i >= events->count		   ? "SELF"
				   : events->count > 1		   ? event
				   : screen->profile_spec.children ? "CHILDREN"
								   : "SELF");

		fprintf(out, "%*s ", share_width(screen, i), title);
	}
	fprintf(out, "%s%-*s ", style->samples ? "    SAMPLES " : "", trend_length(screen),
		trend_length(screen) ? "HISTORY" : "");
	for (size_t i = 0; i < style->spec.nr_keys; i++)
		print_key(screen, &builder, i,
			  screen_sort_mark(screen, nr_shares(screen) + i == screen->profile_sort),
			  dimensions[style->spec.keys[i]].title);
	return text_end(&builder);
}

static char *format_line(const struct line *line, void *context)
{
	const struct screen *screen = context;
	const struct hist_style *style = &screen->options->view->profile;
	const struct ranked *row = ranked_of(line);
	autofree char *trend = trend_text(screen, row->trend);
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < nr_shares(screen); i++)
		fprintf(out, "%*.2f%% ", share_width(screen, i) - 1, share_at(screen, row, i));
	if (style->samples)
		fprintf(out, "%11s ", count_text(row->self->samples).text);
	fprintf(out, "%s ", trend);
	for (size_t i = 0; i < style->spec.nr_keys; i++)
		print_key(screen, &builder, i,
			  style->spec.keys[i] != DIM_SYMBOL  ? ""
			  : row->symbol.kind == FRAME_KERNEL ? "[k] "
							     : "[.] ",
			  row->texts[i]);
	return text_end(&builder);
}

static bool is_shown(const struct screen *screen, const struct ranked *row)
{
	const struct hist_style *style = &screen->options->view->profile;
	bool matches = false, counts = false;

	for (size_t i = 0; i < style->spec.nr_keys; i++)
		matches |= strcasestr(row->texts[i], screen->filter) != NULL;
	for (size_t i = 0; i < screen->ranking.events.count; i++)
		counts |=
			row->children[i].period && share_at(screen, row, i) >= style->percent_limit;
	return matches && counts;
}

void profile_page(struct screen *screen, const struct snapshot *snapshot)
{
	const struct view *view = screen->options->view;
	bool has_symbols = hist_has_key(&screen->profile_spec, DIM_SYMBOL);
	struct list *list = &screen->list;

	if (screen->shows_totals ||
	    screen->history.at[history_place(&screen->history, screen->shown)] != screen->shown) {
		ranking_clear(&screen->ranking);
		ranking_add(&screen->ranking, snapshot->profile, screen->profile_spec);
	} else {
		catch_up(screen);
	}
	profile_page_step_sort(screen, 0);
	*list = (struct list){ .titles = titles_of(screen),
			       .format = format_line,
			       .context = screen };
	hash_for_each(row, screen->ranking.rows) {
		if (is_shown(screen, row))
			list_add(list, has_symbols ? SUBJECT_SYMBOL : SUBJECT_NONE, row->id,
				 &row->symbol, NULL);
	}
	if (list->count)
		qsort_r(list->lines, list->count, sizeof(*list->lines), compare_lines, screen);
	list->count = MIN(list->count, view->entries ?: SIZE_MAX);
	add_filter_line(screen);
}

void profile_page_step_sort(struct screen *screen, int step)
{
	size_t columns = nr_shares(screen) + screen->profile_spec.nr_keys;

	screen->profile_sort = (screen->profile_sort + columns + step) % columns;
}
