#include "view/view.h"

#include "util/mem.h"
#include "view/profile/jit_note.h"
#include "view/sleeps/sleepers.h"
#include "view/text/long_names.h"
#include "view/text/notes.h"
#include "view/why/report.h"
#include "view/why/search.h"

#include <errno.h>

static void add_to_sum(struct row_sum *sum, const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);
	bool task_runtime = row->class == CLASS_TASK && !report_is_of_waits(report);

	sum->rows++;
	if (report == REPORT_OFFCPU) {
		sum->total_ns = sum->time_ns += row->wall.asleep_ns;
		return;
	}
	sum->time_ns += report_time(row, report);
	sum->count += task_runtime ? row->slices : stats ? stats->count : 0;
	sum->total_ns += task_runtime ? row->runtime_ns : stats ? stats->total_ns : 0;
}

static void sum_rows(struct page *page, size_t count, enum report report)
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

	sum_rows(&page, victim->nr_culprits, REPORT_BLAME);
	return page;
}

uint64_t page_whole(const struct page *page, const struct row *row)
{
	return row->host ? snapshot_host_length(page->snapshot, row->host) : page->whole_ns;
}

static uint64_t work_time(const struct snapshot *snapshot)
{
	uint64_t sum = 0;

	for_each_cpu_time(cpu, snapshot)
		sum += cpu->filtered_work_ns;
	for_each_row(row, snapshot_work(snapshot))
		sum += row->cpu_ns;
	return sum;
}

/* Must run before grouping, while each row has at most one open wait. */
static size_t count_open_waits(const struct view *view, const struct snapshot *snapshot)
{
	size_t count = 0;

	snapshot_for_each_row(row, snapshot)
		count += report_is_of_waits(view->report) && row->waiting_ns;
	return count;
}

static unsigned int measured_keys(const struct snapshot *snapshot)
{
	const struct measured *measured = &snapshot->measured;

	return (measured->cgroups ? BY_CGROUP_KEYS : 0) | (measured->users ? BY(USER) : 0) |
	       (measured->queuers ? BY(QUEUER) : 0) | BY(HOST) |
	       ((BY(CPU) | BY(QUEUE)) & (snapshot->by ?: ~0U));
}

static void group_rows(const struct view *view, struct snapshot *snapshot)
{
	unsigned int more = view->column_keys & measured_keys(snapshot);

	/* Dropped task ids are no loss to a report that neither shows nor filters by id. */
	if (!snapshot->lost[LOSS_FOLDED_ROWS] && view->by &&
	    !(view->by & (BY(THREAD) | BY(PROCESS))) && (view->by & (BY(NAME) | BY_TASK_KEYS)) &&
	    !filter_picks_processes(view->filter))
		snapshot->lost[LOSS_TASK_IDS] = 0;
	snapshot->by = (view->by ?: snapshot->by ?: more ? BY(NAME) | BY(THREAD) : 0) | more;
	if (snapshot->by)
		snapshot_group(snapshot, snapshot->by);
	else if (!view->format->every_key)
		snapshot_group(snapshot, BY(THREAD) | (view->format->per_cpu ? BY(CPU) : 0));
	if (snapshot->blame && view->format->sums_culprits && !(view->by & BY(THREAD)))
		blame_sum_culprits(snapshot->blame);
	if (view->format->for_people)
		long_names_set(snapshot);
}

static bool is_task(const struct row *row, const void *unused)
{
	return row->class == CLASS_TASK;
}

static void sum_work(struct page *page, struct snapshot *snapshot)
{
	for_each_row(row, snapshot_work(snapshot))
		add_to_sum(&page->summed_work, row, REPORT_TOP);
	snapshot_keep_rows(snapshot, is_task, NULL);
}

static void put_tasks_first(struct row *list, const struct snapshot *snapshot)
{
	for_each_row(row, snapshot_tasks(snapshot))
		*list++ = *row;
	for_each_row(row, snapshot_work(snapshot))
		*list++ = *row;
}

/* Sorts each section, and returns all rows in one sorted list, to be freed. */
static struct row *sort_rows(const struct view *view, struct snapshot *snapshot)
{
	const char *default_keys = view->format->default_sort[view->report];
	struct columns keys = view->sort;
	struct row *list = snapshot_list_rows(snapshot);
	size_t count = snapshot_nr_rows(snapshot);

	if (!keys.count && default_keys)
		keys = columns_named(default_keys, view->report);
	rows_sort(list, count, sizeof(*list), &keys, view->report);
	for (size_t i = 0, tasks = 0; i < count; i++) {
		if (list[i].class == CLASS_TASK)
			task_rows(snapshot)->at[tasks++] = list[i];
		else
			work_rows(snapshot)->at[i - tasks] = list[i];
	}
	if (view->report == REPORT_TOP && filter_picks_tasks(view->filter) &&
	    view->format->sums_work)
		put_tasks_first(list, snapshot);
	if (snapshot->blame)
		blame_sort(snapshot->blame, &keys, view->report);
	return list;
}

static size_t rows_to_show(const struct view *view, const struct snapshot *snapshot)
{
	size_t default_rows =
		snapshot_sections(snapshot) & SECTION(TASKS) ? view->format->task_rows : 0;

	return MIN(view->entries ?: default_rows ?: SIZE_MAX, snapshot_nr_rows(snapshot));
}

static int flush(const struct view *view)
{
	if (fflush(view->out) || ferror(view->out))
		return errno ? -errno : -EIO;
	return 0;
}

static void print_titles_once(struct view *view)
{
	if (!view->has_titles && view->format->print_titles)
		view->format->print_titles(view);
	view->has_titles = true;
}

/* Filters, groups and sorts the snapshot in place. */
static int print_page(struct view *view, struct snapshot *snapshot)
{
	struct page page = { .snapshot = snapshot, .whole_ns = snapshot_length(snapshot) };
	autofree struct row *rows = NULL;
	autofree char *why_empty = NULL;
	int err;

	if (view->format->prepare)
		view->format->prepare(view, snapshot);
	snapshot_coalesce(snapshot);
	why_empty = view->events ? NULL : notes_why_empty(view, snapshot);
	snapshot_filter(snapshot, view->filter);
	page.work_ns = work_time(snapshot);
	page.open_waits = count_open_waits(view, snapshot);
	group_rows(view, snapshot);
	if (view->sums_work && view->format->sums_work)
		sum_work(&page, snapshot);
	if (view->report == REPORT_OFFCPU)
		sleepers_sort(snapshot, &view->sort);
	rows = view->report == REPORT_OFFCPU ? snapshot_list_rows(snapshot)
					     : sort_rows(view, snapshot);
	page.rows = rows;
	page.shown = rows_to_show(view, snapshot);
	sum_rows(&page, snapshot_nr_rows(snapshot), view->report);
	why_empty = why_empty ?: notes_why_below_min(view, snapshot);
	if (!view->format->for_people)
		print_titles_once(view);
	view->format->print(view, &page);
	view->pages++;
	err = flush(view);
	if (!err && why_empty)
		fprintf(stderr, "%s\n", why_empty);
	if (!err && snapshot->profile && !view->has_jit_note)
		view->has_jit_note = jit_note_log(snapshot->profile);
	return err;
}

/* Returns the profile without the samples that the view drops, or NULL if it drops none. */
static struct profile *narrowed_profile(const struct view *view, const struct snapshot *snapshot)
{
	const struct hist_spec *spec = &view->profile.spec;

	return snapshot->profile
		       ? hist_filter_select(&spec->filter, snapshot->profile, spec->children)
		       : NULL;
}

/* An explanation needs the rows of all tasks, so it gets the filter as its target. */
static int print_why(struct view *view, const struct snapshot *snapshot)
{
	struct snapshot *copy = snapshot_copy(snapshot, ALL_SECTIONS);
	struct why_report report;

	snapshot_coalesce(copy);
	report = why_report_make(copy, view->filter, &view->why);
	view->format->print(view, &(struct page){ .why = &report });
	view->pages++;
	why_report_release(&report);
	snapshot_free(copy);
	if (view->repeats)
		view_release(view);
	return flush(view);
}

/* Prints from a copy. A profile can be large, so the copy borrows it unless it must change. */
static int print_rows(struct view *view, const struct snapshot *snapshot)
{
	bool by_host = hist_has_key(&view->profile.spec, DIM_HOST);
	struct profile *narrowed = narrowed_profile(view, snapshot);
	bool borrows = !profile_needs_filter(view->filter) && !by_host && !narrowed;
	struct snapshot *copy = snapshot_copy(
		snapshot, ALL_SECTIONS & ~(borrows || narrowed ? SECTION(PROFILE) : 0));
	int err;

	if (measured_is_missing(&snapshot->measured, MISSING_CHAINS)) {
		view->profile.spec.children = false;
		view->profile.chains.layout = CHAIN_NONE;
	}
	hist_filter_describe(&view->profile.spec.filter, copy);
	if (borrows || narrowed)
		copy->profile = narrowed ?: snapshot->profile;
	if (copy->profile && by_host)
		profile_mark_with_host(&copy->profile, copy->host);
	err = print_page(view, copy);
	if (borrows)
		copy->profile = NULL;
	snapshot_free(copy);
	return err;
}

void view_add_window(struct view *view, const struct snapshot *window)
{
	search_add_window(&view->why, window, view->filter);
	if (view->format->add_window)
		view->format->add_window(view, window);
}

int view_print(struct view *view, const struct snapshot *snapshot)
{
	return (view->report == REPORT_WHY ? print_why : print_rows)(view, snapshot);
}

int view_print_events(struct view *view, const struct snapshot *batch)
{
	const struct events *events = batch->events;

	if (view->format->add_batch)
		view->format->add_batch(view, batch);
	if (view->report == REPORT_WHY) {
		why_style_add_events(&view->why, events);
		return 0;
	}
	if (view->format->print_batch)
		view->format->print_batch(view->out, batch);
	array_for_each(event, events->at, events->count) {
		print_titles_once(view);
		if (view->format->print_event)
			view->format->print_event(view, event);
		view->events += !event->lost;
	}
	return flush(view);
}

int view_print_diff(struct view *view, const struct diff *diff)
{
	view->format->print(view, &(struct page){ .diff = diff });
	return flush(view);
}

void view_release(struct view *view)
{
	if (view->state)
		view->format->release(view);
	view->state = NULL;
	why_style_release(&view->why);
}
