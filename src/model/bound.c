#include "model/bound.h"

#include "util/mem.h"

static uint64_t weight(const struct row *row)
{
	return row->runtime_ns + (row->latency ? row->latency->total_ns : 0);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(weight(b), weight(a)) ?: COMPARE(a->order, b->order);
}

static bool has_identity(const struct row *row)
{
	return row->start_ns || row->pid != ROW_ABSENT;
}

static void forget_ids(struct row *row)
{
	row->tid = ROW_ABSENT;
	row->pid = ROW_ABSENT;
	row->start_ns = 0;
	row->process_start_ns = 0;
	row->exec_id = 0;
}

static void forget_name(struct snapshot *snapshot, struct row *row)
{
	row->name = names_add(&snapshot->names, ROW_OVERFLOW);
	row->process = NULL;
	row->cgroup = NULL;
	row->overflow = true;
}

static void fold_smallest(struct snapshot *snapshot, size_t limit)
{
	size_t with_ids = 0, with_names = 0;

	qsort(snapshot->rows, snapshot->nr_rows, sizeof(*snapshot->rows), heaviest_first);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];

		if (!row->exited)
			continue;
		if (!has_identity(row)) {
			if (++with_names > limit / 16)
				forget_name(snapshot, row);
		} else if (++with_ids > limit / 2) {
			forget_ids(row);
			snapshot->lost[LOSS_TASK_IDS]++;
		}
	}
	snapshot_coalesce(snapshot);
	snapshot_prune_names(snapshot);
}

void snapshot_bound(struct snapshot *snapshot, size_t limit)
{
	if (snapshot->nr_rows < MAX(limit, snapshot->compact_at))
		return;
	snapshot_coalesce(snapshot);
	if (snapshot->nr_rows > limit - limit / 16)
		fold_smallest(snapshot, limit);
	snapshot->compact_at = snapshot->nr_rows + limit / 16;
}
