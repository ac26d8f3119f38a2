/*
 * Returns idle work rows to the kernel's pool. That takes two steps, since a row's number is kept
 * in many places for a while after its last event:
 *
 *   1. An idle row is taken out of the index. If its work runs again, that gets a new row.
 *   2. After several sweeps in which it had no event and nothing referred to it, it is freed.
 *
 * Any record that had the row's number at the first of those sweeps has been read by the last.
 */
#pragma once

#include "live/loader/probes.h"

struct row_pool {
	const struct probes *probes;
	struct row_use *uses; /* by row */
	uint64_t swept_ns;
	unsigned int sweeps_due; /* to free the rows that were unlinked while rows were scarce */
};

void row_pool_init(struct row_pool *pool, const struct probes *probes);

/* Whether free rows are scarce or just were, so that a sweep should not wait for a window. */
bool row_pool_is_due(const struct row_pool *pool, uint64_t now);

/* Call it right after all rows have been collected. It calls `forget` before it frees a row. */
void row_pool_sweep(struct row_pool *pool, uint64_t now, void (*forget)(void *, unsigned int row),
		    void *context);

void row_pool_release(struct row_pool *pool);
