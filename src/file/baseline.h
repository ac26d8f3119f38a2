/*
 * What is usual for each thread and handler, as a moving average of recent intervals. It tells a
 * recorder which intervals and sleeps to keep when it cannot keep all; see thinning.h.
 */
#pragma once

#include "data/events/events.h"

/* A zeroed struct has seen nothing. */
struct baseline {
	struct moving_average *table;
	uint64_t interval_ns; /* the length of the latest window; 0 before the first */
	uint64_t excess_ns;   /* the largest in the current interval */
};

/* Returns whether it took over twice the average. An interval's events come before its window. */
bool baseline_add_event(struct baseline *baseline, const struct trace_event *event);

/* Returns the interval's largest excess of any time over twice its average, or 0. */
uint64_t baseline_add_window(struct baseline *baseline, const struct snapshot *window);

void baseline_release(struct baseline *baseline);
