#include "data/sleeps/sleeps.h"

struct stats *sleep_stats(uint64_t start_ns, uint64_t length_ns)
{
	struct stats *stats = mem_new(struct stats, .count = 1, .total_ns = length_ns,
				      .max_ns = length_ns, .max_start_ns = start_ns);

	stats_set_bins(stats, &(struct bin){ bucket_of(length_ns), 1 }, 1);
	return stats;
}

size_t sleeps_count_of(const struct row *task, const struct row *sleeps, size_t count)
{
	size_t own = 0;

	while (own < count && !row_compare_owners(task, &sleeps[own]))
		own++;
	return own;
}

/* Moves the open rows to the end, and returns the index of the first. */
static size_t gather_open_rows(struct sleeps *sleeps)
{
	struct rows *rows = &sleeps->rows;

	for (size_t i = sleeps->nr_closed; i < rows->count; i++) {
		struct row row = rows->at[i];

		if (row.sleep.open && row_is_cut_sleep(&row))
			continue;
		rows->at[i] = rows->at[sleeps->nr_closed];
		rows->at[sleeps->nr_closed++] = row;
	}
	return sleeps->nr_closed;
}

static uint64_t end_of(const struct row *part)
{
	return part->latency->max_start_ns + part->latency->total_ns;
}

static int by_owner_and_end(const void *left, const void *right)
{
	return row_compare_owners(left, right) ?: COMPARE(end_of(left), end_of(right));
}

static int compare_start_with_end(const void *later, const void *earlier)
{
	uint64_t start_ns = ((const struct row *)later)->latency->max_start_ns;

	return row_compare_owners(later, earlier) ?: COMPARE(start_ns, end_of(earlier));
}

/* The earlier part is left with a count of 0. */
static void join(struct row *earlier, struct row *later)
{
	struct stats *whole = sleep_stats(earlier->latency->max_start_ns,
					  earlier->latency->total_ns + later->latency->total_ns);

	stats_free(later->latency);
	later->latency = whole;
	later->sleep.continued = earlier->sleep.continued;
	earlier->latency->count = 0;
}

static void drop_joined(struct rows *rows, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < rows->count; i++) {
		if (rows->at[i].latency->count)
			rows->at[kept++] = rows->at[i];
		else
			row_release(&rows->at[i]);
	}
	rows->count = kept;
}

void sleeps_merge(struct snapshot *into, const struct snapshot *from)
{
	struct rows *rows = sleep_rows(into);
	size_t first_open, nr_open;

	if (rows->count >= MAX(rows->coalesce_at, NEXT_COALESCE(0))) {
		rows_coalesce_table(rows);
		into->sleeps->nr_closed = 0;
	}
	first_open = gather_open_rows(into->sleeps);
	nr_open = rows->count - first_open;
	rows_append(rows, snapshot_sleeps(from));
	if (!nr_open)
		return;
	qsort(rows->at + first_open, nr_open, sizeof(*rows->at), by_owner_and_end);
	for (struct row *row = rows->at + first_open + nr_open; row < rows->at + rows->count;
	     row++) {
		struct row *earlier = row->sleep.continued
					      ? bsearch(row, rows->at + first_open, nr_open,
							sizeof(*row), compare_start_with_end)
					      : NULL;

		if (earlier && earlier->latency->count == 1 && row->latency->count == 1)
			join(earlier, row);
	}
	drop_joined(rows, first_open);
}

static int compare_with_task(const void *sleep, const void *task)
{
	return row_compare_owners(sleep, task);
}

/* Compaction may have summed the task with the others of its name, or under [overflow]. */
static const struct row *find_task(const struct rows *tasks, struct row *row)
{
	void (*const evictions[])(struct row *) = { NULL, row_forget_ids, row_make_overflow };
	struct row keys = *row;

	for (size_t i = 0; tasks->count && i < ARRAY_SIZE(evictions); i++) {
		const struct row *task;

		if (evictions[i])
			evictions[i](&keys);
		task = bsearch(&keys, tasks->at, tasks->count, sizeof(*task), compare_with_task);
		if (task) {
			*row = keys;
			return task;
		}
	}
	return NULL;
}

/* A task's row has its latest name, and says whether it has exited. The tasks must be coalesced. */
void sleeps_coalesce(struct snapshot *snapshot)
{
	struct rows *rows = &snapshot->sleeps->rows;

	for_each_row(row, rows) {
		const struct row *task = find_task(snapshot_tasks(snapshot), row);

		if (!task)
			continue;
		row->name = names_add(&rows->names, task->name);
		row->task.process = names_add(&rows->names, task->task.process);
		row->exited = task->exited;
		row->task.chosen = task->task.chosen;
	}
	rows_coalesce_table(rows);
	snapshot->sleeps->nr_closed = 0;
}

/* At most `max_kept` rows can be over this part of the total, and so keep their wakers' ids. */
static void forget_small_wakers(struct snapshot *snapshot, size_t max_kept)
{
	struct rows *rows = &snapshot->sleeps->rows;
	uint64_t threshold_ns = 0;

	for_each_row(row, rows)
		threshold_ns += row->sleep.waker_pid == NO_ID ? 0 : row_wait_ns(row);
	threshold_ns /= MAX(max_kept, 1);
	for_each_row(row, rows) {
		if (row->sleep.waker_pid != NO_ID && row_wait_ns(row) < threshold_ns) {
			sleep_forget_ids(&row->sleep);
			snapshot->lost[LOSS_TASK_IDS]++;
		}
	}
	rows_coalesce_table(rows);
}

void sleeps_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter)
{
	struct sleeps *sleeps = snapshot->sleeps;

	if (sleeps->rows.count < MAX(max_rows, sleeps->compact_at))
		return;
	if (snapshot->tasks)
		tasks_coalesce(snapshot->tasks);
	sleeps_coalesce(snapshot);
	if (filter_narrows_tasks(filter))
		rows_keep(&sleeps->rows, filter_may_allow_row, filter);
	if (sleeps->rows.count > eviction_target(max_rows))
		forget_small_wakers(snapshot, max_rows / 2);
	rows_prune_names(&sleeps->rows);
	sleeps->compact_at = sleeps->rows.count + sleeps->rows.count / 3;
}
