/* Adds up the steps of the wall clock since a file's start, as its lines are read. */
#pragma once

#include "model/snapshot.h"

/* Starts zeroed. `host`, `boot` and `start` describe the latest window. */
struct clock_steps {
	char *host;
	char *boot;
	struct instant start;
	int64_t total_ns;
};

/* Call it for each window. A window from another host or boot adds no step. */
void clock_steps_enter(struct clock_steps *steps, const struct snapshot *window);

/* The total at an instant of the latest window, or of a later trace event from `host`. */
int64_t clock_steps_at(const struct clock_steps *steps, const char *host, struct instant instant);

/* By how much the wall clock was set between two instants; 0 if it was not. */
int64_t clock_step_between(struct instant from, struct instant to);

void clock_steps_release(struct clock_steps *steps);
