#include "model/section.h"

#include "data/sleeps/sleeps.h"
#include "model/group.h"

#define SECTION_LOSSES (ROW_LOSSES | LOSS(SLEEP_TABLE) | LOSS(WAKEUPS))
#define section_units NULL /* always nanoseconds */
#define section_merge sleeps_merge
#define section_coalesce sleeps_coalesce
#define section_compact sleeps_compact

static bool section_is_measured(const struct snapshot *snapshot)
{
	return snapshot->measured.sleeps;
}

static unsigned int section_missing(const struct snapshot *snapshot, const struct query *query)
{
	return MISSING_IF((query->sections & SECTION(SLEEPS)) && !query->optional &&
				  !snapshot->measured.sleeps,
			  NO_SLEEPS);
}

static void section_release(struct snapshot *snapshot)
{
	rows_release(&snapshot->sleeps->rows);
	free(snapshot->sleeps);
	snapshot->sleeps = NULL;
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return rows_size(&snapshot->sleeps->rows);
}

static void section_evict(struct snapshot *snapshot, size_t max_bytes)
{
	rows_evict(&snapshot->sleeps->rows, max_bytes, snapshot->lost);
	snapshot->sleeps->nr_closed = 0;
}

/* A filter picks sleepers. Their wakers all stay. */
static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	rows_keep(&snapshot->sleeps->rows, filter_allows_row, filter);
	snapshot->sleeps->nr_closed = 0;
}

/* A waker has no cgroup, so with those it keeps its name. */
static void group_waker(struct sleep *sleep, unsigned int keys)
{
	struct sleep whole = *sleep;

	sleep->continued = false;
	sleep->resource = RESOURCE_NONE;
	if (keys & BY(THREAD))
		return;
	sleep_forget_ids(sleep);
	if (!(keys & BY(PROCESS)))
		return;
	sleep->waker_pid = whole.waker_pid;
	if (!(keys & (BY(NAME) | BY(COMM))))
		sleep->waker = whole.waker_process ?: whole.waker;
}

static void section_group(struct snapshot *snapshot, unsigned int by)
{
	for_each_row(row, &snapshot->sleeps->rows) {
		group_task(row, by);
		group_host(row, by, snapshot->host);
		group_waker(&row->sleep, group_keys_for(CLASS_TASK, by));
	}
}

/* Stored sleeps do not say on which CPUs they began, so they cannot be restricted to some. */
static void section_project(struct snapshot *snapshot, const struct query *query)
{
	if (!snapshot->measured.sleeps || tasks_need_cpu_sums(snapshot, query)) {
		section_release(snapshot);
		return;
	}
	for_each_row(row, &snapshot->sleeps->rows)
		row_keep_keys(row, rows_kept_keys(snapshot, query));
	if (filter_picks_tasks(query->filter))
		rows_keep(&snapshot->sleeps->rows, filter_allows_task_keys, query->filter);
}

static void section_update_tasks(struct snapshot *snapshot, task_updater *update, void *context)
{
	rows_update_tasks(&snapshot->sleeps->rows, update, context);
}

static void section_rebase(struct snapshot *snapshot, const char *host, uint64_t shift_ns)
{
	rows_rebase(&snapshot->sleeps->rows, host, shift_ns);
}

DEFINE_SECTION(sleeps, false);
