#include "view/view.h"

#include "model/group.h"
#include "util/mem.h"
#include "view/notes.h"

#include <errno.h>

/* Work has few rows, but tasks can have thousands. */
#define USUAL_TASK_ROWS 30

const struct format *const *formats_for(enum report report)
{
	static const struct format *const of_rows[] = { &format_table, &format_perf, &format_csv,
							&format_json, NULL };
	static const struct format *const of_blame[] = { &format_blame, &format_blame_csv,
							 &format_json, NULL };
	static const struct format *const of_profiles[] = {
		&format_hist,	&format_hist_perf, &format_hist_csv, &format_json,
		&format_folded, &format_pprof,	   &format_html,     NULL,
	};

	if (report == REPORT_BLAME)
		return of_blame;
	return report == REPORT_PROFILE ? of_profiles : of_rows;
}

static void add_to_sum(struct row_sum *sum, const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);
	bool task_runtime = row->class == CLASS_TASK && !report_is_of_waits(report);

	sum->rows++;
	sum->time_ns += report_time(row, report);
	sum->count += task_runtime ? row->slices : stats ? stats->count : 0;
	sum->total_ns += task_runtime ? row->runtime_ns : stats ? stats->total_ns : 0;
}

static void fill_page(struct page *page, size_t count, enum report report)
{
	for (size_t i = 0; i < count; i++) {
		add_to_sum(&page->all, &page->rows[i], report);
		if (i >= page->shown)
			add_to_sum(&page->cut, &page->rows[i], report);
	}
}

struct page view_page_of_victim(const struct snapshot *snapshot, const struct victim *victim,
				size_t most)
{
	struct page page = { .snapshot = snapshot,
			     .rows = victim->culprits,
			     .shown = MIN(victim->nr_culprits, most),
			     .whole_ns = victim->task.latency->total_ns };

	fill_page(&page, victim->nr_culprits, REPORT_BLAME);
	return page;
}

static uint64_t work_time(const struct snapshot *snapshot, const struct filter *filter)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if (row->class != CLASS_TASK && ids_allow(&filter->cpus, row->cpu))
			sum += row->cpu_ns;
	}
	return sum;
}

static void group_rows(const struct view *view, struct snapshot *snapshot)
{
	/* Tasks that gave up their ids lost nothing that these rows would show. */
	if (view->by && !(view->by & (BY_THREAD | BY_PROCESS)) &&
	    (view->by & (BY_NAME | BY_TASK_KEYS)) && !view->filter->pids.count &&
	    !view->filter->tids.count)
		snapshot->lost[LOSS_TASK_IDS] = 0;
	if (view->by)
		snapshot_group(snapshot, view->by);
	else if (view->format != &format_json)
		snapshot_group(snapshot, BY_THREAD | (view->format->per_cpu ? BY_CPU : 0));
}

static void sort_rows(const struct view *view, struct snapshot *snapshot)
{
	static const char *const perf_keys[] = {
		[REPORT_TOP] = "total",
		[REPORT_RUNTIME] = "total max count",
		[REPORT_LATENCY] = "avg max count",
	};
	struct columns keys = view->sort;
	struct blame *blame = snapshot->blame;

	if (!keys.count && view->format == &format_perf)
		keys = columns_named(perf_keys[view->report], view->report);
	rows_sort(snapshot->rows, snapshot->nr_rows, sizeof(struct row), &keys, view->report);
	if (!blame)
		return;
	rows_sort(blame->victims, blame->nr_victims, sizeof(struct victim), &keys, view->report);
	for (size_t i = 0; i < blame->nr_victims; i++)
		rows_sort(blame->victims[i].culprits, blame->victims[i].nr_culprits,
			  sizeof(struct row), &keys, view->report);
}

static size_t rows_to_show(const struct view *view, const struct snapshot *snapshot)
{
	bool tasks =
		(snapshot->measured.runtime | snapshot->measured.latency) & CLASS_BIT(CLASS_TASK);
	size_t usual = view->format == &format_table && tasks ? USUAL_TASK_ROWS : SIZE_MAX;

	return MIN(view->entries ?: usual, snapshot->nr_rows);
}

int view_print(struct view *view, struct snapshot *snapshot)
{
	struct page page = { .snapshot = snapshot, .whole_ns = snapshot_length(snapshot) };
	autofree char *why_empty = NULL;

	if (view->format->prepare)
		view->format->prepare(view, snapshot);
	snapshot_coalesce(snapshot);
	page.work_ns = work_time(snapshot, view->filter);
	why_empty = notes_why_empty(view, snapshot);
	filter_apply(view->filter, snapshot);
	group_rows(view, snapshot);
	sort_rows(view, snapshot);
	page.shown = rows_to_show(view, snapshot);
	page.rows = snapshot->rows;
	fill_page(&page, snapshot->nr_rows, view->report);
	if (!why_empty && snapshot->blame && !snapshot->blame->nr_victims)
		why_empty = notes_why_no_blame(snapshot);
	view->format->print(view, &page);
	view->pages++;
	if (fflush(view->out) || ferror(view->out))
		return errno ? -errno : -EIO;
	if (why_empty)
		fprintf(stderr, "%s\n", why_empty);
	return 0;
}
