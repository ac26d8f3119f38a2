/* Gives the sampled events of a perf.data their names, and their columns in a profile. */
#pragma once

#include "perfdata/header.h"

/* Returns whether any event got a column. `available` is what the file's tracepoints measure. */
bool columns_pick(struct header *header, const struct measured *available,
		  const struct query *query);
