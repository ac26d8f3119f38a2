/* Time asleep for people: under each task's split, its sleeps by kind and waker. */
#include "util/text.h"
#include "view/sleeps/sleepers.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

#define DEFAULT_TASKS 10
#define DEFAULT_ROWS 20
#define DEFAULT_ROWS_OF_MANY 5
#define ALL_TASKS "all tasks"

static struct columns choose_columns(const struct view *view)
{
	struct columns columns = columns_named("share time count worst", REPORT_OFFCPU);
	struct columns keys = columns_named("kind call waker", REPORT_OFFCPU);

	if (view->fields.count && !view->fields_are_extra)
		return view->fields;
	pointers_for_each(column, view->sort.at, view->sort.count) {
		if (column->unit != UNIT_TEXT)
			columns_add(&columns, column);
	}
	pointers_for_each(column, view->fields.at, view->fields.count)
		columns_add(&columns, column);
	pointers_for_each(column, keys.at, keys.count)
		columns_add(&columns, column);
	return columns;
}

/* With a column that marks them, idle sleeps keep their own rows. */
static bool sums_idle(const struct view *view)
{
	pointers_for_each(column, view->fields.at, view->fields.count) {
		if (column == column_find("idle", REPORT_OFFCPU))
			return false;
	}
	return true;
}

/* The sum keeps the call that all its rows have. Release it. */
static struct row sum_idle(const struct sleeper *sleeper)
{
	const struct row *first = sleeper->sleeps + sleeper->count - sleeper->nr_idle;
	struct row sum = row_blank(CLASS_TASK);

	sum.sleep.idle = true;
	sum.sleep.open = first->sleep.open && sleeper->nr_idle == 1;
	sum.sleep.call = first->sleep.call;
	array_for_each(row, first, sleeper->nr_idle) {
		stats_merge(&sum.latency, row->latency);
		if (text_compare(row->sleep.call, sum.sleep.call))
			sum.sleep.call = NULL;
	}
	return sum;
}

static void print_sleeps(const struct view *view, const struct snapshot *snapshot,
			 const struct sleeper *sleeper, size_t max_rows)
{
	size_t listed = sleeper->count - (sums_idle(view) ? sleeper->nr_idle : 0);
	autofree struct row *rows = mem_alloc(listed + 1, sizeof(*rows));
	struct page page = { .snapshot = snapshot,
			     .rows = rows,
			     .whole_ns = sleeper->task->wall.lifetime_ns };
	struct columns columns = choose_columns(view);
	struct row idle = listed < sleeper->count ? sum_idle(sleeper) : (struct row){ 0 };

	array_for_each(row, sleeper->sleeps, listed) {
		if (page.shown < max_rows) {
			rows[page.shown] = *row;
			rows[page.shown++].host = NULL;
		} else {
			page.cut.rows++;
			page.cut.time_ns += row_wait_ns(row);
		}
	}
	if (idle.latency)
		rows[page.shown++] = idle;
	grid_print(view, &page, &columns);
	notes_print_cut(view->out, "... ", &page);
	row_release(&idle);
}

static void print_split(const struct view *view, const struct row *task)
{
	autofree char *name = grid_label_with_id(task, ALL_TASKS);
	autofree char *host = text_escape(task->host ?: "");
	autofree char *split = sleeper_split_text(task);

	fprintf(view->out, "\n%s%s%s%s%s  %s\n", grid_style(view, STYLE_BOLD), name,
		grid_style(view, STYLE_RESET), *host ? " on " : "", host, split);
}

static void print_others(FILE *out, const struct sleeper *others, size_t count)
{
	uint64_t asleep_ns = 0, idle_ns = 0;

	array_for_each(sleeper, others, count) {
		asleep_ns += sleeper->task->wall.asleep_ns;
		idle_ns += sleeper->idle_ns;
	}
	if (count)
		fprintf(out,
			"\n... %s more task%s: %s idle, and %s in other sleeps (-E 0 shows all)\n",
			count_text(count).text, plural(count), time_text(idle_ns).text,
			time_text(asleep_ns - MIN(idle_ns, asleep_ns)).text);
}

static void print_headline(FILE *out, const struct snapshot *snapshot)
{
	uint64_t ns[2] = { 0 };

	for_each_row(row, snapshot_sleeps(snapshot))
		ns[row->sleep.idle] += row_wait_ns(row);
	notes_print_length(out, snapshot);
	fprintf(out, ". Asleep for %s in all, %s of it idle.", time_text(ns[false] + ns[true]).text,
		time_text(ns[true]).text);
	notes_print_header(out, "", snapshot);
}

static void print_summary(const struct view *view, const struct snapshot *snapshot)
{
	struct row sum = row_blank(CLASS_TASK);
	autofree char *split = NULL;

	for_each_row(task, snapshot_tasks(snapshot))
		row_add(&sum, task);
	split = sleeper_split_text(&sum);
	fprintf(view->out, "\n" ALL_TASKS "  %s\n", split);
	row_release(&sum);
}

static void print(const struct view *view, const struct page *page)
{
	autofree struct sleeper *sleepers = sleepers_list(page->snapshot);
	size_t count = snapshot_tasks(page->snapshot)->count;
	size_t max_rows = view->entries ?: count > 1 ? DEFAULT_ROWS_OF_MANY : DEFAULT_ROWS;

	if (view->pages)
		fputc('\n', view->out);
	print_headline(view->out, page->snapshot);
	array_for_each(sleeper, sleepers, page->shown) {
		print_split(view, sleeper->task);
		if (sleeper->count)
			print_sleeps(view, page->snapshot, sleeper, max_rows);
	}
	print_others(view->out, sleepers + page->shown, count - page->shown);
	if (view->summary)
		print_summary(view, page->snapshot);
}

const struct format format_sleeps = { .name = "table",
				      .for_people = true,
				      .has_histograms = true,
				      .task_rows = DEFAULT_TASKS,
				      .print = print };
