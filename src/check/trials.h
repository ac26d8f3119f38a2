/* Attaches each command's programs, and compares some results with the kernel's counters. */
#pragma once

#include "check/finding.h"
#include "model/perf_event.h"

/* `faults` samples each page fault. Only the calling thread is sampled. */
void trials_run(struct findings *findings, const struct perf_events *faults);
