#include "model/section.h"

#include "data/blame/blame.h"
#include "data/tasks/tasks.h"
#include "model/group.h"

#define SECTION_LOSSES                                                                             \
	(LOSS(FOLDED_ROWS) | LOSS(PAIR_TABLE) | LOSS(UNSPLIT) | LOSS(CROWDED) | LOSS(COSTLY) |     \
	 LOSS(UNSEEN))
#define section_units NULL /* always nanoseconds */
#define section_compact blame_compact
#define section_evict blame_evict

static bool section_is_measured(const struct snapshot *snapshot)
{
	return snapshot->blame;
}

static unsigned int section_missing(const struct snapshot *snapshot, const struct query *query)
{
	if (!(query->sections & SECTION(BLAME)) || query->optional)
		return 0;
	if (!snapshot->blame)
		return MISSING_BIT(NO_BLAME);
	return MISSING_IF(query->blame_min_ns > snapshot->blame->min_ns, NO_BLAME_AT_MIN);
}

static void section_merge(struct snapshot *into, const struct snapshot *from)
{
	into->blame = into->blame ?: blame_like(from->blame);
	blame_append(into->blame, from->blame);
}

static void section_release(struct snapshot *snapshot)
{
	blame_free(snapshot->blame);
	snapshot->blame = NULL;
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return (struct snapshot_size){ snapshot->blame->nr_rows, blame_bytes(snapshot->blame) };
}

static void section_coalesce(struct snapshot *snapshot)
{
	blame_coalesce(snapshot->blame);
}

/* A filter picks victims. Their culprits all stay. */
static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	if (early)
		blame_filter_early(snapshot->blame, filter_allows_row, filter);
	else
		blame_keep(snapshot->blame, filter_allows_row, filter);
}

static void section_group(struct snapshot *snapshot, unsigned int by)
{
	autofree struct row **rows = blame_list_rows(snapshot->blame);

	for (size_t i = 0; i < snapshot->blame->nr_rows; i++) {
		if (rows[i]->class == CLASS_TASK)
			group_task(rows[i], by);
	}
	array_for_each(victim, snapshot->blame->victims, snapshot->blame->nr_victims)
		group_host(&victim->row, by, snapshot->host);
}

/* Victims do not say on which CPUs they waited, so blame cannot be restricted to some. */
static void section_project(struct snapshot *snapshot, const struct query *query)
{
	autofree struct row **rows = NULL;

	if (!(query->sections & SECTION(BLAME)) || tasks_need_cpu_sums(snapshot, query)) {
		section_release(snapshot);
		return;
	}
	rows = blame_list_rows(snapshot->blame);
	for (size_t i = 0; i < snapshot->blame->nr_rows; i++)
		row_keep_keys(rows[i], rows_kept_keys(snapshot, query));
	if (filter_picks_tasks(query->filter))
		blame_keep(snapshot->blame, filter_allows_task_keys, query->filter);
}

static void section_update_tasks(struct snapshot *snapshot, task_updater *update, void *context)
{
	autofree struct row **rows = blame_list_rows(snapshot->blame);

	for (size_t i = 0; i < snapshot->blame->nr_rows; i++)
		update(&rows[i]->task, &snapshot->blame->names, context);
}

/* A culprit is on the host of its victim, and has no timestamp. */
static void section_rebase(struct snapshot *snapshot, const char *host, uint64_t shift_ns)
{
	struct blame *blame = snapshot->blame;

	array_for_each(victim, blame->victims, blame->nr_victims)
		row_rebase(&victim->row, names_add(&blame->names, host), shift_ns);
}

DEFINE_SECTION(blame, false);
