/*
 * Counts the stacks of a perf.data on all cores. The reading thread tags each sample with its task
 * and its mappings at that time. Each thread counts batches of samples in a profile of its own.
 */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sideband.h"

struct profiler;

/* The keys by which the stacks of the file's events can be kept apart. */
unsigned int profiler_keys(const struct attrs *attrs);

/* Counts only the events that have a column. */
struct profiler *profiler_new(const struct attrs *attrs, struct perf_sideband *sideband,
			      const struct query *query);

/* Counts the sample for `attr`, which may be another event of the sample's group. */
void profiler_add(struct profiler *profiler, const struct sample *sample, const struct attr *attr,
		  uint64_t lost[LOSSES]);

/* Moves the samples so far to the window. The result is the same for any number of threads. */
void profiler_end_window(struct profiler *profiler, struct snapshot *window);
void profiler_free(struct profiler *profiler);
