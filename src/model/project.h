/* Makes a stored window into what a live source would have given for a request. */
#pragma once

#include "model/source.h"

/* What the window lacks and how to get it, to follow "FILE has no". NULL if it can answer. */
const char *narrow_obstacle(const struct snapshot *snapshot, const struct query *query);

/*
 * Drops what was not asked for. The filter is left for the view, but for that of stacks and tasks.
 * Returns whether tasks had to be summed to keep to the filter's CPUs.
 */
bool snapshot_project(struct snapshot *snapshot, const struct query *query);

/* The keys that stacks must have, to be shown and to be filtered. */
unsigned int narrow_stack_keys(const struct query *query);

void measured_project(struct measured *measured, const struct query *query);

/* Returns whether it was asked for. */
bool narrow_event(struct trace_event *event, const struct query *query);
