/* Attaches what each command would, and holds some of the results against the kernel's counters. */
#pragma once

#include "check/finding.h"
#include "model/event.h"

/* `faults` samples each page fault. Only the calling thread is sampled. */
void trials_run(struct findings *findings, const struct events *faults);
