/* A profile's report as CSV. With several events, each has columns that are named after it. */
#include "util/mem.h"
#include "util/units.h"
#include "view/csv.h"
#include "view/profile/hist_rows.h"
#include "view/text/notes.h"

#include <inttypes.h>

static void print_header(FILE *out, const struct hist_spec *spec, const struct perf_events *events)
{
	static const char *const amounts[] = { "percent",	   "samples",
					       "period",	   "children_percent",
					       "children_samples", "children_period" };
	size_t per_event = ARRAY_SIZE(amounts) / (spec->children ? 1 : 2);
	size_t count = events->count * per_event;

	fputs("start_ns,end_ns,", out);
	for (size_t i = 0; i < spec->nr_keys; i++)
		fprintf(out, "%s,", dimensions[spec->keys[i]].uses[USE_SORT].word);
	for (size_t i = 0; i < count; i++) {
		const char *amount = amounts[i % per_event];
		autofree char *title = mem_format("%s_%s", events->at[i / per_event].name, amount);

		csv_print_text(out, events->count > 1 ? title : amount, i + 1 < count ? ',' : '\n');
	}
}

static void print_key(FILE *out, const struct hist_entry *entry, enum dimension key)
{
	struct dimension_value value = hist_value(entry, key);
	autofree char *text = hist_key_text(entry, key);

	if (key == DIM_PROCESS || key == DIM_THREAD || key == DIM_CPU)
		csv_print_number(out, value.id != NO_ID, value.id, ',');
	else
		csv_print_text(out, key == DIM_CGROUP ? value.text ?: text : text, ',');
}

static void print_count(FILE *out, const char *lead, struct count count, struct count total)
{
	fprintf(out, "%s%.3f,%" PRIu64 ",%" PRIu64, lead, percent_of(count.period, total.period),
		count.samples, count.period);
}

static void print(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	const struct perf_events *events = &snapshot->profile->events;
	const struct hist_spec *spec = &view->profile.spec;
	struct hist_table table =
		hist_table_build(view, snapshot->profile, 0, events->count, SIZE_MAX);

	if (!view->pages)
		print_header(view->out, spec, events);
	pointers_for_each(entry, table.hist.entries, table.shown) {
		csv_print_window(view->out, snapshot);
		for (size_t i = 0; i < spec->nr_keys; i++)
			print_key(view->out, entry, spec->keys[i]);
		for (size_t i = 0; i < events->count; i++) {
			print_count(view->out, i ? "," : "", entry->self[i], table.totals[i]);
			if (spec->children)
				print_count(view->out, ",", entry->children[i], table.totals[i]);
		}
		fputc('\n', view->out);
	}
	notes_print_losses(stderr, snapshot);
	hist_table_print_cut(stderr, "Left out: ", &table);
	hist_release(&table.hist);
}

const struct format format_hist_csv = { .name = "csv", .extension = ".csv", .print = print };
