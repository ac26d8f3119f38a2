#include "live/collector.h"

/*
 * The kernel goes on writing while its tables are read, so the order of the reads keeps the sums
 * right. Within a pass, each operation runs down this list.
 *
 * - The work collector reads finished items before the slots are scanned for unfinished ones. An
 *   item that ends in between is then left for the next pass, and not counted twice.
 * - The ledgers are copied together with that scan, so that CPU times and task times add up.
 * - The profile collector is first, so that the stack table flips soon after the edge.
 * - Sleeps are drained before the tasks collector, which moves them to the window and frees slots.
 * - Blame's pairs are drained before the tasks collector frees a slot, since slots name the pairs.
 *   They are also drained before open waits are listed, so that no wait is both finished and open.
 * - The tasks collector finds the time of unfinished items, for the work collector's rows.
 * - The events collector names culprits from the cache that blame has just refreshed. Its batch is
 *   queued before the window, so a recording that has a window has all of its trace events.
 */
const struct collector_ops *const collectors[] = {
	&profile_collector, &sleeps_collector, &blame_collector,  &tasks_collector,
	&work_collector,    &cpus_collector,   &events_collector,
};

_Static_assert(ARRAY_SIZE(collectors) == SECTIONS, "each section needs a collector");
