/* Gives the sampled events of a perf.data their names, and their columns in a profile. */
#pragma once

#include "perfdata/header.h"

/* Returns whether there is any. `held` is what the file holds as a trace. */
bool columns_pick(struct header *header, const struct measured *held, const struct query *query);
