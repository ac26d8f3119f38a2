/* Charges the time of tasks that are off the CPU at a window's edge to their stacks. */
#pragma once

#include "live/stacks/parked_walker.h"

struct parked {
	const struct probes *probes;
	struct parked_walker *walker;  /* NULL unless off-CPU stacks are counted */
	struct parked_stack **by_slot; /* the latest of each task; or NULL */
	uint64_t names_generation;
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int parked_open(struct parked *parked, const struct probes *probes);

/* Takes the stacks that the walker has read. */
void parked_poll(struct parked *parked);

/* Has every stack walked again if the generation is new, so that its sites keep their names. */
void parked_renew(struct parked *parked, uint64_t names_generation);

/*
 * Calls `add` with a record like those of the stack table, for each task's uncharged time before
 * the edge. A task whose stack has not been read is left for later, unless `all`; then its record
 * has no frames. `add` may be NULL, to drop that time.
 */
void parked_charge(struct parked *parked, uint64_t edge_ns, bool all,
		   void (*add)(void *context, const struct kw_stack *stack), void *context);

void parked_close(struct parked *parked);
