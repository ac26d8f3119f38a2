/* The Off-CPU tab, and the same for one task at the top of its page. */
#include "tui/state.h"
#include "util/text.h"
#include "view/sleeps/sleepers.h"
#include "view/text/grid.h"
#include "view/text/long_names.h"

#define NAME_WIDTH 16
#define SLEEPS_ON_A_LINE 4
#define SLEEPS_ON_A_PAGE 8

enum part {
	WALL_ASLEEP,
	WALL_WAITING,
	WALL_RUNNING,
	WALL_IDLE,
	WALL_PARTS,
};

static const char *const titles[WALL_PARTS] = { "ASLEEP", "WAIT", "RUN", "IDLE" };

static double share_of(const struct sleeper *sleeper, enum part part)
{
	const struct wall_split *wall = &sleeper->task->wall;
	const uint64_t ns[WALL_PARTS] = { wall->asleep_ns - MIN(sleeper->idle_ns, wall->asleep_ns),
					  wall->wait_ns, sleeper->task->runtime_ns,
					  sleeper->idle_ns };

	return percent_of(ns[part], wall->lifetime_ns);
}

/* Without the sort mark of the title, or the percent sign of a value. */
static int width_of(enum part part)
{
	return (int)MAX(strlen(titles[part]), strlen("100%"));
}

/* A narrow terminal needs the room for the wakers. */
static bool shows_history(const struct screen *screen)
{
	return screen->terminal.width >= WIDE_COLUMNS;
}

static bool shows_id(const struct screen *screen)
{
	return screen->by & (BY(THREAD) | BY(PROCESS));
}

/* A `sleeps_sort` of 0 is the order of `kwork offcpu`, and otherwise it is 1 + a part. */
static char *titles_of(const struct screen *screen)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (enum part part = 0; part < WALL_PARTS; part++) {
		autofree char *title = mem_format(
			"%s%s", screen_sort_mark(screen, screen->sleeps_sort == 1 + part),
			titles[part]);

		fprintf(out, "%*s ", width_of(part) + 1, title);
	}
	if (shows_id(screen))
		fprintf(out, "%7s ", screen->by == BY(THREAD) ? "TID" : "PID");
	if (shows_history(screen))
		fprintf(out, "%-*s ", trend_length(screen), "HISTORY");
	fprintf(out, "%-*s %sHELD UP BY", NAME_WIDTH, "NAME",
		screen_sort_mark(screen, !screen->sleeps_sort));
	return text_end(&builder);
}

/* To be freed. */
static char *waker_of(const struct row *row)
{
	autofree char *waker = sleep_waker_text(&row->sleep);

	return text_escape(waker);
}

static void print_sleeps(FILE *out, const struct sleeper *sleeper)
{
	array_for_each(row, sleeper->sleeps,
		       MIN(sleeper->count - sleeper->nr_idle, SLEEPS_ON_A_LINE)) {
		double share = percent_of(row_wait_ns(row), sleeper->task->wall.lifetime_ns);
		autofree char *waker = waker_of(row);

		if (share >= 1)
			fprintf(out, "%s%.0f%% %s %s", row > sleeper->sleeps ? ", " : " ", share,
				sleep_kind_name(row->sleep.kind), waker);
	}
}

static char *format_line(const struct line *line, void *context)
{
	const struct screen *screen = context;
	const struct row *task = line->item;
	const struct sleeper *sleeper =
		&screen->sleepers[task - snapshot_tasks(screen->grouped)->at];
	int id = screen->by == BY(THREAD) ? task->task.id.tid : task->task.id.pid;
	autofree char *label = grid_label(task, ROW_UNKNOWN), *place = grid_place(task);
	autofree char *name = mem_format("%s%s", label, place);
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *trend = NULL;
	float values[TREND_LENGTH];

	for (enum part part = 0; part < WALL_PARTS; part++)
		fprintf(out, "%*.0f%% ", width_of(part), share_of(sleeper, part));
	if (shows_id(screen) && id == NO_ID)
		fprintf(out, "%7s ", "-");
	else if (shows_id(screen))
		fprintf(out, "%7d ", id);
	trend_of_row(screen, line->id, values);
	trend = trend_text(screen, values);
	if (shows_history(screen))
		fprintf(out, "%s ", trend);
	fprintf(out, "%s%*s", name, MAX(NAME_WIDTH - text_width(name), 0), "");
	print_sleeps(out, sleeper);
	return text_end(&builder);
}

static int compare_sleepers(const void *left, const void *right, void *context)
{
	const struct screen *screen = context;
	const struct sleeper *a = left, *b = right;
	enum part part = screen->sleeps_sort - 1;
	int order = screen->sleeps_sort ? COMPARE(share_of(b, part), share_of(a, part)) : 0;

	order = order ?: COMPARE(a->task, b->task);
	return screen->reversed[TAB_OFF_CPU] ? -order : order;
}

void sleeps_page(struct screen *screen, const struct snapshot *snapshot)
{
	size_t max = screen->options->view->entries ?: SIZE_MAX, count;
	autofree struct sleeper *sorted = NULL;

	screen->grouped = snapshot_copy(snapshot, SLEEP_SECTIONS);
	screen->list = (struct list){ titles_of(screen), .format = format_line, .context = screen };
	snapshot_group(screen->grouped, screen->by);
	long_names_set(screen->grouped);
	sleepers_sort(screen->grouped, &(struct columns){ 0 });
	count = snapshot_tasks(screen->grouped)->count;
	screen->sleepers = sleepers_list(screen->grouped);
	sorted = sleepers_list(screen->grouped);
	qsort_r(sorted, count, sizeof(*sorted), compare_sleepers, screen);
	array_for_each(sleeper, sorted, count) {
		if (screen->list.count < max && rows_page_passes_filter(screen, sleeper->task))
			list_add(&screen->list, SUBJECT_ROW,
				 row_identity(sleeper->task, screen->by), sleeper->task, NULL);
	}
}

void sleeps_page_step_sort(struct screen *screen, int step)
{
	screen->sleeps_sort = (screen->sleeps_sort + WALL_PARTS + 1 + step) % (WALL_PARTS + 1);
}

struct wanted {
	unsigned int by;
	uint64_t id;
};

static bool is_wanted(const struct row *row, const void *context)
{
	const struct wanted *wanted = context;

	return row_identity(row, wanted->by) == wanted->id;
}

static void add_sleep(struct list *list, const struct row *row, const struct row *task)
{
	autofree char *waker = waker_of(row);
	autofree char *call = text_escape(row->sleep.call ?: "-");
	uint64_t ns = row_wait_ns(row);

	list_print(list, STYLE_PLAIN, "  %5.1f%% %8s, at worst %7s  %-7s  %-15s  %s",
		   percent_of(ns, task->wall.lifetime_ns), time_text(ns).text,
		   time_text(row->latency->max_ns).text, sleep_kind_name(row->sleep.kind), call,
		   waker);
}

static void add_sleeper(struct list *list, const struct sleeper *sleeper)
{
	autofree char *split = sleeper_split_text(sleeper->task);
	size_t count = sleeper->count - sleeper->nr_idle;

	list_print(list, STYLE_PLAIN, "  %s", split);
	array_for_each(row, sleeper->sleeps, MIN(count, SLEEPS_ON_A_PAGE))
		add_sleep(list, row, sleeper->task);
	if (count > SLEEPS_ON_A_PAGE)
		list_print(list, STYLE_PLAIN, "  and %zu more", count - SLEEPS_ON_A_PAGE);
	if (sleeper->nr_idle)
		list_print(list, STYLE_PLAIN, "  %5.1f%% %8s idle", share_of(sleeper, WALL_IDLE),
			   time_text(sleeper->idle_ns).text);
}

void sleeps_page_add_task(struct screen *screen, const struct snapshot *snapshot, uint64_t id)
{
	struct snapshot *own = snapshot_copy(snapshot, SLEEP_SECTIONS);
	struct wanted wanted = { screen->by, id };
	autofree struct sleeper *sleepers = NULL;

	rows_keep(task_rows(own), is_wanted, &wanted);
	rows_keep(sleep_rows(own), is_wanted, &wanted);
	snapshot_group(own, screen->by);
	sleepers_sort(own, &(struct columns){ 0 });
	sleepers = sleepers_list(own);
	if (snapshot_tasks(own)->count)
		add_sleeper(&screen->list, sleepers);
	else
		list_print(&screen->list, STYLE_PLAIN, "  It did not exist in this time.");
	snapshot_free(own);
}
