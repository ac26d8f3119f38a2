/* Parses perf's event syntax: cycles, page-faults:u, sched:*_exec, {cpu-clock,faults/period=10/}.
 */
#pragma once

#include "model/perf_event.h"

#define MAX_FREQUENCY 1000000UL
#define MAX_PERIOD (1UL << 48)

/* Adds to `events`. Exits on a usage error. */
void perf_events_parse(struct perf_events *events, const char *text);
