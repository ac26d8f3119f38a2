#include "view/profile/hist_rows.h"

#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/units.h"
#include "view/text/long_names.h"

#include <string.h>

/* Rows are sorted by the first event. A row with this share of any other is always shown. */
#define NOTABLE_PERCENT 1

static bool reaches(const struct hist_table *table, const struct hist_entry *entry,
		    size_t from_event, double percent)
{
	for (size_t i = from_event; i < table->hist.spec.nr_events; i++) {
		if (percent_of(hist_weight(&table->hist, entry)[i].period,
			       table->totals[i].period) >= percent)
			return true;
	}
	return false;
}

/* Moves the rows to show to the front, in their order, and returns how many there are. */
static size_t pick_rows(struct hist_table *table, double percent, size_t default_rows)
{
	struct hist_entry **entries = table->hist.entries;
	size_t kept = 0;

	for (size_t i = 0; i < table->hist.count; i++) {
		struct hist_entry *entry = entries[i];

		if (reaches(table, entry, 0, percent) &&
		    (kept < default_rows || reaches(table, entry, 1, NOTABLE_PERCENT))) {
			entries[i] = entries[kept];
			entries[kept++] = entry;
		}
	}
	return kept;
}

static void set_long_names(struct hist *hist, size_t shown)
{
	autofree struct row *rows = mem_alloc(shown, sizeof(*rows));
	autofree struct row **list = mem_alloc(shown, sizeof(struct row *));
	size_t count = 0;

	for (size_t i = 0; i < shown; i++) {
		const struct stack *stack = hist->entries[i]->stack;

		rows[i] = (struct row){ .name = stack->comm, .task = stack->task };
		if (stack->task.cmdline)
			list[count++] = &rows[i];
	}
	long_names_set_rows(list, count, &hist->labels);
	for (size_t i = 0; i < shown; i++)
		hist->entries[i]->long_name = rows[i].long_name;
}

bool hist_shows_hot_paths(const struct view *view)
{
	return view->format->for_people && view->profile.hot_paths &&
	       view->profile.chains.layout != CHAIN_NONE;
}

struct hist_table hist_table_build(const struct view *view, const struct profile *profile,
				   size_t first_event, size_t nr_events, size_t default_rows)
{
	struct hist_spec spec = view->profile.spec;
	struct hist_table table;

	spec.children &= !hist_shows_hot_paths(view);
	spec.first_event = first_event;
	spec.nr_events = nr_events;
	table = (struct hist_table){ .hist = hist_build(profile, &spec) };
	for (size_t i = 0; i < nr_events; i++)
		table.totals[i] = profile_total(profile, first_event + i);
	table.shown = pick_rows(&table, view->profile.percent_limit, view->entries ?: default_rows);
	table.shown = MIN(table.shown, view->entries ?: SIZE_MAX);
	if (view->format->for_people &&
	    (hist_has_key(&spec, DIM_PROCESS) || hist_has_key(&spec, DIM_THREAD)))
		set_long_names(&table.hist, table.shown);
	return table;
}

double hist_table_cut_percent(const struct hist_table *table, size_t event)
{
	uint64_t period = 0;

	for (size_t i = table->shown; i < table->hist.count; i++)
		period += table->hist.entries[i]->self[event].period;
	return percent_of(period, table->totals[event].period);
}

void hist_table_print_cut(FILE *out, const char *prefix, const struct hist_table *table)
{
	size_t rows = table->hist.count - table->shown;

	if (!table->hist.count && table->hist.hidden->samples)
		fprintf(out, "%sall rows, since none matches --comms, --dsos or --symbols\n",
			prefix);
	if (!rows)
		return;
	fprintf(out, "%s%s more row%s, with", prefix, count_text(rows).text, plural(rows));
	for (size_t event = 0; event < table->hist.spec.nr_events; event++)
		fprintf(out, "%s %.2f%%", event ? " and" : "",
			hist_table_cut_percent(table, event));
	fputs(" of their own (see -E and --percent-limit)\n", out);
}

char *hist_key_text(const struct hist_entry *entry, enum dimension key)
{
	struct dimension_value value = hist_value(entry, key);
	struct cgroup cgroup = entry->stack->task.cgroup;
	const char *comm = entry->stack->comm;

	if (key == DIM_PROCESS || key == DIM_THREAD)
		return value.id == NO_ID ? mem_format("-:%s", comm)
					 : mem_format("%d:%s", value.id, entry->long_name ?: comm);
	if (key == DIM_CPU && value.id != NO_ID)
		return mem_format("%03d", value.id);
	if (!value.text && (DIMENSION_BIT(key) & BY_CGROUP_KEYS) && cgroup.path)
		return mem_strdup(NO_NAME);
	if (!value.text)
		return mem_strdup(strcmp(comm, ROW_OVERFLOW) == 0 ? ROW_OVERFLOW : ROW_UNKNOWN);
	cgroup.container = key == DIM_CONTAINER ? cgroup.container : NULL;
	if (key == DIM_CONTAINER || key == DIM_POD)
		return cgroup_container_text(&cgroup);
	if (key == DIM_CGROUP)
		return cgroup_short_name(value.text);
	return mem_strdup(key == DIM_DSO ? basename(value.text) : value.text);
}
