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
	return value == NO_ID ? ABSENT : number(value);
}

static struct cell text(const char *value)
{
	return (struct cell){ .present = value, .text = value };
}

bool report_is_of_waits(enum report report)
{
	return report == REPORT_LATENCY || report == REPORT_BLAME || report == REPORT_OFFCPU;
}

const struct stats *report_stats(const struct row *row, enum report report)
{
	return report_is_of_waits(report) ? row->latency : row->runtime;
}

const struct row *report_longest_row(const struct snapshot *snapshot, enum report report)
{
	const struct row *longest = NULL;

	snapshot_for_each_row(row, snapshot) {
		const struct stats *stats = report_stats(row, report);

		if (stats && (!longest || stats->max_ns > report_stats(longest, report)->max_ns))
			longest = row;
	}
	return longest;
}

/* A work item that is still running has no runtime yet, so use its CPU time instead. */
static struct cell get_self(const struct row *row, enum report report)
{
	if (!row_has_self(row))
		return ABSENT;
	return number(report == REPORT_RUNTIME && row->runtime ? row->runtime->self_ns
							       : row->cpu_ns);
}

uint64_t report_time(const struct row *row, enum report report)
{
	if (!report_is_of_waits(report))
		return get_self(row, report).number;
	return row_wait_ns(row);
}

static bool is_task_runtime(const struct row *row, enum report report)
{
	return row->class == CLASS_TASK && !report_is_of_waits(report);
}

/* A sum of culprits has no count of waits, because several may have shared one wait. */
static struct cell get_count(const struct row *row, enum report report)
{
	const struct stats *stats = report_stats(row, report);

	if (is_task_runtime(row, report))
		return row_has_slices(row) ? number(row->slices) : ABSENT;
	return row->members ? ABSENT : number(stats ? stats->count : 0);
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

	return stats && !row->members && (stats->max_ns || !stats->total_ns) ? number(stats->max_ns)
									     : ABSENT;
}

static struct cell get_asleep(const struct row *row, enum report report)
{
	bool can_sleep = row->runtime && (row->class == CLASS_WORKQUEUE || row->runtime->asleep_ns);

	return can_sleep && row_has_self(row) ? number(row->runtime->asleep_ns) : ABSENT;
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
GETTER(max_at,
       get_max(row, report).present ? number(report_stats(row, report)->max_start_ns) : ABSENT)
GETTER(handled, row->class == CLASS_IRQ && row->runtime
			? number(row->runtime->count - row->runtime->unhandled)
			: ABSENT)
GETTER(waiting, row->waiting_ns ? number(row->waiting_ns) : ABSENT)
GETTER(stolen, row->stolen_ns ? number(row->stolen_ns) : ABSENT)
GETTER(share, number(row_wait_ns(row)))
GETTER(in_worst, number(row->in_worst_ns))
GETTER(cpu, id(row->cpu))
GETTER(id, id(row->class == CLASS_TASK ? row_irq_of_thread(row->name, row->task.kernel_thread)
				       : row->id))
GETTER(tid, id(row->task.id.tid))
GETTER(pid, id(row->task.id.pid))
GETTER(host, text(row->host))
GETTER(class, text(class_name(row->class)))
GETTER(cgroup, text(row->task.cgroup.path))
GETTER(container, text(row->task.cgroup.container))
GETTER(pod, text(row->task.cgroup.pod))
GETTER(namespace, text(row->task.cgroup.namespace))
GETTER(unit, text(row->task.cgroup.unit))
GETTER(user, text(row->task.user))
GETTER(ppid, row->task.ppid ? number(row->task.ppid) : ABSENT)
GETTER(cmdline, text(row->task.cmdline))
GETTER(queue, text(row->queue))
GETTER(from, text(class_name(row->queuer_class)))
GETTER(queuer, text(row->queuer))
GETTER(name, text(row_label(row)))
GETTER(kind, text(sleep_kind_name(row->sleep.kind) ?: class_name(CLASS_IDLE)))
GETTER(call, text(row->sleep.call))
GETTER(idle, text(row->sleep.idle ? "yes" : "no"))
GETTER(open, text(row->sleep.open ? "yes" : "no"))
GETTER(waker_class, text(class_name(row->sleep.waker_class)))
GETTER(waker, text(row->sleep.waker))
GETTER(waker_pid, id(row->sleep.waker_pid))
GETTER(waker_tid, id(row->sleep.waker_tid))

#define IN(report) (1U << REPORT_##report)
#define RUNS (IN(TOP) | IN(RUNTIME))
#define TOTALS (RUNS | IN(LATENCY))
#define SLEEPS IN(OFFCPU)
#define TASKS (TOTALS | IN(BLAME) | SLEEPS)

static const struct column table[] = {
	{ "host", NULL, "HOST", "host", UNIT_TEXT, get_host, TOTALS, BY(HOST) },
	{ "class", NULL, "CLASS", "class", UNIT_TEXT, get_class, TOTALS | IN(BLAME), 0 },
	{ "name", "comm", "NAME", "name", UNIT_TEXT, get_name, TOTALS | IN(BLAME), 0 },
	{ "id", "irq", "ID", "id", UNIT_ID, get_id, TOTALS | IN(BLAME), 0 },
	{ "cpu", NULL, "CPU", "cpu", UNIT_ID, get_cpu, TOTALS, BY(CPU) },
	{ "pid", NULL, "PID", "pid", UNIT_ID, get_pid, TOTALS | IN(BLAME), 0 },
	{ "tid", NULL, "TID", "tid", UNIT_ID, get_tid, TOTALS | IN(BLAME), 0 },
	{ "cgroup", NULL, "CGROUP", "cgroup", UNIT_TEXT, get_cgroup, TOTALS | IN(BLAME),
	  BY(CGROUP) },
	{ "queue", NULL, "QUEUE", "queue", UNIT_TEXT, get_queue, TOTALS, BY(QUEUE) },
	{ "from", NULL, "FROM", "queuer_class", UNIT_TEXT, get_from, TOTALS, BY(QUEUER) },
	{ "queuer", NULL, "QUEUER", "queuer", UNIT_TEXT, get_queuer, TOTALS, BY(QUEUER) },
	{ "count", NULL, "COUNT", "count", UNIT_COUNT, get_count, TOTALS | SLEEPS, 0 },
	{ "handled", NULL, "HANDLED", "handled", UNIT_COUNT, get_handled, RUNS, 0 },
	{ "self", NULL, "SELF", "self_ns", UNIT_TIME, get_self, RUNS, 0 },
	{ "rate", NULL, "%CPU", "cpu_percent", UNIT_SHARE, get_self, RUNS, 0 },
	{ "total", "runtime", "TOTAL", "total_ns", UNIT_TIME, get_total, TOTALS, 0 },
	{ "asleep", NULL, "ASLEEP", "asleep_ns", UNIT_TIME, get_asleep, RUNS, 0 },
	{ "avg", "mean", "AVG", "avg_ns", UNIT_TIME, get_avg, TOTALS | SLEEPS, 0 },
	{ "p50", "median", "P50", "p50_ns", UNIT_TIME, get_p50, TOTALS | SLEEPS, 0 },
	{ "p90", NULL, "P90", "p90_ns", UNIT_TIME, get_p90, TOTALS | SLEEPS, 0 },
	{ "p99", NULL, "P99", "p99_ns", UNIT_TIME, get_p99, TOTALS | SLEEPS, 0 },
	{ "p999", "p99.9", "P999", "p999_ns", UNIT_TIME, get_p999, TOTALS | SLEEPS, 0 },
	{ "max", NULL, "MAX", "max_ns", UNIT_TIME, get_max, TOTALS, 0 },
	{ "max_at", "max_start", "MAX_AT", "max_start_ns", UNIT_TIMESTAMP, get_max_at,
	  TOTALS | SLEEPS, 0 },
	{ "stolen", NULL, "STOLEN", "stolen_ns", UNIT_TIME, get_stolen, IN(TOP), 0 },
	{ "delay", "total", "DELAY", "delay_ns", UNIT_TIME, get_total, IN(BLAME), 0 },
	{ "time", "total", "TIME", "total_ns", UNIT_TIME, get_total, SLEEPS, 0 },
	{ "share", "rate", "SHARE", "share_percent", UNIT_SHARE, get_share, IN(BLAME) | SLEEPS, 0 },
	{ "waits", "count", "WAITS", "waits", UNIT_COUNT, get_count, IN(BLAME), 0 },
	{ "worst", "max", "WORST", "max_ns", UNIT_TIME, get_max, IN(BLAME) | SLEEPS, 0 },
	{ "in_worst", NULL, "IN_WORST", "in_worst_ns", UNIT_TIME, get_in_worst, IN(BLAME), 0 },
	{ "waiting", NULL, "WAITING", "waiting_ns", UNIT_TIME, get_waiting, IN(LATENCY) | IN(BLAME),
	  0 },
	{ "kind", NULL, "KIND", "kind", UNIT_TEXT, get_kind, SLEEPS, 0 },
	{ "call", "syscall", "CALL", "call", UNIT_TEXT, get_call, SLEEPS, 0 },
	{ "idle", NULL, "IDLE", "idle", UNIT_TEXT, get_idle, SLEEPS, 0 },
	{ "open", NULL, "OPEN", "open", UNIT_TEXT, get_open, SLEEPS, 0 },
	{ "waker_class", NULL, "WAKER_CLASS", "waker_class", UNIT_TEXT, get_waker_class, SLEEPS,
	  0 },
	{ "waker", "woken_by", "WOKEN BY", "waker", UNIT_TEXT, get_waker, SLEEPS, 0 },
	{ "waker_pid", NULL, "WAKER_PID", "waker_pid", UNIT_ID, get_waker_pid, SLEEPS, 0 },
	{ "waker_tid", NULL, "WAKER_TID", "waker_tid", UNIT_ID, get_waker_tid, SLEEPS, 0 },
	{ "ppid", NULL, "PPID", "ppid", UNIT_ID, get_ppid, TASKS, 0 },
	{ "user", NULL, "USER", "user", UNIT_TEXT, get_user, TASKS, BY(USER) },
	{ "container", NULL, "CONTAINER", "container", UNIT_TEXT, get_container, TASKS,
	  BY(CONTAINER) },
	{ "pod", NULL, "POD", "pod", UNIT_TEXT, get_pod, TASKS, BY(POD) },
	{ "namespace", NULL, "NAMESPACE", "namespace", UNIT_TEXT, get_namespace, TASKS, BY(POD) },
	{ "unit", NULL, "UNIT", "unit", UNIT_TEXT, get_unit, TASKS, BY(UNIT) },
	{ "cmdline", "args", "CMDLINE", "cmdline", UNIT_TEXT, get_cmdline, TASKS, BY(CMDLINE) },
};

bool column_is_waker(const struct column *column)
{
	return column->get == get_waker;
}

static bool report_has(enum report report, const struct column *column)
{
	return column->reports & 1U << report;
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
	array_for_each(column, table, ARRAY_SIZE(table)) {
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

/* Ids ascend, except in the `id` column, as in perf. Absent values come last. */
static int compare_cells(const struct column *column, struct cell a, struct cell b)
{
	if (a.present != b.present)
		return COMPARE(b.present, a.present);
	if (column->unit == UNIT_TEXT)
		return text_compare(a.text, b.text);
	if (column->unit == UNIT_TIMESTAMP || (column->unit == UNIT_ID && column->get != get_id))
		return COMPARE(a.number, b.number);
	return COMPARE(b.number, a.number);
}

uint64_t row_weight(const struct row *row, enum report report)
{
	return row_has_self(row) ? report_time(row, report) : get_total(row, report).number;
}

int rows_compare(const struct row *a, const struct row *b, const struct columns *keys,
		 enum report report)
{
	pointers_for_each(column, keys->at, keys->count) {
		int order = compare_cells(column, column->get(a, report), column->get(b, report));

		if (order)
			return order;
	}
	return COMPARE(row_weight(b, report), row_weight(a, report)) ?: row_compare_keys(a, b);
}

static int compare_rows(const void *a, const void *b, void *argument)
{
	const struct sort_context *context = argument;

	return rows_compare(a, b, context->keys, context->report);
}

void rows_sort(void *rows, size_t count, size_t size, const struct columns *keys,
	       enum report report)
{
	struct sort_context context = { keys, report };

	if (count)
		qsort_r(rows, count, size, compare_rows, &context);
}

void blame_sort(struct blame *blame, const struct columns *keys, enum report report)
{
	rows_sort(blame->victims, blame->nr_victims, sizeof(struct victim), keys, report);
	array_for_each(victim, blame->victims, blame->nr_victims)
		rows_sort(victim->culprits, victim->nr_culprits, sizeof(struct row), keys, report);
}
