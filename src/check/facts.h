/* What this machine has and allows. */
#pragma once

#include "check/finding.h"
#include "model/perf_event.h"

/* `default_event` is the event that a profile would sample. */
void facts_find(struct findings *findings, const struct perf_event *default_event);
