/* A diff for people: a short table for each kind of data, with the largest change first. */
#include "model/diff.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/diff/notes.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

#define DEFAULT_ROWS 8

static struct short_text amount_text(const struct changes *changes, uint64_t amount)
{
	return changes->is_time ? time_text(amount) : count_text(amount);
}

static struct short_text side_text(const struct changes *changes, const struct change *change,
				   enum side side)
{
	return change->present[side] ? amount_text(changes, change->values[side])
				     : (struct short_text){ "-" };
}

static struct short_text delta_text(const struct changes *changes, const struct change *change)
{
	uint64_t before = change->values[SIDE_BEFORE], after = change->values[SIDE_AFTER];
	struct short_text out = { "-" };

	if (!changes->kind->is_percentile || !change_status(change))
		snprintf(out.text, sizeof(out.text), "%c%.30s", after < before ? '-' : '+',
			 amount_text(changes, MAX(before, after) - MIN(before, after)).text);
	return out;
}

static struct short_text ratio_text(const struct change *change)
{
	double percent = percent_of(change->values[SIDE_AFTER], change->values[SIDE_BEFORE]) - 100;
	struct short_text out = { "-" };

	if (change_status(change))
		snprintf(out.text, sizeof(out.text), "%s", change_status(change));
	else if (change->values[SIDE_BEFORE])
		snprintf(out.text, sizeof(out.text), "%+.0f%%", percent);
	return out;
}

static void print_row(FILE *out, const struct changes *changes, const struct change *change)
{
	int width = changes->is_time ? 8 : 15;

	fprintf(out, "%*s  %*s  %*s  %8s  ", width, delta_text(changes, change).text, width,
		side_text(changes, change, SIDE_BEFORE).text, width,
		side_text(changes, change, SIDE_AFTER).text, ratio_text(change).text);
	if (change->class)
		fprintf(out, "%-9s  ", change->class);
	print_escaped(out, "%s%s%s\n", change->name, change->of ? changes->kind->of_joint : "",
		      change->of ?: "");
}

static void print_rest(FILE *out, const struct changes *changes, size_t shown)
{
	size_t count = changes->count - shown;
	autofree char *name = mem_format("%s other row%s", count_text(count).text, plural(count));
	struct change rest = { .name = name };

	for (size_t i = shown; i < changes->count; i++)
		change_add(&rest, &changes->at[i]);
	if (count && !changes->kind->is_percentile)
		print_row(out, changes, &rest);
	else if (count)
		fprintf(out, "... %s (-E 0 shows every row)\n", name);
}

static void print_table(const struct view *view, const struct changes *changes)
{
	const struct change *total = &changes->total;
	size_t shown = MIN(changes->count, view->entries ?: DEFAULT_ROWS);
	autofree char *event = text_escape(changes->event ?: "");
	int width = changes->is_time ? 8 : 15;

	fprintf(view->out, "\n%s%s%s%s%s", grid_style(view, STYLE_BOLD), changes->kind->heading,
		*event ? " " : "", event, grid_style(view, STYLE_RESET));
	if (!changes->kind->is_percentile && shown)
		fprintf(view->out, ": %s -> %s (%s, %s)",
			amount_text(changes, total->values[SIDE_BEFORE]).text,
			amount_text(changes, total->values[SIDE_AFTER]).text,
			delta_text(changes, total).text, ratio_text(total).text);
	if (shown)
		fprintf(view->out, "\n%*s  %*s  %*s  %8s  %s\n", width, "DELTA", width, "BEFORE",
			width, "AFTER", "CHANGE", changes->kind->title);
	else
		fputs(": none on either side.\n", view->out);
	for (size_t i = 0; i < shown; i++)
		print_row(view->out, changes, &changes->at[i]);
	print_rest(view->out, changes, shown);
}

static void print(const struct view *view, const struct page *page)
{
	diff_notes_print(view->out, page->diff);
	array_for_each(table, page->diff->tables, page->diff->nr_tables)
		print_table(view, table);
}

const struct format format_diff = { .name = "table", .for_people = true, .print = print };
