/* Makes a stored window into what a live source would have given for the same query. */
#pragma once

#include "model/query.h"
#include "model/snapshot.h"

/* What the window lacks to answer the query, as a mask of enum missing_data. */
unsigned int snapshot_missing(const struct snapshot *snapshot, const struct query *query);

/*
 * Drops what the query did not ask for. Of the filter it applies only what a live source applies in
 * the kernel: the ids and the cgroup of tasks, and the keys of stacks.
 */
void snapshot_project(struct snapshot *snapshot, const struct query *query);
