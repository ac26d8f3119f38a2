#include "model/sum.h"

#include "util/text.h"

static bool is_on_other_clock(const struct snapshot *sum, const struct snapshot *window)
{
	return text_compare(sum->host, window->host) || text_compare(sum->boot, window->boot);
}

/* Each boot has its own monotonic clock. Only the wall clock links them. */
uint64_t sum_clock_shift(const struct snapshot *sum, const struct snapshot *window)
{
	uint64_t offset = snapshot_wall_ns(sum, sum->end_ns) - sum->end_ns;

	return is_on_other_clock(sum, window) ? window->wall_ns - offset - window->start_ns : 0;
}

void sum_add(struct sum *sum, struct snapshot *window)
{
	struct snapshot *before = sum->snapshot;
	bool other_host = before && text_compare(before->host, window->host) != 0;

	if (before && is_on_other_clock(before, window))
		snapshot_shift_clock(window, sum_clock_shift(before, window));
	sum->several_hosts |= other_host || window->several_hosts;
	if (sum->several_hosts)
		snapshot_set_host(window);
	if (!before) {
		sum->snapshot = window;
		return;
	}
	if (sum->several_hosts && !before->several_hosts)
		snapshot_set_host(before);
	sum_add_copy(sum, window, ALL_SECTIONS);
	snapshot_free(window);
}

void sum_add_copy(struct sum *sum, const struct snapshot *window, unsigned int sections)
{
	sum->snapshot = sum->snapshot ?: snapshot_new();
	snapshot_compact(sum->snapshot, sum->row_limit ?: DEFAULT_ROW_LIMIT, sum->filter);
	snapshot_append(sum->snapshot, window, sections);
}

struct snapshot *sum_take(struct sum *sum)
{
	struct snapshot *snapshot = sum->snapshot;

	sum->snapshot = NULL;
	if (snapshot)
		snapshot_coalesce(snapshot);
	return snapshot;
}
