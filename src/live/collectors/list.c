#include "live/collector.h"

/*
 * The kernel goes on writing while its tables are read, so the order of the reads keeps the sums
 * right. Within a pass, each operation runs down this list.
 *
 * - Work reads its finished items before tasks scans the slots, which hold the unfinished ones. An
 *   item that ends in between is then left for the next pass, and not counted twice.
 * - Profile comes first, so that its table flips as soon after the edge as possible.
 * - Blame drains its pairs before tasks frees any slot, because the slots name the pairs. It also
 *   does so before the open waits are listed, so that no wait is both finished and open.
 * - Tasks finds the time of unfinished items, which work then adds to its rows.
 * - Events names culprits from the cache that blame has just refreshed. It queues its batch before
 *   the window is queued, so a recording that has a window has all of its trace events.
 */
const struct collector_ops *const collectors[] = {
	&profile_collector, &blame_collector, &tasks_collector,
	&work_collector,    &cpus_collector,  &events_collector,
};

_Static_assert(ARRAY_SIZE(collectors) == SECTIONS, "each section needs a collector");
