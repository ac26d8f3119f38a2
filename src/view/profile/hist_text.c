/* A profile's report as text, in the layout of `perf report --stdio` or as its hot paths. */
#include "util/mem.h"
#include "util/units.h"
#include "view/profile/hierarchy.h"
#include "view/profile/hot_text.h"
#include "view/profile/origin_text.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

#include <inttypes.h>

#define DEFAULT_ROWS 30

/* With the headline and the titles, these make about two screens. Several tables share them. */
#define HOT_PATH_LINES 68
#define HOT_ROWS 10
#define MIN_HOT_PATH_LINES 12
#define MIN_HOT_ROWS 3

static void print_totals(FILE *out, const struct hist_table *table)
{
	const struct hist_spec *spec = &table->hist.spec;
	const struct perf_event *events = table->hist.profile->events.at + spec->first_event;
	const char *unit = " KMG";
	struct count all = { 0 };

	for (size_t i = 0; i < spec->nr_events; i++)
		counts_add(&all, &table->totals[i], 1);
	for (; all.samples > 1000 && unit[1]; unit++)
		all.samples /= 1000;
	fprintf(out, "#\n# Samples: %" PRIu64 "%c of event%s", all.samples, *unit,
		spec->nr_events > 1 ? "s 'anon group { " : " '");
	for (size_t i = 0; i < spec->nr_events; i++)
		print_escaped(out, "%s%s", i ? ", " : "", events[i].name);
	fprintf(out, "%s'\n# Event count (approx.): %" PRIu64 "\n#\n",
		spec->nr_events > 1 ? " }" : "", all.period);
}

static void print_rows(struct hist_layout *layout)
{
	if (layout->table->shown)
		hist_layout_print_titles(layout);
	for (size_t row = 0; row < layout->table->shown; row++) {
		hist_layout_print_row(layout, layout->table->hist.entries[row]);
		hist_layout_print_chains(layout, row);
	}
}

static void print_table(const struct view *view, const struct profile *profile, size_t first,
			size_t members)
{
	bool whole = !view->format->for_people || view->profile.separator ||
		     view->profile.percent_limit > 0;
	struct hist_table table =
		hist_table_build(view, profile, first, members, whole ? SIZE_MAX : DEFAULT_ROWS);
	struct hist_layout layout = hist_layout_of(view, &table);

	print_totals(view->out, &table);
	if (view->profile.hierarchy)
		hierarchy_print(&layout);
	else
		print_rows(&layout);
	hist_table_print_cut(view->out, "# ... ", &table);
	if (layout.has_shortened)
		fputs("# Long names are shortened; --format perf has them whole.\n", view->out);
	hist_release(&table.hist);
}

static void print_left_out(const struct view *view, const struct hist_table *table,
			   const struct hot_paths *hot)
{
	size_t rows = table->hist.count - table->shown;
	autofree char *of_rows = mem_format("; %s more row%s, with %.2f%%", count_text(rows).text,
					    plural(rows), hist_table_cut_percent(table, 0));
	autofree char *text = mem_format(
		"Left out: paths under %.3g%%, %sstart-up code and recursion%s.",
		100 * hot->min_period / (double)MAX(table->totals->period, 1),
		hot->set.skips_unresolved ? "callers with no symbol, " : "", rows ? of_rows : "");

	notes_print_wrapped_at(view->out, "# ", text, grid_width(view));
	notes_print_wrapped_at(
		view->out, "# ",
		"More: -S NAME (paths through it), -g caller (whole graphs), -o flame.html.",
		grid_width(view));
}

static void print_hot_paths(const struct view *view, const struct profile *profile, size_t first,
			    size_t members)
{
	size_t all = profile->events.count;
	struct hist_table table = hist_table_build(view, profile, first, members,
						   MAX(HOT_ROWS * members / all, MIN_HOT_ROWS));
	struct hist_layout layout = hist_layout_of(view, &table);
	struct hot_paths hot = hot_paths_build(
		&table.hist, MAX(HOT_PATH_LINES * members / all, MIN_HOT_PATH_LINES),
		hot_text_max_level(view));

	print_totals(view->out, &table);
	hot_text_print(view, &hot, table.totals->period);
	print_rows(&layout);
	if (hot.set.paths->nr_stacks)
		print_left_out(view, &table, &hot);
	else
		hist_table_print_cut(view->out, "# ... ", &table);
	hot_paths_release(&hot);
	hist_release(&table.hist);
}

static void print_headline(const struct view *view, const struct snapshot *snapshot)
{
	const struct perf_events *events = &snapshot->profile->events;

	fputs(view->pages ? "\n# " : "# ", view->out);
	notes_print_length(view->out, snapshot);
	array_for_each(event, events->at, events->count) {
		print_escaped(view->out, ", %s ", event->name);
		if (perf_event_has_sleeps(event))
			fputs("in nanoseconds", view->out);
		else if (!event->period || perf_event_is_clock(event))
			fprintf(view->out, "at %.6g Hz",
				event->period ? (double)NS_PER_S / (double)event->period
					      : (double)event->frequency);
		else
			fprintf(view->out, "every %s", count_text(event->period).text);
	}
	fputc('.', view->out);
	notes_print_header(view->out, "# ", snapshot);
	if (snapshot->profile->chains && snapshot->profile->nr_stacks &&
	    !measured_is_missing(&snapshot->measured, MISSING_CHAINS))
		fprintf(view->out, "# %.1f%% of the stacks are whole.\n",
			profile_whole_percent(snapshot->profile));
}

static void print(const struct view *view, const struct page *page)
{
	const struct profile *profile = page->snapshot->profile;
	const struct perf_events *events = &profile->events;

	if (view->profile.header && !view->pages)
		origin_print(view->out, view->origin);
	print_headline(view, page->snapshot);
	for (size_t first = 0, members; first < events->count; first += members) {
		members = view->profile.one_group ? events->count
						  : perf_events_group_size(events, first);
		if (first)
			fputc('\n', view->out);
		if (hist_shows_hot_paths(view))
			print_hot_paths(view, profile, first, members);
		else
			print_table(view, profile, first, members);
	}
}

const struct format format_hist = {
	.name = "table", .for_people = true, .is_hist_text = true, .print = print
};
const struct format format_hist_perf = { .name = "perf", .is_hist_text = true, .print = print };
