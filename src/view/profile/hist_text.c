/* A profile's report in the text layout of `perf report --stdio`. */
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/profile/chain_text.h"
#include "view/profile/hist_rows.h"
#include "view/text/notes.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_ROWS 30
#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define ID_WIDTH 7

enum amount {
	AMOUNT_CHILDREN,
	AMOUNT_SELF,
	AMOUNT_SAMPLES,
	AMOUNT_PERIOD,
	AMOUNTS,
};

struct layout {
	FILE *out;
	const struct hist_style *style;
	const struct hist_table *table;
	int widths[AMOUNTS]; /* of each event's cell; 0 if the amount is not shown */
	int key_widths[DIMENSIONS];
	bool line_begun;
};

static const char *amount_title(const struct layout *layout, enum amount amount)
{
	static const char *const titles[AMOUNTS] = { "Children", "Self", "Samples", "Period" };

	return amount == AMOUNT_SELF && !layout->style->spec.children ? "Overhead" : titles[amount];
}

/* Escaped, and to be freed. */
static char *key_text(const struct layout *layout, const struct hist_entry *entry,
		      enum dimension key)
{
	autofree char *bare = hist_key_text(entry, key);
	autofree char *escaped = text_escape(bare);
	const char *mark = entry->frame->kind == FRAME_KERNEL ? "[k] " : "[.] ";
	bool aligns_id = (key == DIM_PROCESS || key == DIM_THREAD) && !layout->style->separator;
	int indent = aligns_id ? MAX(ID_WIDTH - (int)strcspn(escaped, ":"), 0) : 0;
	char *text = mem_format("%*s%s%s", indent, "", key == DIM_SYMBOL ? mark : "", escaped);

	text_mask_separator(text, layout->style->separator);
	return text;
}

static struct layout layout_of(const struct view *view, const struct hist_table *table)
{
	const struct hist_style *style = &view->profile;
	struct layout layout = { .out = view->out, .style = style, .table = table };

	layout.widths[AMOUNT_CHILDREN] = style->spec.children ? PERCENT_WIDTH : 0;
	layout.widths[AMOUNT_SELF] = PERCENT_WIDTH;
	layout.widths[AMOUNT_SAMPLES] = style->samples ? NUMBER_WIDTH : 0;
	for (size_t i = 0; style->periods && i < table->hist.spec.nr_events; i++) {
		int needed = snprintf(NULL, 0, " %" PRIu64, table->totals[i].period);

		layout.widths[AMOUNT_PERIOD] =
			MAX(layout.widths[AMOUNT_PERIOD], MAX(needed, NUMBER_WIDTH));
	}
	for (size_t i = 0; i < style->spec.nr_keys; i++) {
		enum dimension key = style->spec.keys[i];
		int *width = &layout.key_widths[i];

		*width = text_width(dimensions[key].title);
		for (size_t row = 0; row < table->shown; row++) {
			autofree char *text = key_text(&layout, table->hist.entries[row], key);

			*width = MAX(*width, text_width(text));
		}
	}
	return layout;
}

/* A negative width aligns to the left. A cell that `joins` has no gap before it. */
static void print_cell(struct layout *layout, const char *text, int width, bool joins)
{
	int padding = MAX(abs(width) - text_width(text), 0);

	if (layout->style->separator)
		fprintf(layout->out, "%s%s", layout->line_begun ? layout->style->separator : "",
			text);
	else
		fprintf(layout->out, "%s%*s%s%*s", layout->line_begun && !joins ? "  " : "",
			width > 0 ? padding : 0, "", text, width < 0 ? padding : 0, "");
	layout->line_begun = true;
}

static void print_key_cell(struct layout *layout, size_t index, const char *text)
{
	bool last = index + 1 == layout->style->spec.nr_keys;

	print_cell(layout, text, last ? 0 : -layout->key_widths[index], false);
}

static void begin_line(struct layout *layout, const char *start)
{
	fputs(start, layout->out);
	layout->line_begun = false;
}

/* In aligned columns, one title spans a group's events. With a separator, each has its own. */
static void print_titles(struct layout *layout)
{
	int members = (int)layout->table->hist.spec.nr_events;
	int titles = layout->style->separator ? members : 1;

	begin_line(layout, "# ");
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		for (int i = 0; layout->widths[amount] && i < titles; i++)
			print_cell(layout, amount_title(layout, amount),
				   layout->widths[amount] * members, false);
	}
	for (size_t i = 0; i < layout->style->spec.nr_keys; i++)
		print_key_cell(layout, i, dimensions[layout->style->spec.keys[i]].title);
	fputc('\n', layout->out);
}

static void print_dots(struct layout *layout, int width)
{
	autofree char *dots = mem_alloc(width + 1, 1);

	if (width)
		print_cell(layout, memset(dots, '.', width), 0, false);
}

static void print_rule(struct layout *layout)
{
	begin_line(layout, "# ");
	for (enum amount amount = 0; amount < AMOUNTS; amount++)
		print_dots(layout,
			   layout->widths[amount] * (int)layout->table->hist.spec.nr_events);
	for (size_t i = 0; i < layout->style->spec.nr_keys; i++)
		print_dots(layout, layout->key_widths[i]);
	fputs("\n#\n", layout->out);
}

static void print_entry(struct layout *layout, const struct hist_entry *entry)
{
	static const enum chain_value values[AMOUNTS] = { VALUE_PERCENT, VALUE_PERCENT, VALUE_COUNT,
							  VALUE_PERIOD };
	const struct hist_table *table = layout->table;

	begin_line(layout, layout->style->separator ? "" : "  ");
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		const struct count *counts =
			amount == AMOUNT_CHILDREN ? entry->children : entry->self;

		for (size_t i = 0; layout->widths[amount] && i < table->hist.spec.nr_events; i++) {
			struct short_text cell = chain_value_text(values[amount], counts[i],
								  table->totals[i].period);

			print_cell(layout, cell.text, layout->widths[amount], i > 0);
		}
	}
	for (size_t i = 0; i < layout->style->spec.nr_keys; i++) {
		autofree char *text = key_text(layout, entry, layout->style->spec.keys[i]);

		print_key_cell(layout, i, text);
	}
	fputc('\n', layout->out);
}

static void print_entries(struct layout *layout, struct hist_table *table)
{
	const struct hist_style *style = layout->style;
	uint64_t total = table->totals[0].period;

	for (size_t row = 0; row < table->shown; row++) {
		const struct hist_entry *entry = table->hist.entries[row];
		struct call_node tree;
		const char *own;

		print_entry(layout, entry);
		if (style->chains.layout == CHAIN_NONE)
			continue;
		tree = hist_tree(&table->hist, row, table->shown,
				 chain_min_period(&style->chains, total));
		own = entry->frame->runtime ? hist_label(&table->hist, entry->frame)
					    : entry->frame->name;
		chain_print(layout->out, style, &tree, total,
			    style->spec.keys[0] == DIM_SYMBOL ? own : NULL);
		calltree_release(&tree);
	}
}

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

static void print_table(const struct view *view, const struct profile *profile, size_t first,
			size_t members)
{
	bool whole = !view->format->for_people || view->profile.separator ||
		     view->profile.percent_limit > 0;
	struct hist_table table =
		hist_table_build(view, profile, first, members, whole ? SIZE_MAX : DEFAULT_ROWS);
	struct layout layout = layout_of(view, &table);

	print_totals(view->out, &table);
	if (table.shown)
		print_titles(&layout);
	if (table.shown && !view->profile.separator)
		print_rule(&layout);
	print_entries(&layout, &table);
	hist_table_print_cut(view->out, "# ... ", &table);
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

	print_headline(view, page->snapshot);
	for (size_t first = 0, members; first < events->count; first += members) {
		members = view->profile.one_group ? events->count
						  : perf_events_group_size(events, first);
		if (first)
			fputc('\n', view->out);
		print_table(view, profile, first, members);
	}
}

const struct format format_hist = { .name = "table", .for_people = true, .print = print };
const struct format format_hist_perf = { .name = "perf", .print = print };
