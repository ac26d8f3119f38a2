#include "file/rollup.h"

#include "file/lines.h"
#include "model/snapshot.h"
#include "util/budget.h"
#include "util/mem.h"
#include "util/text.h"

#define MAX_WINDOWS 60

/* Rows that repeat grow a sum to at most three windows' worth before it is coalesced. */
#define MAX_GROWTH 4
#define SPARE_ENTRIES 8192

static void cover(struct seek_index *seek_index, struct instant instant)
{
	if (!seek_index->first.wall_ns || instant.monotonic_ns < seek_index->first.monotonic_ns)
		seek_index->first = instant;
	if (instant.monotonic_ns > seek_index->last.monotonic_ns)
		seek_index->last = instant;
}

void rollup_add_events(struct rollup *rollup, const struct events *events)
{
	array_for_each(event, events->at, events->count)
		cover(&rollup->seek_index,
		      (struct instant){ event->end_ns, event_end_wall_ns(event) });
}

/* A reader reports windows that differ or overlap, and clock steps. A rollup must not hide them. */
static bool continues(const struct snapshot *sum, const struct snapshot *window)
{
	return window->start_ns == sum->end_ns && !sum->nr_steps && !window->nr_steps &&
	       text_compare(window->host, sum->host) == 0 &&
	       text_compare(window->boot, sum->boot) == 0 &&
	       window->measured.runtime == sum->measured.runtime &&
	       window->measured.latency == sum->measured.latency &&
	       snapshot_sections(window) == snapshot_sections(sum);
}

/* Tasks and stacks that occur only once take memory in a rollup, and save its reader nothing. */
static bool has_outgrown(const struct snapshot *sum, const struct snapshot *window)
{
	return sum && snapshot_size(sum).entries >
			      MAX_GROWTH * snapshot_size(window).entries + SPARE_ENTRIES;
}

bool rollup_add_window(struct rollup *rollup, const struct snapshot *window, size_t text_bytes)
{
	/* A rollup that had to be folded would have less detail than its windows. */
	size_t max_bytes = budget_share() / 4;

	/* A sum's JSON is no longer than that of its windows together. */
	rollup->text_bytes += text_bytes;
	if (rollup->text_bytes >= MAX_LINE_BYTES || snapshot_size(window).bytes > max_bytes ||
	    (rollup->sum.snapshot && !continues(rollup->sum.snapshot, window)))
		rollup->at = -1;
	if (rollup->at >= 0) {
		sum_add_copy(&rollup->sum, window, ALL_SECTIONS);
		cover(&rollup->seek_index, (struct instant){ window->start_ns, window->wall_ns });
		cover(&rollup->seek_index,
		      (struct instant){ window->end_ns, snapshot_wall_ns(window, window->end_ns) });
	}
	return ++rollup->windows == MAX_WINDOWS || rollup->text_bytes >= MAX_LINE_BYTES / 2 ||
	       has_outgrown(rollup->sum.snapshot, window) ||
	       (rollup->sum.snapshot && snapshot_size(rollup->sum.snapshot).bytes > max_bytes);
}

void rollup_release(struct rollup *rollup)
{
	snapshot_free(rollup->sum.snapshot);
	*rollup = (struct rollup){ .at = -1 };
}
