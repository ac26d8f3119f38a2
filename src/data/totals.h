/* The rows of work and of tasks as one list, which is how most reports show them. */
#pragma once

#include "data/tasks/tasks.h"
#include "data/work/work.h"

/* Adds the row to the section of its class. See rows_add(). */
static inline void snapshot_add_row(struct snapshot *snapshot, const struct row *row)
{
	rows_add(row->class == CLASS_TASK ? task_rows(snapshot) : work_rows(snapshot), row);
}

static inline size_t snapshot_nr_rows(const struct snapshot *snapshot)
{
	return snapshot_work(snapshot)->count + snapshot_tasks(snapshot)->count;
}

/* Work comes first. Returns NULL past the last row. */
static inline const struct row *snapshot_row(const struct snapshot *snapshot, size_t index)
{
	const struct rows *work = snapshot_work(snapshot), *tasks = snapshot_tasks(snapshot);

	if (index < work->count)
		return &work->at[index];
	return index - work->count < tasks->count ? &tasks->at[index - work->count] : NULL;
}

static inline const struct row *snapshot_next_row(const struct snapshot *snapshot,
						  const struct row *row)
{
	size_t next = row->class == CLASS_TASK ? snapshot_work(snapshot)->count +
							 (row - snapshot_tasks(snapshot)->at)
					       : (size_t)(row - snapshot_work(snapshot)->at);

	return snapshot_row(snapshot, next + 1);
}

#define snapshot_for_each_row(each, snapshot)                                                      \
	for (const struct row *(each) = snapshot_row(snapshot, 0); (each);                         \
	     (each) = snapshot_next_row(snapshot, each))

/* Drops the rows for which `keep` is false. */
static inline void snapshot_keep_rows(struct snapshot *snapshot, row_predicate keep,
				      const void *context)
{
	rows_keep(work_rows(snapshot), keep, context);
	rows_keep(task_rows(snapshot), keep, context);
}

/* An array to sort, whose rows share their stats and strings with the snapshot. To be freed. */
static inline struct row *snapshot_list_rows(const struct snapshot *snapshot)
{
	struct row *list = mem_alloc(snapshot_nr_rows(snapshot), sizeof(*list)), *end = list;

	snapshot_for_each_row(row, snapshot)
		*end++ = *row;
	return list;
}
