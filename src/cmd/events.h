/* Reads events as perf writes them: cycles, page-faults:u, {cpu-clock,faults/period=10/}. */
#pragma once

#include "model/event.h"

#define MOST_FREQUENCY 1000000UL
#define MOST_PERIOD (1UL << 48)

/* Adds to `events`. Exits on a usage error. */
void events_parse(struct events *events, const char *text);
