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
	static const struct format *const of_profiles[] = {
		&format_hist,	&format_hist_perf, &format_hist_csv, &format_json,
		&format_folded, &format_pprof,	   &format_html,     NULL,
	};

	return report == REPORT_PROFILE ? of_profiles : of_rows;
}

static void add_to_sum(struct row_sum *sum, const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);
	bool task_runtime = row->class == CLASS_TASK && report != REPORT_LATENCY;

	sum->rows++;
	sum->time_ns += report_time(row, report);
	sum->count += task_runtime ? row->slices : stats ? stats->count : 0;
	sum->total_ns += task_runtime ? row->runtime_ns : stats ? stats->total_ns : 0;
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

	if (!keys.count && view->format == &format_perf)
		keys = columns_named(perf_keys[view->report], view->report);
	rows_sort(snapshot, &keys, view->report);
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
	struct page page = { .snapshot = snapshot };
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
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		add_to_sum(&page.all, &snapshot->rows[i], view->report);
		if (i >= page.shown)
			add_to_sum(&page.cut, &snapshot->rows[i], view->report);
	}
	view->format->print(view, &page);
	view->pages++;
	if (fflush(view->out) || ferror(view->out))
		return errno ? -errno : -EIO;
	if (why_empty)
		fprintf(stderr, "%s\n", why_empty);
	return 0;
}
