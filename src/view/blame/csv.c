/* Blame as CSV: a line for each victim and culprit. */
#include "view/csv.h"
#include "util/mem.h"
#include "view/text/notes.h"

static void print(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	size_t max = view->entries ?: SIZE_MAX, shown = MIN(snapshot->blame->nr_victims, max);
	struct columns columns = csv_columns(view);

	if (!view->pages)
		csv_print_header(
			view->out,
			"start_ns,end_ns,victim,victim_pid,victim_tid,victim_cgroup,victim_host,",
			&columns);
	array_for_each(victim, snapshot->blame->victims, shown) {
		struct page culprits = view_page_of_victim(snapshot, victim, max);

		for (size_t row = 0; row < culprits.shown; row++) {
			csv_print_task(view->out, snapshot, &victim->row);
			csv_print_row(view, &culprits, &culprits.rows[row], &columns);
		}
		notes_print_cut(stderr, "Left out: ", &culprits);
	}
	notes_print_losses(stderr, snapshot);
	notes_print_victims_cut(stderr, "Left out: ", snapshot->blame, shown);
}

const struct format format_blame_csv = { .name = "csv", .extension = ".csv", .print = print };
