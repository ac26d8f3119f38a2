#include "model/rows.h"

#include "model/query.h"
#include "util/mem.h"

static void push(struct rows *rows, struct row row)
{
	row_pool_strings(&row, &rows->names);
	*array_push(rows->at, rows->count) = row;
}

void rows_add(struct rows *rows, const struct row *row)
{
	push(rows, *row);
	rows->at[rows->count - 1].order = rows->next_order++;
}

void rows_append(struct rows *into, const struct rows *from)
{
	for_each_row(row, from) {
		push(into, row_copy(row));
		into->at[into->count - 1].order += into->next_order;
	}
	into->next_order += from->next_order;
}

void rows_coalesce_table(struct rows *rows)
{
	rows->count = rows_coalesce(rows->at, rows->count);
	rows->coalesce_at = NEXT_COALESCE(rows->count);
}

void rows_keep(struct rows *rows, row_predicate keep, const void *context)
{
	size_t kept = 0;

	for_each_row(row, rows) {
		if (keep(row, context))
			rows->at[kept++] = *row;
		else
			row_release(row);
	}
	rows->count = kept;
}

void rows_prune_names(struct rows *rows)
{
	struct names used = { 0 };

	for_each_row(row, rows)
		row_pool_strings(row, &used);
	names_free(&rows->names);
	rows->names = used;
}

struct snapshot_size rows_size(const struct rows *rows)
{
	return (struct snapshot_size){ rows->count,
				       rows->count * ROW_BYTES + rows->names.long_bytes };
}

void rows_rebase(struct rows *rows, const char *host, uint64_t shift_ns)
{
	host = names_add(&rows->names, host);
	for_each_row(row, rows)
		row_rebase(row, host, shift_ns);
}

static void drop_unmeasured(struct row *row, const struct measured *measured)
{
	unsigned int classes = row->class ? CLASS_BIT(row->class) : CLASSES_WORK;

	if (!(measured->runtime & classes)) {
		stats_free(row->runtime);
		row->runtime = NULL;
		row->cpu_ns = row->runtime_ns = row->stolen_ns = row->slices = 0;
	}
	if (!(measured->latency & classes)) {
		stats_free(row->latency);
		row->latency = NULL;
		row->waiting_ns = 0;
	}
	if (!measured->sleeps)
		row->wall = (struct wall_split){ 0 };
}

static bool has_amounts(const struct row *row, const void *unused)
{
	return row->runtime || row->latency || row->cpu_ns || row->runtime_ns || row->stolen_ns ||
	       row->slices || row->waiting_ns || row->wall.lifetime_ns ||
	       (row->cpu != NO_ID && row->class == CLASS_TASK);
}

unsigned int rows_kept_keys(const struct snapshot *snapshot, const struct query *query)
{
	return query->keys | (snapshot->by ? ~BY_PROCESS_DETAILS : 0);
}

void rows_project(struct rows *rows, const struct snapshot *snapshot, const struct query *query)
{
	for_each_row(row, rows) {
		drop_unmeasured(row, &snapshot->measured);
		row_keep_keys(row, rows_kept_keys(snapshot, query));
	}
	rows_keep(rows, has_amounts, NULL);
}

static uint64_t weight(const struct row *row)
{
	return row->runtime_ns + (row->runtime ? row->runtime->total_ns : 0) + row_wait_ns(row);
}

static int heaviest_first(const void *left, const void *right)
{
	return COMPARE(weight(*(struct row *const *)right), weight(*(struct row *const *)left));
}

static void evict_row(struct row *row, enum eviction eviction, uint64_t lost[LOSSES])
{
	if (eviction == EVICT_DETAILS) {
		lost[LOSS_TASK_IDS] += task_has_id(&row->task);
		lost[LOSS_FOLDED_ROWS] += row->queuer != NULL;
		row_forget_ids(row);
		row_keep_keys(row, BY(QUEUE) | BY(CGROUP) | BY(USER));
	} else if (row->name && row->class <= CLASS_THROTTLED) {
		lost[LOSS_FOLDED_ROWS]++;
		row_make_overflow(row);
	}
}

size_t rows_room(size_t max_bytes, size_t count, const struct names *names)
{
	return max_bytes / (ROW_BYTES + howmany(names->long_bytes, count ?: 1)) * ROW_BYTES;
}

void rows_evict_smallest(struct row **rows, size_t count, size_t max_bytes, enum eviction eviction,
			 uint64_t lost[LOSSES])
{
	size_t kept = max_bytes / ROW_BYTES * 2 / 3;

	mem_sort(rows, count, sizeof(struct row *), heaviest_first);
	/* Rows of equal weight share one fate, so the result does not depend on their order. */
	while (kept && weight(rows[kept - 1]) == weight(rows[kept]))
		kept--;
	for (size_t i = kept; i < count; i++) {
		if (!rows[i]->overflow)
			evict_row(rows[i], eviction, lost);
	}
}

void rows_evict(struct rows *rows, size_t max_bytes, uint64_t lost[LOSSES])
{
	for (enum eviction eviction = 0;
	     eviction < EVICTIONS && rows->count && rows_size(rows).bytes > max_bytes; eviction++) {
		autofree struct row **all = mem_alloc(rows->count, sizeof(struct row *));

		for (size_t i = 0; i < rows->count; i++)
			all[i] = &rows->at[i];
		rows_evict_smallest(all, rows->count,
				    rows_room(max_bytes, rows->count, &rows->names), eviction,
				    lost);
		rows_coalesce_table(rows);
		rows_prune_names(rows);
	}
	rows->at = mem_shrink(rows->at, rows->count, sizeof(*rows->at));
}

void rows_update_tasks(struct rows *rows, task_updater *update, void *context)
{
	for_each_row(row, rows)
		update(&row->task, &rows->names, context);
}

void rows_release(struct rows *rows)
{
	for_each_row(row, rows)
		row_release(row);
	free(rows->at);
	names_free(&rows->names);
}
