/* Time asleep as CSV: a line for each row of sleeps, which repeats its task's split. */
#include "view/csv.h"
#include "view/sleeps/sleepers.h"
#include "view/text/notes.h"

#define TASK_TITLES                                                                                \
	"start_ns,end_ns,name,pid,tid,cgroup,host,lifetime_ns,runtime_ns,interrupted_ns,stolen_ns,wait_ns,asleep_ns,"

static void print_task_cells(FILE *out, const struct snapshot *snapshot, const struct row *task)
{
	const uint64_t split[] = { task->wall.lifetime_ns,    task->runtime_ns,
				   task->wall.interrupted_ns, task->stolen_ns,
				   task->wall.wait_ns,	      task->wall.asleep_ns };

	csv_print_task(out, snapshot, task);
	array_for_each(ns, split, ARRAY_SIZE(split))
		csv_print_number(out, true, *ns, ',');
}

/* A task that never slept has a line too, with those cells empty. */
static void print_sleeper(const struct view *view, const struct snapshot *snapshot,
			  const struct sleeper *sleeper, const struct columns *columns)
{
	struct page page = { .snapshot = snapshot, .whole_ns = sleeper->task->wall.lifetime_ns };

	for (size_t i = 0; i < sleeper->count; i++) {
		struct row row = sleeper->sleeps[i];

		row.host = NULL;
		print_task_cells(view->out, snapshot, sleeper->task);
		csv_print_row(view, &page, &row, columns);
	}
	if (sleeper->count)
		return;
	print_task_cells(view->out, snapshot, sleeper->task);
	for (size_t i = 0; i < columns->count; i++)
		csv_print_text(view->out, NULL, i + 1 < columns->count ? ',' : '\n');
}

static void print(const struct view *view, const struct page *page)
{
	autofree struct sleeper *sleepers = sleepers_list(page->snapshot);
	struct columns columns = csv_columns(view);

	if (!view->pages)
		csv_print_header(view->out, TASK_TITLES, &columns);
	array_for_each(sleeper, sleepers, page->shown)
		print_sleeper(view, page->snapshot, sleeper, &columns);
	notes_print_losses(stderr, page->snapshot);
	notes_print_cut(stderr, "Left out: ", page);
}

const struct format format_sleeps_csv = { .name = "csv", .extension = ".csv", .print = print };
