#include "model/section.h"

#include "data/cpus/cpus.h"
#include "data/work/work.h"
#include "model/group.h"
#include "model/query.h"
#include "util/text.h"

#define SECTION_LOSSES (ROW_LOSSES | LOSS(QUEUERS))
#define section_update_tasks NULL /* it has none */
#define section_units NULL	  /* always nanoseconds */

static bool section_is_measured(const struct snapshot *snapshot)
{
	return (snapshot->measured.runtime | snapshot->measured.latency) & CLASSES_WORK;
}

static unsigned int section_missing(const struct snapshot *snapshot, const struct query *query)
{
	bool needs_queuers =
		(query->keys & BY(QUEUER)) && !query->optional && !query->optional_keys;

	return MISSING_IF(needs_queuers && !snapshot->measured.queuers, NO_QUEUERS);
}

static void section_coalesce(struct snapshot *snapshot)
{
	rows_coalesce_table(&snapshot->work->rows);
}

/* Work does not come and go as tasks do, so coalescing is enough. */
static void section_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter)
{
	if (snapshot->work->rows.count >= MAX(snapshot->work->rows.coalesce_at, NEXT_COALESCE(0)))
		section_coalesce(snapshot);
}

static void section_merge(struct snapshot *into, const struct snapshot *from)
{
	rows_append(work_rows(into), snapshot_work(from));
}

static void section_release(struct snapshot *snapshot)
{
	rows_release(&snapshot->work->rows);
	free(snapshot->work);
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return rows_size(&snapshot->work->rows);
}

static void section_evict(struct snapshot *snapshot, size_t max_bytes)
{
	rows_evict(&snapshot->work->rows, max_bytes, snapshot->lost);
}

/* Keeps all work's time for the headline. A row with no CPU goes to the first CPU. */
static void keep_filtered_time(struct snapshot *snapshot, const struct row *row)
{
	struct cpu_time *own = snapshot_cpus(snapshot)->count ? snapshot->cpus->at : NULL;

	for_each_cpu_time(cpu, snapshot) {
		if (cpu->cpu == row->cpu && text_compare(cpu->host, row->host) == 0)
			own = cpu;
	}
	if (own)
		own->filtered_work_ns += row->cpu_ns;
}

static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	/* A window that is still being filled has no CPUs yet to keep the time. */
	if (early)
		return;
	for_each_row(row, &snapshot->work->rows) {
		if (filter_allows_keys(filter, row) && !filter_allows_row(row, filter))
			keep_filtered_time(snapshot, row);
	}
	rows_keep(&snapshot->work->rows, filter_allows_row, filter);
}

static void keep_keys(struct row *row, unsigned int keys)
{
	if (!(keys & BY(NAME)) && !(keys && row->overflow)) {
		row->name = NULL;
		row->id = NO_ID;
		row->twin = 0;
	}
	row->queue = keys & BY(QUEUE) ? row->queue ?: ROW_UNKNOWN : NULL;
	row->queuer = keys & BY(QUEUER) ? row->queuer ?: ROW_UNKNOWN : NULL;
	if (!(keys & BY(QUEUER)))
		row->queuer_class = CLASS_NONE;
}

static void section_group(struct snapshot *snapshot, unsigned int by)
{
	for_each_row(row, &snapshot->work->rows) {
		unsigned int keys = group_keys_for(row->class, by);

		keep_keys(row, keys);
		group_host(row, by, snapshot->host);
		if (!(by & BY(CPU)))
			row->cpu = NO_ID;
		if (!keys && !(by & BY(CLASS)))
			row->class = CLASS_NONE;
	}
}

static void section_project(struct snapshot *snapshot, const struct query *query)
{
	rows_project(&snapshot->work->rows, snapshot, query);
	if (!snapshot->measured.queuers)
		snapshot->lost[LOSS_QUEUERS] = 0;
}

static void section_rebase(struct snapshot *snapshot, const char *host, uint64_t shift_ns)
{
	rows_rebase(&snapshot->work->rows, host, shift_ns);
}

DEFINE_SECTION(work, false);
