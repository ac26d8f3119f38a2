/* Keeps the number of task rows flat while tasks come and go, without losing any of their time. */
#include "data/tasks/tasks.h"

static uint64_t weight(const struct row *row)
{
	return row->runtime_ns + row_wait_ns(row);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(weight(b), weight(a)) ?: COMPARE(a->order, b->order);
}

void tasks_coalesce(struct tasks *tasks)
{
	rows_coalesce_table(&tasks->rows);
	tasks->nr_closed = 0;
	tasks->nr_compacted = MIN(tasks->nr_compacted, tasks->rows.count);
}

void tasks_filter_early(struct tasks *tasks, row_predicate allows, const struct filter *filter)
{
	rows_keep(&tasks->rows, allows, filter);
	for_each_row(row, &tasks->rows)
		row->task.chosen |= filter_picks_processes(filter);
}

/* Of the exited tasks, the largest half of the limit keep their ids, and a quarter their names. */
static void evict_smallest(struct tasks *tasks, size_t max_rows, uint64_t lost[LOSSES])
{
	size_t with_ids = 0, with_names = 0;

	qsort(tasks->rows.at, tasks->rows.count, sizeof(struct row), heaviest_first);
	for_each_row(row, &tasks->rows) {
		if (!row->exited)
			continue;
		if (!task_has_id(&row->task)) {
			if (++with_names > max_rows / 4 && !row->overflow) {
				row_make_overflow(row);
				lost[LOSS_FOLDED_ROWS]++;
			}
		} else if (++with_ids > max_rows / 2) {
			tasks->evicted_ns = MAX(tasks->evicted_ns, weight(row));
			row_forget_ids(row);
			lost[LOSS_TASK_IDS]++;
		}
	}
	tasks_coalesce(tasks);
	rows_prune_names(&tasks->rows);
}

/* Fast path: evicts the new exited tasks that are under the last threshold, without a full sort. */
static void evict_newest(struct tasks *tasks, uint64_t lost[LOSSES])
{
	struct rows *rows = &tasks->rows;
	size_t first = MIN(tasks->nr_compacted, rows->count);

	for (struct row *row = rows->at + first; row < rows->at + rows->count; row++) {
		if (row->whole_life && weight(row) <= tasks->evicted_ns) {
			row_forget_ids(row);
			lost[LOSS_TASK_IDS]++;
		}
	}
	rows->count = first + rows_coalesce(rows->at + first, rows->count - first);
	tasks->nr_closed = MIN(tasks->nr_closed, first);
}

void tasks_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter)
{
	struct tasks *tasks = snapshot->tasks;

	if (tasks->evicted_ns && !filter_narrows_tasks(filter))
		evict_newest(tasks, snapshot->lost);
	if (tasks->rows.count >= MAX(max_rows, tasks->compact_at)) {
		tasks_coalesce(tasks);
		if (filter_narrows_tasks(filter))
			tasks_filter_early(tasks, filter_may_allow_row, filter);
		if (tasks->rows.count > max_rows - max_rows / 16)
			evict_smallest(tasks, max_rows, snapshot->lost);
		tasks->compact_at = tasks->rows.count + max_rows / 16;
	}
	tasks->nr_compacted = tasks->rows.count;
}
