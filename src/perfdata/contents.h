/* What a perf.data's events can answer, and what to tell someone who asks for more. */
#pragma once

#include "perfdata/header.h"

/* Whether it has tracepoints, and was cut off before their formats. */
bool contents_lack_formats(const struct header *header);

/* What the file lacks and how to get it, to follow its name. NULL if it can answer. */
const char *contents_problem(const struct header *header, const struct measured *held,
			     const struct query *query, const struct span *span);
