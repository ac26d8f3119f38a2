#include "model/sum.h"

#include "model/compact.h"
#include "util/mem.h"
#include "util/text.h"

#define MIN_ROWS_TO_SORT 1024

static void mark_victims(struct blame *blame, const char *host)
{
	host = names_add(&blame->names, host);
	for (struct victim *victim = blame->victims; victim < blame->victims + blame->nr_victims;
	     victim++)
		victim->row.host = victim->row.host ?: host;
}

static void mark_with_host(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		snapshot->rows[i].host = snapshot->rows[i].host ?: snapshot->host;
	for (size_t i = 0; i < snapshot->nr_cpus; i++) {
		snapshot->cpus[i].host = snapshot->cpus[i].host ?: snapshot->host;
		snapshot->cpus[i].length_ns = snapshot_cpu_length(snapshot, &snapshot->cpus[i]);
	}
	if (snapshot->blame && snapshot->blame->nr_victims)
		mark_victims(snapshot->blame, snapshot->host);
	if (snapshot->profile)
		profile_mark_with_host(&snapshot->profile, snapshot->host);
}

static void shift_stats(struct stats *stats, uint64_t shift)
{
	if (stats)
		stats->max_start_ns += shift;
}

/* Each boot has its own monotonic clock. Only the wall clock links them. */
static void shift_to_clock_of(const struct snapshot *sum, struct snapshot *window)
{
	uint64_t offset = snapshot_wall_ns(sum, sum->end_ns) - sum->end_ns;
	uint64_t shift = window->wall_ns - offset - window->start_ns;

	window->start_ns += shift;
	window->end_ns += shift;
	/* One clock cannot have the steps of two hosts. */
	window->nr_steps = 0;
	for (size_t i = 0; i < window->nr_rows; i++) {
		shift_stats(window->rows[i].runtime, shift);
		shift_stats(window->rows[i].latency, shift);
	}
	for (size_t i = 0; window->blame && i < window->blame->nr_victims; i++)
		shift_stats(window->blame->victims[i].row.latency, shift);
}

/* Rows are sorted only when their number has doubled, so a window costs about its own size. */
static void tidy(struct sum *sum)
{
	struct snapshot *snapshot = sum->snapshot;

	/* A wait that outlasted the last window is counted in the next, or still lasts. */
	for (size_t i = snapshot->bounded_rows; i < snapshot->nr_rows; i++)
		snapshot->rows[i].waiting_ns = 0;
	if (snapshot->blame)
		blame_forget_open_waits(snapshot->blame);
	snapshot_compact(snapshot, sum->row_limit ?: DEFAULT_ROW_LIMIT, sum->filter);
	if (snapshot_all_rows(snapshot) < sum->coalesce_at)
		return;
	snapshot_coalesce(snapshot);
	snapshot->bounded_rows = snapshot->nr_rows;
	sum->coalesce_at = 2 * snapshot_all_rows(snapshot) + MIN_ROWS_TO_SORT;
}

static bool is_marked(const struct snapshot *snapshot)
{
	return snapshot->nr_cpus && snapshot->cpus->host;
}

void sum_add(struct sum *sum, struct snapshot *window)
{
	bool other_host;

	if (!sum->snapshot) {
		sum->snapshot = window;
		sum->several_hosts |= is_marked(window);
		window->bounded_rows = 0;
		if (sum->several_hosts)
			mark_with_host(window);
		return;
	}
	other_host = text_compare(sum->snapshot->host, window->host) != 0;
	if (other_host || text_compare(sum->snapshot->boot, window->boot) != 0)
		shift_to_clock_of(sum->snapshot, window);
	if ((other_host || is_marked(window)) && !sum->several_hosts) {
		sum->several_hosts = true;
		mark_with_host(sum->snapshot);
	}
	if (sum->several_hosts)
		mark_with_host(window);
	sum_add_copy(sum, window);
	snapshot_free(window);
}

void sum_add_copy(struct sum *sum, const struct snapshot *window)
{
	sum->snapshot = sum->snapshot ?: snapshot_new();
	tidy(sum);
	snapshot_append(sum->snapshot, window);
}

struct snapshot *sum_take(struct sum *sum)
{
	struct snapshot *snapshot = sum->snapshot;

	sum->snapshot = NULL;
	sum->coalesce_at = 0;
	if (snapshot)
		snapshot_coalesce(snapshot);
	return snapshot;
}
