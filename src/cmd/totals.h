/* What top, report and latency share: their options, and the query that these make. */
#pragma once

#include "cmd/command.h"

extern const struct option_group totals_groups[];

int totals_run(struct options *options);
