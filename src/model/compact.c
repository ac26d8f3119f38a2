/* Keeps a snapshot within its memory, by sharing that among the sections. */
#include "model/filter.h"
#include "model/section.h"
#include "util/budget.h"

/* The max-min fair share: what a small section does not need goes to the larger ones. */
static size_t fair_share(const struct snapshot *snapshot, size_t bytes)
{
	size_t share = bytes / SECTIONS;

	for (int round = 1; round < SECTIONS; round++) {
		size_t left = bytes, larger = 0;

		for_each_section(section) {
			size_t needed = section_size_in(snapshot, section).bytes;

			left -= needed <= share ? needed : 0;
			larger += needed > share;
		}
		share = larger ? left / larger : share;
	}
	return share;
}

void snapshot_evict(struct snapshot *snapshot, size_t max_bytes)
{
	size_t share;

	if (snapshot_size(snapshot).bytes <= max_bytes)
		return;
	snapshot_coalesce(snapshot);
	share = fair_share(snapshot, eviction_target(max_bytes));
	for_each_section(section)
		SECTION_CALL(section, evict, snapshot, share);
}

void snapshot_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter)
{
	for_each_section(section)
		SECTION_CALL(section, compact, snapshot, max_rows, filter);
	if (filter_narrows_tasks(filter) && snapshot_size(snapshot).bytes > budget_share()) {
		snapshot_coalesce(snapshot);
		for_each_section(section)
			SECTION_CALL(section, filter, snapshot, filter, true);
	}
	snapshot_evict(snapshot, budget_share());
}
