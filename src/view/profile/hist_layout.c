#include "view/profile/hist_layout.h"

#include "data/profile/short_name.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/profile/chain_text.h"
#include "view/text/grid.h"

#include <inttypes.h>

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define ID_WIDTH 7
#define GAP 2
#define LEVEL_INDENT 3

/* Other keys are cut, though not below their minimum, to leave this much for the symbol. */
#define WANTED_SYMBOL_WIDTH 44
#define MIN_SYMBOL_WIDTH 20
#define MIN_KEY_WIDTH 15

static const char *amount_title(const struct hist_layout *layout, enum amount amount)
{
	static const char *const titles[AMOUNTS] = { "Children", "Self", "Samples", "Period" };

	return amount == AMOUNT_SELF && !layout->table->hist.spec.children ? "Overhead"
									   : titles[amount];
}

/* At most `columns` wide, escaped, and to be freed. */
static char *key_text(const struct hist_layout *layout, const struct hist_entry *entry,
		      size_t index, int columns)
{
	const char *separator = layout->view->profile.separator;
	enum dimension key = layout->table->hist.spec.keys[index];
	autofree char *bare = hist_key_text(entry, key);
	autofree char *escaped = text_escape(bare);
	const char *mark = key != DIM_SYMBOL			? ""
			   : entry->frame->kind == FRAME_KERNEL ? "[k] "
								: "[.] ";
	bool aligns_id = (key == DIM_PROCESS || key == DIM_THREAD) && !separator;
	int indent = aligns_id ? MAX(ID_WIDTH - (int)strcspn(escaped, ":"), 0) : 0;
	autofree char *fitted = (key == DIM_SYMBOL ? short_name_fit : short_name_cut)(
		escaped, columns - indent - (int)strlen(mark));
	char *text = mem_format("%*s%s%s", indent, "", mark, fitted);

	text_mask_separator(text, separator);
	return text;
}

static void measure_amounts(struct hist_layout *layout)
{
	const struct hist_style *style = &layout->view->profile;
	const struct hist_table *table = layout->table;

	layout->widths[AMOUNT_CHILDREN] = table->hist.spec.children ? PERCENT_WIDTH : 0;
	layout->widths[AMOUNT_SELF] = PERCENT_WIDTH;
	layout->widths[AMOUNT_SAMPLES] = style->samples ? NUMBER_WIDTH : 0;
	for (size_t i = 0; style->periods && i < table->hist.spec.nr_events; i++) {
		int needed = snprintf(NULL, 0, " %" PRIu64, table->totals[i].period);

		layout->widths[AMOUNT_PERIOD] =
			MAX(layout->widths[AMOUNT_PERIOD], MAX(needed, NUMBER_WIDTH));
	}
}

/* A hierarchy also shows the outer keys of rows that are themselves left out. */
static int measure_key(const struct hist_layout *layout, size_t index)
{
	const struct hist *hist = &layout->table->hist;
	bool is_outer = layout->view->profile.hierarchy && index + 1 < hist->spec.nr_keys;
	int width = text_width(dimensions[hist->spec.keys[index]].title);

	pointers_for_each(entry, hist->entries, is_outer ? hist->count : layout->table->shown) {
		autofree char *text = key_text(layout, entry, index, INT_MAX);

		width = MAX(width, text_width(text));
	}
	return width;
}

/* perf leaves out the column of a key that is filtered to one name, unless all keys are. */
static void hide_fixed_keys(struct hist_layout *layout)
{
	const struct hist_spec *spec = &layout->table->hist.spec;
	size_t fixed = 0;

	array_for_each(key, spec->keys, spec->nr_keys)
		fixed += hist_filter_fixes_key(&spec->filter, *key);
	for (size_t i = 0; fixed < spec->nr_keys && i < spec->nr_keys; i++) {
		if (hist_filter_fixes_key(&spec->filter, spec->keys[i]))
			layout->key_widths[i] = 0;
	}
}

static int amounts_width(const struct hist_layout *layout)
{
	int width = 0;

	array_for_each(each, layout->widths, AMOUNTS)
		width += *each ? GAP + *each * (int)layout->table->hist.spec.nr_events : 0;
	return width;
}

/* The columns that the other keys leave for this one. */
static int room_for_key(const struct hist_layout *layout, size_t index)
{
	size_t nr_keys = layout->table->hist.spec.nr_keys;
	int room = grid_width(layout->view) - amounts_width(layout) - GAP;

	if (layout->view->profile.hierarchy)
		return room - LEVEL_INDENT * (int)(nr_keys - 1 + index);
	for (size_t i = 0; i < nr_keys; i++)
		room -= i == index ? 0 : GAP + layout->key_widths[i];
	return room;
}

static void narrow_key(struct hist_layout *layout, size_t index, int width)
{
	layout->has_shortened |= width < layout->key_widths[index];
	layout->key_widths[index] = MIN(layout->key_widths[index], width);
}

static void fit_symbol(struct hist_layout *layout, size_t symbol)
{
	int wanted = MIN(layout->key_widths[symbol], WANTED_SYMBOL_WIDTH);

	for (size_t i = layout->table->hist.spec.nr_keys; i--;) {
		int lacking = wanted - room_for_key(layout, symbol);

		if (i != symbol && lacking > 0)
			narrow_key(layout, i, MAX(layout->key_widths[i] - lacking, MIN_KEY_WIDTH));
	}
	narrow_key(layout, symbol, MAX(room_for_key(layout, symbol), MIN_SYMBOL_WIDTH));
}

static bool has_chains(const struct view *view)
{
	return view->profile.chains.layout != CHAIN_NONE && !hist_shows_hot_paths(view);
}

struct hist_layout hist_layout_of(const struct view *view, struct hist_table *table)
{
	const struct hist_spec *spec = &table->hist.spec;
	bool fits = view->format->for_people && !view->profile.separator && !has_chains(view);
	struct hist_layout layout = { .view = view, .table = table };

	measure_amounts(&layout);
	for (size_t i = 0; i < spec->nr_keys; i++)
		layout.key_widths[i] = measure_key(&layout, i);
	if (!view->format->for_people && !view->profile.hierarchy)
		hide_fixed_keys(&layout);
	for (size_t i = 0; fits && i < spec->nr_keys; i++) {
		if (spec->keys[i] == DIM_SYMBOL)
			fit_symbol(&layout, i);
	}
	return layout;
}

/* A negative width aligns to the left. A cell that `joins` has no gap before it. */
static void print_cell(struct hist_layout *layout, const char *text, int width, bool joins)
{
	const char *separator = layout->view->profile.separator;
	int padding = MAX(abs(width) - text_width(text), 0);

	if (separator)
		fprintf(layout->view->out, "%s%s", layout->line_begun ? separator : "", text);
	else
		fprintf(layout->view->out, "%*s%*s%s%*s", layout->line_begun && !joins ? GAP : 0,
			"", width > 0 ? padding : 0, "", text, width < 0 ? padding : 0, "");
	layout->line_begun = true;
}

static void print_key_cell(struct hist_layout *layout, size_t index, const char *text)
{
	bool last = true;

	for (size_t i = index + 1; i < layout->table->hist.spec.nr_keys; i++)
		last &= !layout->key_widths[i];
	if (layout->key_widths[index])
		print_cell(layout, text, last ? 0 : -layout->key_widths[index], false);
}

static void begin_line(struct hist_layout *layout, const char *start, int indent)
{
	fprintf(layout->view->out, "%s%*s", start, indent, "");
	layout->line_begun = false;
}

/* How far a hierarchy's deepest level is indented. */
static int full_indent(const struct hist_layout *layout)
{
	return layout->view->profile.hierarchy
		       ? LEVEL_INDENT * ((int)layout->table->hist.spec.nr_keys - 1)
		       : 0;
}

/* The one title of a hierarchy's keys. To be freed. */
static char *levels_title(const struct hist_spec *spec)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < spec->nr_keys; i++)
		fprintf(out, "%s%s", i ? " / " : "", dimensions[spec->keys[i]].title);
	return text_end(&builder);
}

static void print_dots(struct hist_layout *layout, int width)
{
	autofree char *dots = mem_alloc(width + 1, 1);

	if (width)
		print_cell(layout, memset(dots, '.', width), 0, false);
}

static void print_rule(struct hist_layout *layout, const char *levels)
{
	const struct hist_spec *spec = &layout->table->hist.spec;

	begin_line(layout, "# ", full_indent(layout));
	for (enum amount amount = 0; amount < AMOUNTS; amount++)
		print_dots(layout, layout->widths[amount] * (int)spec->nr_events);
	if (levels)
		print_dots(layout, text_width(levels));
	for (size_t i = 0; !levels && i < spec->nr_keys; i++)
		print_dots(layout, layout->key_widths[i]);
	fputs("\n#\n", layout->view->out);
}

/* In aligned columns, one title spans a group's events. With a separator, each has its own. */
void hist_layout_print_titles(struct hist_layout *layout)
{
	const struct hist_style *style = &layout->view->profile;
	const struct hist_spec *spec = &layout->table->hist.spec;
	autofree char *levels = style->hierarchy ? levels_title(spec) : NULL;
	int members = (int)spec->nr_events;

	begin_line(layout, "# ", full_indent(layout));
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		for (int i = 0; layout->widths[amount] && i < (style->separator ? members : 1); i++)
			print_cell(layout, amount_title(layout, amount),
				   layout->widths[amount] * members, false);
	}
	if (levels)
		print_cell(layout, levels, 0, false);
	for (size_t i = 0; !levels && i < spec->nr_keys; i++)
		print_key_cell(layout, i, dimensions[spec->keys[i]].title);
	fputc('\n', layout->view->out);
	if (!style->separator)
		print_rule(layout, levels);
}

static void print_amounts(struct hist_layout *layout, const struct hist_entry *entry, int indent)
{
	static const enum chain_value values[AMOUNTS] = { VALUE_PERCENT, VALUE_PERCENT, VALUE_COUNT,
							  VALUE_PERIOD };
	const struct hist_table *table = layout->table;

	begin_line(layout, layout->view->profile.separator ? "" : "  ", indent);
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		const struct count *counts =
			amount == AMOUNT_CHILDREN ? entry->children : entry->self;

		for (size_t i = 0; layout->widths[amount] && i < table->hist.spec.nr_events; i++) {
			struct short_text cell = chain_value_text(values[amount], counts[i],
								  table->totals[i].period);

			print_cell(layout, cell.text, layout->widths[amount], i > 0);
		}
	}
}

void hist_layout_print_row(struct hist_layout *layout, const struct hist_entry *entry)
{
	print_amounts(layout, entry, 0);
	for (size_t i = 0; i < layout->table->hist.spec.nr_keys; i++) {
		autofree char *text = key_text(layout, entry, i, layout->key_widths[i]);

		print_key_cell(layout, i, text);
	}
	fputc('\n', layout->view->out);
}

void hist_layout_print_level(struct hist_layout *layout, const struct hist_entry *entry,
			     size_t level)
{
	autofree char *text = key_text(layout, entry, level, layout->key_widths[level]);

	print_amounts(layout, entry, LEVEL_INDENT * (int)level);
	fprintf(layout->view->out, "%*s%s\n", GAP + full_indent(layout), "", text);
}

void hist_layout_print_chains(const struct hist_layout *layout, size_t row)
{
	const struct hist_style *style = &layout->view->profile;
	struct hist_table *table = layout->table;
	const struct frame *frame = table->hist.entries[row]->frame;
	uint64_t total = table->totals[0].period;
	struct call_node tree;
	const char *own;

	if (!has_chains(layout->view))
		return;
	tree = hist_tree(&table->hist, row, table->shown, chain_min_period(&style->chains, total));
	own = frame->runtime ? hist_label(&table->hist, frame) : frame->name;
	chain_print(layout->view->out, style, &tree, total,
		    style->spec.keys[0] == DIM_SYMBOL ? own : NULL);
	calltree_release(&tree);
}
