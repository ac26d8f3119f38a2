/* The tabs whose lines are rows: Tasks, Work, Latency and Blame. */
#include "tui/state.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/grid.h"
#include "view/text/long_names.h"

#include <string.h>

#define NAME_WIDTH 16
#define CULPRITS_ON_A_LINE 6

enum when {
	ALWAYS,
	IN_TOTALS,
	IF_WIDE,
};

/* A column of a tab. With a `rate_title`, an interval shows its value per second. */
struct field {
	const char *key;
	int width;
	const char *rate_title;
	enum when when;
};

static const struct layout {
	enum report report;
	struct field fields[10];
} layouts[] = {
	[TAB_TASKS] = { REPORT_TOP,
			{ { "rate", 6, NULL, ALWAYS },
			  { "self", 8, NULL, IN_TOTALS },
			  { "count", 11, "SLICES/S", ALWAYS },
			  { "avg", 8, NULL, ALWAYS },
			  { "pid", 7, NULL, ALWAYS },
			  { "tid", 7, NULL, ALWAYS } } },
	[TAB_WORK] = { REPORT_TOP,
		       { { "rate", 6, NULL, ALWAYS },
			 { "self", 8, NULL, IN_TOTALS },
			 { "count", 10, "RUNS/S", ALWAYS },
			 { "p50", 7, NULL, IF_WIDE },
			 { "p99", 7, NULL, ALWAYS },
			 { "max", 7, NULL, ALWAYS },
			 { "total", 8, "TOTAL/S", IF_WIDE },
			 { "asleep", 9, "ASLEEP/S", IF_WIDE },
			 { "class", -9, NULL, ALWAYS } } },
	[TAB_LATENCY] = { REPORT_LATENCY,
			  { { "total", 8, "WAIT/S", ALWAYS },
			    { "count", 9, "WAITS/S", ALWAYS },
			    { "p50", 7, NULL, IF_WIDE },
			    { "p99", 7, NULL, ALWAYS },
			    { "max", 7, NULL, ALWAYS },
			    { "waiting", 8, NULL, ALWAYS },
			    { "tid", 7, NULL, ALWAYS },
			    { "class", -9, NULL, IF_WIDE } } },
	[TAB_BLAME] = { REPORT_BLAME,
			{ { "delay", 8, "DELAY/S", ALWAYS },
			  { "waits", 8, "WAITS/S", IF_WIDE },
			  { "worst", 7, NULL, ALWAYS },
			  { "tid", 7, NULL, ALWAYS } } },
};

struct table {
	const struct screen *screen;
	enum report report;
	const struct field *fields[ARRAY_SIZE(layouts->fields) + 1];
	struct columns columns; /* one for each field, and then the name */
};

/* Grouped by process, the pid replaces the tid. Other groupings have no id. */
static const char *key_for(const struct screen *screen, const struct field *field)
{
	bool is_tid = strcmp(field->key, "tid") == 0, is_pid = strcmp(field->key, "pid") == 0;

	if (screen->by == BY(THREAD) || (!is_tid && !is_pid))
		return field->key;
	return is_tid && screen->by == BY(PROCESS) ? "pid" : NULL;
}

static struct table table_of(const struct screen *screen)
{
	const struct layout *layout = &layouts[screen->tab];
	struct table table = { .screen = screen, .report = layout->report };

	for (const struct field *field = layout->fields; field->key; field++) {
		const char *key = key_for(screen, field);

		if (!key || (field->when == IN_TOTALS && !screen->shows_totals) ||
		    (field->when == IF_WIDE && screen->terminal.width < WIDE_COLUMNS))
			continue;
		table.fields[table.columns.count] = field;
		columns_add(&table.columns, column_find(key, table.report));
	}
	columns_add(&table.columns, column_find("name", table.report));
	return table;
}

static bool shows_rate(const struct table *table, size_t index)
{
	return table->fields[index] && table->fields[index]->rate_title &&
	       !table->screen->shows_totals;
}

static char *titles_of(const struct table *table)
{
	const struct screen *screen = table->screen;
	const struct column *sorted = screen->sort_columns[screen->tab] ?: table->columns.at[0];
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = table->columns.at[i];
		autofree char *title = mem_format(
			"%s%s", screen_sort_mark(screen, column == sorted),
			shows_rate(table, i) ? table->fields[i]->rate_title : column->title);

		if (table->fields[i])
			fprintf(out, "%*s ", table->fields[i]->width, title);
		else
			fprintf(out, "%-*s %-*s %s", trend_length(screen), "HISTORY", NAME_WIDTH,
				title, screen->tab == TAB_BLAME ? "WHO HELD THE CPU" : "");
	}
	return text_end(&builder);
}

static char *cell_of(const struct table *table, size_t index, const struct row *row)
{
	const struct snapshot *snapshot = table->screen->grouped;
	struct page page = { .snapshot = snapshot, .whole_ns = snapshot_length(snapshot) };
	const struct column *column = table->columns.at[index];
	struct cell cell = column->get(row, table->report);
	double rate = (double)cell.number * NS_PER_S / (double)MAX(page_whole(&page, row), 1);

	if (!cell.present || !shows_rate(table, index))
		return grid_cell_text(column, row, table->report, &page);
	if (column->unit == UNIT_COUNT && rate < 10)
		return mem_format("%.1f", rate);
	return mem_strdup(
		(column->unit == UNIT_COUNT ? count_text : time_text)((uint64_t)(rate + 0.5)).text);
}

static void print_culprits(FILE *out, const struct victim *victim)
{
	if (victim->row.waiting_ns)
		fprintf(out, " (waiting %s)", time_text(victim->row.waiting_ns).text);
	for (size_t i = 0; i < MIN(victim->nr_culprits, CULPRITS_ON_A_LINE); i++) {
		const struct row *culprit = &victim->culprits[i];
		double share = percent_of(row_wait_ns(culprit), row_wait_ns(&victim->row));
		autofree char *name = grid_label(culprit, ROW_UNKNOWN);

		if (share >= 1)
			fprintf(out, "%s%.0f%% %s%s", i ? ", " : " ", share,
				culprit->class == CLASS_THROTTLED ? "throttled:" : "", name);
	}
}

static char *format_line(const struct line *line, void *context)
{
	const struct screen *screen = context;
	struct table table = table_of(screen);
	const struct row *row = line->item;
	autofree char *label = grid_label(row, ROW_UNKNOWN), *place = grid_place(row);
	autofree char *name = mem_format("%s%s", label, place);
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *trend = NULL;
	float values[TREND_LENGTH];

	for (size_t i = 0; table.fields[i]; i++) {
		autofree char *cell = cell_of(&table, i, row);

		fprintf(out, "%*s ", table.fields[i]->width, cell);
	}
	trend_of_row(screen, line->id, values);
	trend = trend_text(screen, values);
	fprintf(out, "%s %s%s%s", trend, row->host ?: "", row->host ? ":" : "", name);
	if (screen->tab == TAB_BLAME) {
		fprintf(out, "%*s", MAX(NAME_WIDTH - text_width(name), 0), "");
		print_culprits(out, line->item);
	}
	return text_end(&builder);
}

static bool belongs(const struct row *row, const void *context)
{
	const struct screen *screen = context;

	if (screen->tab == TAB_LATENCY)
		return row->latency || row->waiting_ns;
	if (screen->tab == TAB_TASKS)
		return row->class == CLASS_TASK && (row->runtime_ns || row->slices);
	return screen->tab == TAB_WORK && row->class != CLASS_TASK && (row->runtime || row->cpu_ns);
}

/* Matches any part of the name or the container, the whole class, or a whole id. */
bool rows_page_passes_filter(const struct screen *screen, const struct row *row)
{
	autofree char *container = cgroup_container_text(&row->task.cgroup);
	char *end;
	long id = strtol(screen->filter, &end, 10);

	return !*screen->filter || strcasestr(row->long_name ?: row_label(row) ?: "", screen->filter) ||
	       strcasestr(container ?: "", screen->filter) ||
	       strcasecmp(class_name(row->class) ?: "", screen->filter) == 0 ||
	       (!*end && id >= 0 && (id == row->task.id.tid || id == row->task.id.pid));
}

/* Each element starts with a row. */
static void add_lines(struct screen *screen, const struct table *table, void *rows, size_t count,
		      size_t size)
{
	const struct column *sorted = screen->sort_columns[screen->tab];
	size_t max = screen->options->view->entries ?: SIZE_MAX;

	rows_sort(rows, count, size, &(struct columns){ { sorted }, sorted != NULL },
		  table->report);
	for (size_t i = 0; i < count && screen->list.count < max; i++) {
		const struct row *row =
			(void *)((char *)rows +
				 (screen->reversed[screen->tab] ? count - 1 - i : i) * size);

		if (rows_page_passes_filter(screen, row))
			list_add(&screen->list, SUBJECT_ROW, row_identity(row, screen->by), row,
				 NULL);
	}
}

void rows_page_group(struct screen *screen)
{
	struct blame *blame = screen->grouped->blame;

	snapshot_group(screen->grouped, screen->by);
	if (blame && !(screen->options->view->by & BY(THREAD)))
		blame_sum_culprits(blame);
	if (blame)
		blame_sort(blame, &(struct columns){ 0 }, REPORT_BLAME);
	long_names_set(screen->grouped);
}

void rows_page(struct screen *screen, const struct snapshot *snapshot)
{
	struct table table = table_of(screen);
	struct snapshot *copy = snapshot_copy(
		snapshot, RUNTIME_SECTIONS | (screen->tab == TAB_BLAME ? SECTION(BLAME) : 0));

	screen->grouped = copy;
	screen->list = (struct list){ titles_of(&table), .format = format_line, .context = screen };
	snapshot_keep_rows(copy, belongs, screen);
	rows_page_group(screen);
	if (copy->blame) {
		add_lines(screen, &table, copy->blame->victims, copy->blame->nr_victims,
			  sizeof(struct victim));
	} else {
		screen->grouped_rows = snapshot_list_rows(copy);
		add_lines(screen, &table, screen->grouped_rows, snapshot_nr_rows(copy),
			  sizeof(struct row));
	}
}

void rows_page_step_sort(struct screen *screen, int step)
{
	struct columns columns = table_of(screen).columns;
	size_t at = columns.count - 1;

	while (at && columns.at[at] != screen->sort_columns[screen->tab])
		at--;
	at = (at + columns.count + step) % columns.count;
	screen->sort_columns[screen->tab] = at ? columns.at[at] : NULL;
}
