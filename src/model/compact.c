#include "model/compact.h"

#include "model/evict.h"
#include "util/budget.h"
#include "util/mem.h"

#define SMALL_CULPRIT_PART 32

static uint64_t weight(const struct row *row)
{
	return row->runtime_ns + row_wait_ns(row);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(weight(b), weight(a)) ?: COMPARE(a->order, b->order);
}

static bool has_identity(const struct row *row)
{
	return row->task.id.start_ns || row->task.id.pid != NO_ID;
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
			if (++with_names > limit / 4 && !row->overflow) {
				row_make_overflow(row);
				snapshot->lost[LOSS_FOLDED_ROWS]++;
			}
		} else if (++with_ids > limit / 2) {
			snapshot->folded_ns = MAX(snapshot->folded_ns, weight(row));
			row_forget_ids(row);
			snapshot->lost[LOSS_TASK_IDS]++;
		}
	}
	snapshot_coalesce(snapshot);
	snapshot_prune_names(snapshot);
}

/* A new task that is no larger than one that was folded would be next, after two more sorts. */
static void fold_newest(struct snapshot *snapshot)
{
	size_t first = MIN(snapshot->bounded_rows, snapshot->nr_rows);

	for (size_t i = first; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];

		if (row->whole_life && weight(row) <= snapshot->folded_ns) {
			row_forget_ids(row);
			snapshot->lost[LOSS_TASK_IDS]++;
		}
	}
	snapshot->nr_rows =
		first + rows_coalesce(snapshot->rows + first, snapshot->nr_rows - first);
}

static void bound_rows(struct snapshot *snapshot, size_t limit, const struct filter *filter)
{
	if (snapshot->folded_ns && !filter_narrows_tasks(filter))
		fold_newest(snapshot);
	if (snapshot->nr_rows < MAX(limit, snapshot->compact_at))
		return;
	snapshot_coalesce(snapshot);
	filter_early(filter, snapshot, false);
	if (snapshot->nr_rows > limit - limit / 16)
		fold_smallest(snapshot, limit);
	snapshot->compact_at = snapshot->nr_rows + limit / 16;
}

struct thinning {
	uint64_t min_ns; /* with which a task keeps its ids in any case */
	uint64_t ids_forgotten;
	uint64_t names_forgotten;
	bool names_too;
	struct names names; /* that are still in use */
};

static void thin_out(struct row *row, bool may_go, struct thinning *thinning)
{
	if (may_go && row->class == CLASS_TASK && row_wait_ns(row) < thinning->min_ns) {
		thinning->ids_forgotten += has_identity(row);
		if (thinning->names_too && row->exited && !has_identity(row) && !row->overflow) {
			row_make_overflow(row);
			thinning->names_forgotten++;
		}
		row_forget_ids(row);
	}
	row_pool_strings(row, &thinning->names);
}

/* Tasks that live on can have pairs without end too, so a culprit need only be small. */
static void thin_out_victim(struct victim *victim, struct thinning *thinning)
{
	uint64_t small_ns = row_wait_ns(&victim->row) / SMALL_CULPRIT_PART;

	thin_out(&victim->row, victim->row.exited, thinning);
	for (size_t i = 0; i < victim->nr_culprits; i++) {
		struct row *culprit = &victim->culprits[i];

		thin_out(culprit, culprit->exited || row_wait_ns(culprit) < small_ns, thinning);
	}
}

/* The delay is there twice, in victims and in culprits, so under half the limit of rows are large.
 */
static void thin_out_blame(struct snapshot *snapshot, size_t limit, bool names_too)
{
	struct thinning thinning = { .names_too = names_too };
	struct blame *blame = snapshot->blame;

	for (size_t i = 0; i < blame->nr_victims; i++)
		thinning.min_ns += row_wait_ns(&blame->victims[i].row);
	thinning.min_ns /= MAX(limit / 4, 1);
	for (size_t i = 0; i < blame->nr_victims; i++)
		thin_out_victim(&blame->victims[i], &thinning);
	names_free(&blame->names);
	blame->names = thinning.names;
	blame_coalesce(blame);
	snapshot->lost[LOSS_TASK_IDS] += thinning.ids_forgotten;
	snapshot->lost[LOSS_FOLDED_ROWS] += thinning.names_forgotten;
}

static void bound_blame(struct snapshot *snapshot, size_t limit, const struct filter *filter)
{
	struct blame *blame = snapshot->blame;

	if (blame->nr_rows < MAX(limit, blame->compact_at))
		return;
	blame_coalesce(blame);
	filter_early(filter, snapshot, false);
	for (int round = 0; round < 2 && blame->nr_rows > limit - limit / 4; round++)
		thin_out_blame(snapshot, limit, round);
	blame->compact_at = blame->nr_rows + blame->nr_rows / 3;
}

void snapshot_compact(struct snapshot *snapshot, size_t limit, const struct filter *filter)
{
	if (snapshot->blame)
		bound_blame(snapshot, limit, filter);
	bound_rows(snapshot, limit, filter);
	if (snapshot_bytes(snapshot) > budget_share())
		filter_early(filter, snapshot, true);
	snapshot_evict(snapshot, budget_share());
	snapshot->bounded_rows = snapshot->nr_rows;
}
