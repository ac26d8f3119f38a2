/* Checks whether a perf.data can answer a query, and says how to record one that can. */
#pragma once

#include "perfdata/header.h"

/* Whether the file has tracepoints, and was truncated before their formats. */
bool contents_lack_formats(const struct header *header);

/* Returns a message that follows the file's name, or NULL if the file can answer the query. */
const char *contents_problem(const struct header *header, const struct measured *available,
			     const struct query *query, const struct span *span);
