/* The last resort when a snapshot outgrows its memory. Totals stay whole, and the loss is counted.
 */
#pragma once

#include "model/snapshot.h"

/* About what it takes in memory. */
size_t snapshot_bytes(const struct snapshot *snapshot);

/*
 * Does nothing up to `max_bytes`, and otherwise leaves room to grow. The smallest rows lose their
 * ids or queuers, and the smallest stacks their callers. If that is not enough, they go under
 * [overflow]. Frames get new indexes.
 */
void snapshot_evict(struct snapshot *snapshot, size_t max_bytes);

/* The same for a profile alone. Returns how many samples lost something. */
uint64_t profile_evict(struct profile **profile, size_t max_bytes);
