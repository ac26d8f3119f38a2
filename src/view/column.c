#include "view/column.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

#define ABSENT ((struct cell){ 0 })

static struct cell number(uint64_t value)
{
	return (struct cell){ .present = true, .number = value };
}

static struct cell id(int value)
{
	return value == ROW_ABSENT ? ABSENT : number(value);
}

static struct cell text(const char *value)
{
	return (struct cell){ .present = value, .text = value };
}

const struct stats *report_stats(const struct row *row, enum report report)
{
	return report == REPORT_LATENCY ? row->latency : row->runtime;
}

/* An item that has not finished has no runtime yet, and would otherwise be out of sight. */
static struct cell get_self(const struct row *row, enum report report)
{
	return number(report == REPORT_RUNTIME && row->runtime ? row->runtime->self_ns
							       : row->cpu_ns);
}

uint64_t report_time(const struct row *row, enum report report)
{
	if (report != REPORT_LATENCY)
		return get_self(row, report).number;
	return (row->latency ? row->latency->total_ns : 0) + row->waiting_ns;
}

static bool is_task_runtime(const struct row *row, enum report report)
{
	return row->class == CLASS_TASK && report != REPORT_LATENCY;
}

static struct cell get_count(const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);

	if (is_task_runtime(row, report))
		return row->cpu == ROW_ABSENT ? number(row->slices) : ABSENT;
	return number(stats ? stats->count : 0);
}

static struct cell get_total(const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);

	if (is_task_runtime(row, report))
		return number(row->runtime_ns);
	return stats ? number(stats->total_ns) : ABSENT;
}

static struct cell get_avg(const struct row *row, enum report report)
{
	uint64_t count = get_count(row, report).number;

	return count ? number(get_total(row, report).number / count) : ABSENT;
}

static struct cell percentile(const struct row *row, enum report report, unsigned int per_mille)
{
	const struct stats *stats = report_stats(row, report);

	return stats && stats_hist_is_whole(stats) ? number(stats_percentile(stats, per_mille))
						   : ABSENT;
}

static struct cell get_max(const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);

	return stats ? number(stats->max_ns) : ABSENT;
}

static struct cell get_max_at(const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);

	return stats ? number(stats->max_start_ns) : ABSENT;
}

static struct cell get_asleep(const struct row *row, enum report report)
{
	bool can_sleep = row->runtime && (row->class == CLASS_WORKQUEUE || row->runtime->asleep_ns);

	return can_sleep ? number(row->runtime->asleep_ns) : ABSENT;
}

static struct cell get_handled(const struct row *row, enum report report)
{
	if (row->class != CLASS_IRQ || !row->runtime)
		return ABSENT;
	return number(row->runtime->count - row->runtime->unhandled);
}

#define GETTER(name, value)                                                                        \
	static struct cell get_##name(const struct row *row, enum report report)                   \
	{                                                                                          \
		return value;                                                                      \
	}

GETTER(p50, percentile(row, report, 500))
GETTER(p90, percentile(row, report, 900))
GETTER(p99, percentile(row, report, 990))
GETTER(p999, percentile(row, report, 999))
GETTER(waiting, row->waiting_ns ? number(row->waiting_ns) : ABSENT)
GETTER(cpu, id(row->cpu))
GETTER(id, id(row->id))
GETTER(tid, id(row->tid))
GETTER(pid, id(row->pid))
GETTER(host, text(row->host))
GETTER(class, text(class_name(row->class)))
GETTER(cgroup, text(row->cgroup))
GETTER(queue, text(row->queue))
GETTER(from, text(class_name(row->queuer_class)))
GETTER(queuer, text(row->queuer))
GETTER(name, text(row_label(row)))

static const struct column table[] = {
	{ "host", NULL, "HOST", "host", UNIT_TEXT, get_host, false },
	{ "class", NULL, "CLASS", "class", UNIT_TEXT, get_class, false },
	{ "name", "comm", "NAME", "name", UNIT_TEXT, get_name, false },
	{ "id", "irq", "ID", "id", UNIT_ID, get_id, false },
	{ "cpu", NULL, "CPU", "cpu", UNIT_ID, get_cpu, false },
	{ "pid", NULL, "PID", "pid", UNIT_ID, get_pid, false },
	{ "tid", NULL, "TID", "tid", UNIT_ID, get_tid, false },
	{ "cgroup", NULL, "CGROUP", "cgroup", UNIT_TEXT, get_cgroup, false },
	{ "queue", NULL, "QUEUE", "queue", UNIT_TEXT, get_queue, false },
	{ "from", NULL, "FROM", "queuer_class", UNIT_TEXT, get_from, false },
	{ "queuer", NULL, "QUEUER", "queuer", UNIT_TEXT, get_queuer, false },
	{ "count", NULL, "COUNT", "count", UNIT_COUNT, get_count, false },
	{ "handled", NULL, "HANDLED", "handled", UNIT_COUNT, get_handled, true },
	{ "self", NULL, "SELF", "self_ns", UNIT_TIME, get_self, true },
	{ "rate", NULL, "%CPU", "cpu_percent", UNIT_SHARE, get_self, true },
	{ "total", "runtime", "TOTAL", "total_ns", UNIT_TIME, get_total, false },
	{ "asleep", NULL, "ASLEEP", "asleep_ns", UNIT_TIME, get_asleep, true },
	{ "avg", "mean", "AVG", "avg_ns", UNIT_TIME, get_avg, false },
	{ "p50", "median", "P50", "p50_ns", UNIT_TIME, get_p50, false },
	{ "p90", NULL, "P90", "p90_ns", UNIT_TIME, get_p90, false },
	{ "p99", NULL, "P99", "p99_ns", UNIT_TIME, get_p99, false },
	{ "p999", "p99.9", "P999", "p999_ns", UNIT_TIME, get_p999, false },
	{ "max", NULL, "MAX", "max_ns", UNIT_TIME, get_max, false },
	{ "max_at", "max_start", "MAX_AT", "max_start_ns", UNIT_MOMENT, get_max_at, false },
	{ "waiting", NULL, "WAITING", "waiting_ns", UNIT_TIME, get_waiting, false },
};

static bool report_has(enum report report, const struct column *column)
{
	return report == REPORT_LATENCY ? !column->runtime_only : column->get != get_waiting;
}

struct columns columns_all(enum report report)
{
	struct columns all = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (report_has(report, &table[i]))
			columns_add(&all, &table[i]);
	}
	return all;
}

const struct column *column_find(const char *word, enum report report)
{
	for (const struct column *column = table; column < table + ARRAY_SIZE(table); column++) {
		const char *names[] = { column->key, column->alias, column->title, column->csv };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			if (names[i] && strcasecmp(word, names[i]) == 0 &&
			    report_has(report, column))
				return column;
		}
	}
	return NULL;
}

void columns_add(struct columns *columns, const struct column *column)
{
	_Static_assert(ARRAY_SIZE(table) <= MAX_COLUMNS, "a list must have room for every column");

	for (size_t i = 0; i < columns->count; i++) {
		if (columns->at[i] == column)
			return;
	}
	columns->at[columns->count++] = column;
}

struct columns columns_named(const char *keys, enum report report)
{
	autofree char *copy = mem_strdup(keys);
	struct columns named = { 0 };

	for (char *rest = copy; rest;)
		columns_add(&named, column_find(strsep(&rest, " "), report));
	return named;
}

struct sort_context {
	const struct columns *keys;
	enum report report;
};

/* Ids ascend, but for `id` itself, as in perf. What is absent comes last. */
static int compare_cells(const struct column *column, struct cell a, struct cell b)
{
	if (a.present != b.present)
		return COMPARE(b.present, a.present);
	if (column->unit == UNIT_TEXT)
		return text_compare(a.text, b.text);
	if (column->unit == UNIT_MOMENT || (column->unit == UNIT_ID && column->get != get_id))
		return COMPARE(a.number, b.number);
	return COMPARE(b.number, a.number);
}

static int compare_rows(const void *a, const void *b, void *argument)
{
	const struct sort_context *context = argument;
	enum report report = context->report;

	for (size_t i = 0; i < context->keys->count; i++) {
		const struct column *column = context->keys->at[i];
		int order = compare_cells(column, column->get(a, report), column->get(b, report));

		if (order)
			return order;
	}
	return COMPARE(report_time(b, report), report_time(a, report)) ?: row_compare_keys(a, b);
}

void rows_sort(struct snapshot *snapshot, const struct columns *keys, enum report report)
{
	struct sort_context context = { keys, report };

	if (snapshot->nr_rows)
		qsort_r(snapshot->rows, snapshot->nr_rows, sizeof(*snapshot->rows), compare_rows,
			&context);
}
