#include "view/view.h"

#include "model/group.h"
#include "util/mem.h"
#include "view/text/notes.h"

#include <errno.h>

/* Work has few rows, but tasks can have thousands. */
#define DEFAULT_TASK_ROWS 30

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
				size_t max)
{
	struct page page = { .snapshot = snapshot,
			     .rows = victim->culprits,
			     .shown = MIN(victim->nr_culprits, max),
			     .whole_ns = row_wait_ns(&victim->row) };

	fill_page(&page, victim->nr_culprits, REPORT_BLAME);
	return page;
}

uint64_t page_whole(const struct page *page, const struct row *row)
{
	return row->host ? snapshot_host_length(page->snapshot, row->host) : page->whole_ns;
}

static uint64_t work_time(const struct snapshot *snapshot)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < snapshot->nr_cpus; i++)
		sum += snapshot->cpus[i].filtered_work_ns;
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		sum += snapshot->rows[i].class == CLASS_TASK ? 0 : snapshot->rows[i].cpu_ns;
	return sum;
}

/* Before rows are grouped, each has at most one. */
static size_t count_open_waits(const struct view *view, const struct snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; report_is_of_waits(view->report) && i < snapshot->nr_rows; i++)
		count += snapshot->rows[i].waiting_ns != 0;
	return count;
}

static unsigned int measured_keys(const struct snapshot *snapshot)
{
	const struct measured *measured = &snapshot->measured;

	return (measured->cgroups ? BY(CGROUP) : 0) | (measured->queuers ? BY(QUEUER) : 0) |
	       BY(HOST) | ((BY(CPU) | BY(QUEUE)) & (snapshot->by ?: ~0U));
}

static void group_rows(const struct view *view, struct snapshot *snapshot)
{
	unsigned int more = view->column_keys & measured_keys(snapshot);

	/* Tasks that gave up their ids, and no more, lost nothing that these rows would show. */
	if (!snapshot->lost[LOSS_FOLDED_ROWS] && view->by &&
	    !(view->by & (BY(THREAD) | BY(PROCESS))) && (view->by & (BY(NAME) | BY_TASK_KEYS)) &&
	    !view->filter->pids.count && !view->filter->tids.count)
		snapshot->lost[LOSS_TASK_IDS] = 0;
	snapshot->by = (view->by ?: snapshot->by ?: more ? BY(NAME) | BY(THREAD) : 0) | more;
	if (snapshot->profile && hist_has_key(&view->profile.spec, DIM_HOST))
		profile_mark_with_host(&snapshot->profile, snapshot->host);
	if (snapshot->by)
		snapshot_group(snapshot, snapshot->by);
	else if (view->format != &format_json)
		snapshot_group(snapshot, BY(THREAD) | (view->format->per_cpu ? BY(CPU) : 0));
	if (snapshot->blame && view->format->sums_culprits && !(view->by & BY(THREAD)))
		blame_sum_culprits(snapshot->blame);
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
	size_t default_rows = view->format == &format_table && tasks ? DEFAULT_TASK_ROWS : SIZE_MAX;

	return MIN(view->entries ?: default_rows, snapshot->nr_rows);
}

static int flush(const struct view *view)
{
	if (fflush(view->out) || ferror(view->out))
		return errno ? -errno : -EIO;
	return 0;
}

/* For a snapshot with rows, of which none shows. To be freed. */
static char *why_nothing_shows(const struct view *view, const struct snapshot *snapshot)
{
	if (view->report == REPORT_TIMEHIST)
		return view->events ? NULL : notes_why_no_events(snapshot);
	return snapshot->blame && !snapshot->blame->nr_victims ? notes_why_no_blame(snapshot)
							       : NULL;
}

static void print_titles_once(struct view *view)
{
	if (!view->has_titles && view->format->print_titles)
		view->format->print_titles(view);
	view->has_titles = true;
}

int view_print(struct view *view, struct snapshot *snapshot)
{
	struct page page = { .snapshot = snapshot, .whole_ns = snapshot_length(snapshot) };
	autofree char *why_empty = NULL;
	int err;

	if (measured_is_missing(&snapshot->measured, MISSING_CHAINS)) {
		view->profile.spec.children = false;
		view->profile.chains.layout = CHAIN_NONE;
	}
	if (view->format->prepare)
		view->format->prepare(view, snapshot);
	snapshot_coalesce(snapshot);
	why_empty = view->events ? NULL : notes_why_empty(view, snapshot);
	filter_apply(view->filter, snapshot);
	page.work_ns = work_time(snapshot);
	page.open_waits = count_open_waits(view, snapshot);
	group_rows(view, snapshot);
	if (view->format->regroup)
		view->format->regroup(snapshot);
	sort_rows(view, snapshot);
	page.shown = rows_to_show(view, snapshot);
	page.rows = snapshot->rows;
	fill_page(&page, snapshot->nr_rows, view->report);
	why_empty = why_empty ?: why_nothing_shows(view, snapshot);
	if (!view->format->for_people)
		print_titles_once(view);
	view->format->print(view, &page);
	view->pages++;
	err = flush(view);
	if (!err && why_empty)
		fprintf(stderr, "%s\n", why_empty);
	return err;
}

int view_print_events(struct view *view, const struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		print_titles_once(view);
		view->format->print_event(view, &events->at[i]);
		view->events += !events->at[i].lost;
	}
	return flush(view);
}

int view_print_diff(struct view *view, const struct diff *diff)
{
	view->format->print(view, &(struct page){ .diff = diff });
	return flush(view);
}
