/* Keeps blame's memory bounded. Each victim's culprits still add up to its delay. */
#include "data/blame/blame.h"
#include "util/mem.h"

/* A culprit is small if it caused less than this part of its victim's delay. */
#define SMALL_CULPRIT_PART 32

static void coalesce_and_prune_names(struct blame *blame)
{
	autofree struct row **rows = NULL;
	struct names used = { 0 };

	blame_coalesce(blame);
	rows = blame_list_rows(blame);
	for (size_t i = 0; i < blame->nr_rows; i++)
		row_pool_strings(rows[i], &used);
	names_free(&blame->names);
	blame->names = used;
}

void blame_filter_early(struct blame *blame, row_predicate allows, const struct filter *filter)
{
	blame_keep(blame, allows, filter);
	array_for_each(victim, blame->victims, blame->nr_victims)
		victim->row.task.chosen |= filter_picks_processes(filter);
}

static void evict_task(struct row *row, uint64_t threshold_ns, enum eviction eviction,
		       uint64_t lost[LOSSES])
{
	if (row->class != CLASS_TASK || row_wait_ns(row) >= threshold_ns)
		return;
	lost[LOSS_TASK_IDS] += task_has_id(&row->task);
	if (eviction == EVICT_ALL && row->exited && !task_has_id(&row->task) && !row->overflow) {
		row_make_overflow(row);
		lost[LOSS_FOLDED_ROWS]++;
	}
	row_forget_ids(row);
}

/*
 * The total delay is counted twice, in the victims and in the culprits. So with a threshold of
 * total / (max_rows / 4), at most max_rows / 2 rows are large enough to keep their ids.
 */
static void evict_small_tasks(struct blame *blame, size_t max_rows, enum eviction eviction,
			      uint64_t lost[LOSSES])
{
	struct victim *end = blame->victims + blame->nr_victims;
	uint64_t threshold_ns = 0;

	for (struct victim *victim = blame->victims; victim < end; victim++)
		threshold_ns += row_wait_ns(&victim->row);
	threshold_ns /= MAX(max_rows / 4, 1);
	for (struct victim *victim = blame->victims; victim < end; victim++) {
		uint64_t small_ns = row_wait_ns(&victim->row) / SMALL_CULPRIT_PART;

		if (victim->row.exited)
			evict_task(&victim->row, threshold_ns, eviction, lost);
		/* N live tasks can make N^2 pairs, so a small culprit need not have exited. */
		array_for_each(row, victim->culprits, victim->nr_culprits) {
			if (row->exited || row_wait_ns(row) < small_ns)
				evict_task(row, threshold_ns, eviction, lost);
		}
	}
	coalesce_and_prune_names(blame);
}

void blame_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter)
{
	struct blame *blame = snapshot->blame;

	if (blame->nr_rows < MAX(max_rows, blame->compact_at))
		return;
	blame_coalesce(blame);
	if (filter_narrows_tasks(filter))
		blame_filter_early(blame, filter_may_allow_row, filter);
	for (enum eviction eviction = 0;
	     eviction < EVICTIONS && blame->nr_rows > eviction_target(max_rows); eviction++)
		evict_small_tasks(blame, max_rows, eviction, snapshot->lost);
	blame->compact_at = blame->nr_rows + blame->nr_rows / 3;
}

void blame_evict(struct snapshot *snapshot, size_t max_bytes)
{
	struct blame *blame = snapshot->blame;

	for (enum eviction eviction = 0;
	     eviction < EVICTIONS && blame->nr_rows && blame_bytes(blame) > max_bytes; eviction++) {
		autofree struct row **rows = blame_list_rows(blame);

		rows_evict_smallest(rows, blame->nr_rows,
				    rows_room(max_bytes, blame->nr_rows, &blame->names), eviction,
				    snapshot->lost);
		coalesce_and_prune_names(blame);
	}
}
