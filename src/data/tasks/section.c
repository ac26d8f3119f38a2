#include "model/section.h"

#include "data/tasks/tasks.h"
#include "model/group.h"

#define SECTION_LOSSES ROW_LOSSES
#define section_units NULL /* always nanoseconds */
#define section_missing tasks_missing
#define section_compact tasks_compact
#define section_project tasks_project

static bool section_is_measured(const struct snapshot *snapshot)
{
	return (snapshot->measured.runtime | snapshot->measured.latency) & CLASS_BIT(CLASS_TASK);
}

static void section_merge(struct snapshot *into, const struct snapshot *from)
{
	struct rows *rows = task_rows(into);
	struct tasks *tasks = into->tasks;

	/* The later window has each wait that was open at the end of the earlier one. */
	for (size_t i = tasks->nr_closed; i < rows->count; i++)
		rows->at[i].waiting_ns = 0;
	if (rows->count >= MAX(rows->coalesce_at, NEXT_COALESCE(0)))
		tasks_coalesce(tasks);
	tasks->nr_closed = rows->count;
	rows_append(rows, snapshot_tasks(from));
}

static void section_release(struct snapshot *snapshot)
{
	rows_release(&snapshot->tasks->rows);
	free(snapshot->tasks);
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return rows_size(&snapshot->tasks->rows);
}

static void section_coalesce(struct snapshot *snapshot)
{
	tasks_coalesce(snapshot->tasks);
}

static void section_evict(struct snapshot *snapshot, size_t max_bytes)
{
	rows_evict(&snapshot->tasks->rows, max_bytes, snapshot->lost);
	snapshot->tasks->nr_compacted = snapshot->tasks->rows.count;
}

static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	if (early)
		tasks_filter_early(snapshot->tasks, filter_allows_row, filter);
	else
		rows_keep(&snapshot->tasks->rows, filter_allows_row, filter);
	snapshot->tasks->nr_closed = 0;
}

static int best_namer_last(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return task_compare_as_namer(&a->task.id, &b->task.id) ?: COMPARE(a->order, b->order);
}

/* When rows are summed, the last one gives the name. */
static void rank_process_names(struct rows *rows)
{
	mem_sort(rows->at, rows->count, sizeof(*rows->at), best_namer_last);
	for (size_t i = 0; i < rows->count; i++)
		rows->at[i].order = i;
}

static void section_group(struct snapshot *snapshot, unsigned int by)
{
	if (by & BY(PROCESS))
		rank_process_names(&snapshot->tasks->rows);
	for_each_row(row, &snapshot->tasks->rows) {
		group_task(row, by);
		group_host(row, by, snapshot->host);
		if (!(by & BY(CPU)))
			row->cpu = NO_ID;
	}
}

static void section_update_tasks(struct snapshot *snapshot, task_updater *update, void *context)
{
	rows_update_tasks(&snapshot->tasks->rows, update, context);
}

static void section_rebase(struct snapshot *snapshot, const char *host, uint64_t shift_ns)
{
	rows_rebase(&snapshot->tasks->rows, host, shift_ns);
}

DEFINE_SECTION(tasks, false);
