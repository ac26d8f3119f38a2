/* The CPU split of one host as counters, in percent: for all its CPUs together, and for each. */
#pragma once

#include "data/cpus/cpus.h"
#include "view/events/trace/tracks.h"

struct counter;

struct counters {
	struct counter *by_cpu;
	uint64_t end_ns; /* of the latest window */
};

/* Takes the window's CPUs that are of `host`, and that the filter allows. */
void counters_add_window(struct counters *counters, struct tracks *tracks,
			 const struct snapshot *window, const char *host,
			 const struct filter *filter, struct axis_range range);

/* Ends each counter, which a viewer would otherwise extend, at 0. */
void counters_finish(struct counters *counters, struct tracks *tracks);
void counters_release(struct counters *counters);
