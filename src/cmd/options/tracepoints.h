/* Finds the tracepoints that -e names. */
#pragma once

#include "model/perf_event.h"

/* Fills `found` with the tracepoints that match SYSTEM:NAME, a glob. Exits if there is none. */
void tracepoints_match(struct perf_events *found, const char *pattern);

/* Returns SYSTEM:NAME, to be freed, if a tracepoint has that NAME; or NULL. */
char *tracepoints_qualify(const char *name);
