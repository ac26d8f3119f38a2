/* A diff for people: the changes that matter most, and then a short table for each kind of data. */
#include "model/diff.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/diff/choice.h"
#include "view/diff/notes.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

#define TIME_WIDTH 8
#define COUNT_WIDTH 15

/* From here on, growth reads better as a factor than as a percentage. */
#define MIN_FACTOR 10
#define MAX_FACTOR 1000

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
	struct short_text out = { "-" };

	if (!changes->kind->permille || !change_status(change))
		snprintf(out.text, sizeof(out.text), "%c%.30s",
			 change_delta(change) < 0 ? '-' : '+',
			 amount_text(changes, change_size(change)).text);
	return out;
}

static struct short_text ratio_text(const struct change *change)
{
	double percent = percent_of(change->values[SIDE_AFTER], change->values[SIDE_BEFORE]);
	struct short_text out = { "-" };

	if (change_status(change))
		snprintf(out.text, sizeof(out.text), "%s", change_status(change));
	else if (percent > 100 * MAX_FACTOR)
		snprintf(out.text, sizeof(out.text), ">%dx", MAX_FACTOR);
	else if (percent >= 100 * MIN_FACTOR)
		snprintf(out.text, sizeof(out.text), "%.0fx", percent / 100);
	else if (change->values[SIDE_BEFORE])
		snprintf(out.text, sizeof(out.text), "%+d%%", (int)(percent + 0.5) - 100);
	return out;
}

static void print_titles(FILE *out, const struct changes *changes, const char *last)
{
	int width = changes->is_time ? TIME_WIDTH : COUNT_WIDTH;

	fprintf(out, "%*s  %*s  %*s  %8s  %s\n", width, "DELTA", width, "BEFORE", width, "AFTER",
		"CHANGE", last);
}

static void print_amounts(FILE *out, const struct changes *changes, const struct change *change)
{
	int width = changes->is_time ? TIME_WIDTH : COUNT_WIDTH;

	fprintf(out, "%*s  %*s  %*s  %8s  ", width, delta_text(changes, change).text, width,
		side_text(changes, change, SIDE_BEFORE).text, width,
		side_text(changes, change, SIDE_AFTER).text, ratio_text(change).text);
}

static void print_name(FILE *out, const struct changes *changes, const struct change *change)
{
	print_escaped(out, "%s%s%s\n", change->name, change->of ? changes->kind->of_joint : "",
		      change->of ?: "");
}

static void print_row(FILE *out, const struct changes *changes, const struct change *change)
{
	print_amounts(out, changes, change);
	if (change->class)
		fprintf(out, "%-9s  ", change->class);
	print_name(out, changes, change);
}

static void print_lead(const struct view *view, const struct diff *diff)
{
	struct choice lead = choice_of_lead(diff);

	if (lead.count) {
		fprintf(view->out, "\n%sLargest changes%s\n", grid_style(view, STYLE_BOLD),
			grid_style(view, STYLE_RESET));
		print_titles(view->out, lead.rows->table, "TIME     OF");
	}
	array_for_each(row, lead.rows, lead.count) {
		print_amounts(view->out, row->table, row->change);
		fprintf(view->out, "%-7s  ", row->table->kind->label);
		if (row->change->class)
			fprintf(view->out, "%s ", row->change->class);
		print_name(view->out, row->table, row->change);
	}
	free(lead.rows);
}

static void print_heading(const struct view *view, const struct changes *changes)
{
	const struct change *total = &changes->total;
	autofree char *event = text_escape(changes->event ?: "");

	fprintf(view->out, "\n%s%s%s%s%s", grid_style(view, STYLE_BOLD), changes->kind->heading,
		*event ? " " : "", event, grid_style(view, STYLE_RESET));
	if (!changes->count)
		fputs(": none on either side.", view->out);
	else if (!changes->kind->permille)
		fprintf(view->out, ": %s -> %s (%s, %s)",
			amount_text(changes, total->values[SIDE_BEFORE]).text,
			amount_text(changes, total->values[SIDE_AFTER]).text,
			delta_text(changes, total).text, ratio_text(total).text);
}

/* Idle time stays out of the sum, as it does of the heading's. */
static void print_rest(FILE *out, const struct changes *changes, struct change rest, size_t count)
{
	autofree char *name = mem_format("%s other row%s", count_text(count).text, plural(count));

	rest.name = name;
	if (count && !changes->kind->permille)
		print_row(out, changes, &rest);
	else if (count)
		fprintf(out, "... %s\n", name);
}

static bool is_shown(const struct view *view, const struct choice *choice,
		     const struct changes *changes, size_t row)
{
	return view->entries ? row < view->entries : choice_has(choice, &changes->at[row]);
}

/* Returns whether it left out any row. */
static bool print_table(const struct view *view, const struct choice *choice,
			const struct changes *changes)
{
	struct change rest = { 0 };
	size_t shown = 0, others = 0;

	print_heading(view, changes);
	for (size_t i = 0; i < changes->count; i++) {
		if (is_shown(view, choice, changes, i)) {
			if (!shown++) {
				fputc('\n', view->out);
				print_titles(view->out, changes, changes->kind->title);
			}
			print_row(view->out, changes, &changes->at[i]);
		} else if (!changes->at[i].is_idle) {
			change_add(&rest, &changes->at[i]);
			others++;
		}
	}
	if (shown)
		print_rest(view->out, changes, rest, others);
	else
		fputs(changes->count && changes->kind->permille
			      ? ": no change in a row of both sides.\n"
			      : "\n",
		      view->out);
	return shown < changes->count;
}

static void print(const struct view *view, const struct page *page)
{
	struct choice choice = choice_of_rows(page->diff);
	bool is_cut = false;

	diff_notes_print(view->out, page->diff);
	print_lead(view, page->diff);
	array_for_each(table, page->diff->tables, page->diff->nr_tables)
		is_cut |= print_table(view, &choice, table);
	if (is_cut)
		fputs("\n-E N shows N rows of each table, and -E 0 every row.\n", view->out);
	free(choice.rows);
}

const struct format format_diff = { .name = "table", .for_people = true, .print = print };
