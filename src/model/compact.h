/* Keeps a snapshot's memory flat while tasks come and go, without losing any of their time. */
#pragma once

#include "model/filter.h"

#define DEFAULT_ROW_LIMIT 65536

/*
 * Call after adding rows; it is cheap until there are `limit` of them. Then the smallest exited
 * tasks lose their ids and are summed by name, and if names abound too, under [overflow]. Blame
 * is bounded in the same way. Last, it is folded to its share of the memory. Before each of
 * those steps, tasks that the filter does not want are dropped; it may be NULL.
 */
void snapshot_compact(struct snapshot *snapshot, size_t limit, const struct filter *filter);
