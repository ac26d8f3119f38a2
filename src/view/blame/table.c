/* Blame for people: under each victim, who held its CPU, and its worst wait broken down. */
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

#define DEFAULT_VICTIMS 10
#define DEFAULT_CULPRITS 10
#define DEFAULT_CULPRITS_OF_MANY 5
#define WORST_PARTS 4
#define ALL_TASKS "all tasks"

/* The task's own row counts all its waits, including those below --min. */
static const struct stats *all_waits_of(const struct snapshot *snapshot, const struct row *task)
{
	snapshot_for_each_row(row, snapshot) {
		if (!row_compare_keys(row, task))
			return row->latency;
	}
	return NULL;
}

static void print_ended_waits(FILE *out, const struct snapshot *snapshot, const struct row *task)
{
	const struct stats *all = all_waits_of(snapshot, task), *split = task->latency;

	if (all && all->count > split->count && all->total_ns > split->total_ns &&
	    snapshot->blame->min_ns)
		fprintf(out, " waited %s in %s waits. Of those, %s of %s or more took %s",
			time_text(all->total_ns).text, count_text(all->count).text,
			count_text(split->count).text, time_text(snapshot->blame->min_ns).text,
			time_text(split->total_ns).text);
	else
		fprintf(out, " waited %s in %s wait%s", time_text(split->total_ns).text,
			count_text(split->count).text, plural(split->count));
}

static void print_waits(const struct view *view, const struct snapshot *snapshot,
			const struct victim *victim)
{
	const struct row *task = &victim->row;
	bool any_ended = task->latency->count || !task->waiting_ns;
	autofree char *name = grid_label_with_id(task, ALL_TASKS);
	autofree char *host = text_escape(task->host ?: "");

	fprintf(view->out, "\n%s%s%s%s%s", grid_style(view, STYLE_BOLD), name,
		grid_style(view, STYLE_RESET), *host ? " on " : "", host);
	if (any_ended)
		print_ended_waits(view->out, snapshot, task);
	if (task->waiting_ns)
		fprintf(view->out, "%s is still waiting after %s", any_ended ? ".\nIt" : "",
			time_text(task->waiting_ns).text);
	if (task->waiting_ns && victim->waiting_cpu != NO_ID)
		fprintf(view->out, ", for CPU %d", victim->waiting_cpu);
	fputs(":\n", view->out);
}

static int largest_in_worst_first(const void *left, const void *right)
{
	return COMPARE(((const struct row *)right)->in_worst_ns,
		       ((const struct row *)left)->in_worst_ns);
}

static void print_worst(FILE *out, const struct snapshot *snapshot, const struct victim *victim)
{
	autofree struct row *parts = mem_alloc(victim->nr_culprits, sizeof(*parts));
	const struct stats *waits = victim->row.latency;
	uint64_t rest = waits->max_ns;

	for (size_t i = 0; i < victim->nr_culprits; i++) {
		parts[i] = victim->culprits[i];
		parts[i].members = 0; /* not all of the summed tasks had a part in this wait */
	}
	qsort(parts, victim->nr_culprits, sizeof(*parts), largest_in_worst_first);
	fprintf(out, "Worst: %s on CPU %d, from %s\n  ", time_text(rest).text, victim->worst_cpu,
		notes_timestamp_text(snapshot, waits->max_start_ns).text);
	for (size_t i = 0; rest && i < MIN(victim->nr_culprits, WORST_PARTS); i++) {
		autofree char *name = grid_label(&parts[i], ALL_TASKS);

		fprintf(out, " %c %s %s", i ? '+' : '=',
			parts[i].class == CLASS_THROTTLED ? class_name(CLASS_THROTTLED) : name,
			time_text(parts[i].in_worst_ns).text);
		rest -= parts[i].in_worst_ns;
	}
	if (rest)
		fprintf(out, " + others %s", time_text(rest).text);
	fputc('\n', out);
}

static void print_victim(const struct view *view, const struct snapshot *snapshot,
			 const struct victim *victim)
{
	size_t default_rows =
		snapshot->blame->nr_victims > 1 ? DEFAULT_CULPRITS_OF_MANY : DEFAULT_CULPRITS;
	struct page page = view_page_of_victim(snapshot, victim, view->entries ?: default_rows);
	struct columns columns = grid_columns(view, &page);

	print_waits(view, snapshot, victim);
	grid_print(view, &page, &columns);
	notes_print_cut(view->out, "... ", &page);
	if (victim->worst_cpu != NO_ID)
		print_worst(view->out, snapshot, victim);
}

static bool is_split(const struct blame *blame, const struct row *task)
{
	array_for_each(victim, blame->victims, blame->nr_victims) {
		if (victim->row.waiting_ns && !row_compare_keys(&victim->row, task))
			return true;
	}
	return false;
}

/* Names the longest open wait that has no culprits: one below --min, or in an old recording. */
static void print_still_waiting(FILE *out, const struct snapshot *snapshot)
{
	const struct row *longest = NULL;
	autofree char *name = NULL;
	size_t others = 0;

	snapshot_for_each_row(row, snapshot) {
		if (!row->waiting_ns || is_split(snapshot->blame, row))
			continue;
		others += longest != NULL;
		if (row->waiting_ns > (longest ? longest->waiting_ns : 0))
			longest = row;
	}
	if (!longest)
		return;
	name = grid_label_with_id(longest, ALL_TASKS);
	fprintf(out, "Not split yet: %s is still waiting after %s", name,
		time_text(longest->waiting_ns).text);
	if (others)
		fprintf(out, ", and %zu more", others);
	fputs(".\n", out);
}

static void print(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	const struct blame *blame = snapshot->blame;
	size_t shown = MIN(blame->nr_victims, view->entries ?: DEFAULT_VICTIMS);

	if (view->pages)
		fputc('\n', view->out);
	notes_print_length(view->out, snapshot);
	notes_print_waits(view->out, page);
	notes_print_header(view->out, "", snapshot);
	notes_print_open_waits(view->out, page);
	print_still_waiting(view->out, snapshot);
	array_for_each(victim, blame->victims, shown)
		print_victim(view, snapshot, victim);
	notes_print_victims_cut(view->out, "\n... ", blame, shown);
}

const struct format format_blame = {
	.name = "table", .for_people = true, .sums_culprits = true, .print = print
};
