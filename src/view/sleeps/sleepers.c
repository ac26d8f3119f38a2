#include "view/sleeps/sleepers.h"

#include "util/text.h"

/* A sleep that a task chose counts for this much less than one that was imposed on it. */
#define CHOSEN_SLEEP_DIVISOR 100

#define NOTABLE_PERCENT 0.5

static struct sleeper sleeper_at(struct row *task, struct row *sleeps, size_t count)
{
	struct sleeper sleeper = { task, sleeps, .count = sleeps_count_of(task, sleeps, count) };

	array_for_each(row, sleeps, sleeper.count) {
		sleeper.nr_idle += row->sleep.idle;
		sleeper.idle_ns += row->sleep.idle ? row_wait_ns(row) : 0;
	}
	return sleeper;
}

struct sleeper *sleepers_list(const struct snapshot *snapshot)
{
	const struct rows *tasks = snapshot_tasks(snapshot), *sleeps = snapshot_sleeps(snapshot);
	struct sleeper *list = mem_alloc(tasks->count, sizeof(*list));

	for (size_t i = 0, first = 0; i < tasks->count; first += list[i++].count)
		list[i] = first < sleeps->count ? sleeper_at(&tasks->at[i], sleeps->at + first,
							     sleeps->count - first)
						: (struct sleeper){ .task = &tasks->at[i] };
	return list;
}

/* Eviction can leave sleeps whose task has no row. All that is known of it is that it slept. */
static void add_missing_tasks(struct snapshot *snapshot)
{
	struct rows *tasks = task_rows(snapshot);
	size_t known = tasks->count, at = 0;

	for_each_row(row, snapshot_sleeps(snapshot)) {
		struct row task = *row;

		while (at < known && row_compare_owners(&tasks->at[at], row) < 0)
			at++;
		if (at < known && !row_compare_owners(&tasks->at[at], row))
			continue;
		task.sleep = NO_SLEEP;
		task.latency = NULL;
		task.wall.lifetime_ns = task.wall.asleep_ns = row_wait_ns(row);
		rows_add(tasks, &task);
	}
	if (tasks->count > known)
		rows_coalesce_table(tasks);
}

/*
 * Shells, supervisors and the readers of logs spend their lives in such sleeps. Of a thread that
 * has no event in a perf.data, not even the call is known.
 */
static bool is_chosen(const struct row *row, const struct row *task)
{
	bool is_unknown =
		row->sleep.kind == SLEEP_OTHER && !row->sleep.call && !task->task.kernel_thread;

	return row->sleep.kind == SLEEP_TIMER || row->sleep.kind == SLEEP_CHILD ||
	       ((row->sleep.kind == SLEEP_PIPE || is_unknown) && !task->slices);
}

static uint64_t held_up_ns(const struct sleeper *sleeper)
{
	uint64_t ns = sleeper->task->wall.wait_ns + sleeper->task->stolen_ns;

	array_for_each(row, sleeper->sleeps, sleeper->count - sleeper->nr_idle)
		ns += row_wait_ns(row) / (is_chosen(row, sleeper->task) ? CHOSEN_SLEEP_DIVISOR : 1);
	return ns;
}

struct ranked {
	struct sleeper sleeper;
	uint64_t held_up_ns;
};

static int compare_ranks(const void *left, const void *right, void *argument)
{
	const struct sleeper *a = left, *b = right;
	const struct columns *keys = argument;
	bool a_has = a->count > a->nr_idle, b_has = b->count > b->nr_idle;
	int order = keys->count ? COMPARE(b_has, a_has) : 0;

	if (!order && keys->count && a_has)
		order = rows_compare(a->sleeps, b->sleeps, keys, REPORT_OFFCPU);
	order = order
			?: COMPARE(((const struct ranked *)right)->held_up_ns,
				   ((const struct ranked *)left)->held_up_ns);
	return order ?: COMPARE(b->task->runtime_ns, a->task->runtime_ns) ?: row_compare_keys(a->task, b->task);
}

static int compare_sleeps(const void *left, const void *right, void *keys)
{
	const struct row *a = left, *b = right;

	return COMPARE(a->sleep.idle, b->sleep.idle) ?: rows_compare(a, b, keys, REPORT_OFFCPU);
}

static void reorder(struct snapshot *snapshot, const struct ranked *ranked)
{
	struct rows *tasks = task_rows(snapshot), *sleeps = sleep_rows(snapshot);
	struct row *new_tasks = mem_alloc(tasks->count, sizeof(struct row));
	struct row *new_sleeps = mem_alloc(sleeps->count, sizeof(struct row)), *end = new_sleeps;

	for (size_t i = 0; i < tasks->count; i++) {
		new_tasks[i] = *ranked[i].sleeper.task;
		for (size_t row = 0; row < ranked[i].sleeper.count; row++)
			*end++ = ranked[i].sleeper.sleeps[row];
	}
	free(tasks->at);
	free(sleeps->at);
	tasks->at = new_tasks;
	sleeps->at = new_sleeps;
}

void sleepers_sort(struct snapshot *snapshot, const struct columns *keys)
{
	autofree struct sleeper *list = NULL;
	autofree struct ranked *ranked = NULL;
	size_t count;

	add_missing_tasks(snapshot);
	count = snapshot_tasks(snapshot)->count;
	list = sleepers_list(snapshot);
	ranked = mem_alloc(count, sizeof(*ranked));
	for (size_t i = 0; i < count; i++) {
		if (list[i].count)
			qsort_r(list[i].sleeps, list[i].count, sizeof(struct row), compare_sleeps,
				(void *)keys);
		ranked[i] = (struct ranked){ list[i], held_up_ns(&list[i]) };
	}
	qsort_r(ranked, count, sizeof(*ranked), compare_ranks, (void *)keys);
	reorder(snapshot, ranked);
}

static void print_if_notable(FILE *out, const char *name, uint64_t ns, uint64_t whole_ns)
{
	if (percent_of(ns, whole_ns) >= NOTABLE_PERCENT)
		fprintf(out, ", %s %.0f%%", name, percent_of(ns, whole_ns));
}

char *sleeper_split_text(const struct row *task)
{
	uint64_t whole_ns = task->wall.lifetime_ns;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fprintf(out, "%s: running %.0f%%", time_text(whole_ns).text,
		percent_of(task->runtime_ns, whole_ns));
	print_if_notable(out, "interrupted", task->wall.interrupted_ns, whole_ns);
	print_if_notable(out, "stolen", task->stolen_ns, whole_ns);
	fprintf(out, ", waiting for a CPU %.0f%%, asleep %.0f%%",
		percent_of(task->wall.wait_ns, whole_ns),
		percent_of(task->wall.asleep_ns, whole_ns));
	return text_end(&builder);
}
