/* Who made each task wait. A victim's culprits always add up to its delay. */
#pragma once

#include "model/filter.h"
#include "model/rows.h"

/*
 * In a victim's or a culprit's row, `latency` holds the number of waits, the total delay and the
 * longest delay in one wait. `waiting_ns` is the time in a wait that is still open, and is not part
 * of `latency`.
 */
struct victim {
	struct row row;
	int worst_cpu;	 /* where its longest wait ended */
	int waiting_cpu; /* where it is still waiting */
	struct row *culprits;
	size_t nr_culprits;
};

struct blame {
	uint64_t min_ns;	  /* shorter waits are not in it */
	bool throttling_measured; /* if not, throttled time goes to whoever had the CPU */

	struct victim *victims; /* a key may have several until blame_coalesce() */
	size_t nr_victims;
	size_t nr_rows; /* victims and culprits */
	size_t coalesce_at;
	size_t compact_at;
	size_t nr_closed; /* the victims before this index are known to have no open wait */
	uint64_t next_order;
	struct names names;
};

static inline size_t blame_bytes(const struct blame *blame)
{
	return blame->nr_rows * ROW_BYTES + blame->names.long_bytes;
}

/* Returns an empty blame with the settings of `model`. */
struct blame *blame_like(const struct blame *model);
void blame_free(struct blame *blame);

/* These three copy the row's strings and take over its stats. The second is for the last victim. */
struct victim *blame_add_victim(struct blame *blame, const struct row *task, int worst_cpu);
void blame_add_culprit(struct blame *blame, const struct row *culprit);
void blame_add_culprit_of(struct blame *blame, struct victim *victim, const struct row *culprit);

/* Call blame_coalesce() first. Returns NULL if no victim has these keys. */
struct victim *blame_find_victim(const struct blame *blame, const struct row *task);

/* Leaves one victim for each key, in the order of the keys, and one of each of its culprits. */
void blame_coalesce(struct blame *blame);

/* Adds a later window, and leaves the rows unsorted. `from` may be NULL. */
void blame_append(struct blame *into, const struct blame *from);

/* Drops the victims for which `keep` is false. */
void blame_keep(struct blame *blame, row_predicate keep, const void *context);

/* Pointers to all `nr_rows` victims and culprits. To be freed. */
struct row **blame_list_rows(const struct blame *blame);

/* Applies rows_sum_by_name() to the culprits of each victim. */
void blame_sum_culprits(struct blame *blame);

/* For the section's own files. */
void blame_filter_early(struct blame *blame, row_predicate allows, const struct filter *filter);
void blame_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter);
void blame_evict(struct snapshot *snapshot, size_t max_bytes);
