/*
 * The time axis of a trace. It is the monotonic clock of the first host and boot, and the wall
 * clock places the other hosts and boots on it.
 */
#pragma once

#include "util/span.h"

#include <stddef.h>

#define AXIS_CLOCKS 8

struct axis {
	bool has_origin;
	uint64_t origin_ns; /* the monotonic time that is 0 on the axis */
	uint64_t wall_ns;   /* what the wall clock read then */
};

/* The latest relations between the two clocks of one host. A step or a reboot makes a new one. */
struct axis_host {
	struct axis_clock {
		uint64_t wall_offset_ns; /* the wall clock minus the monotonic clock */
		uint64_t shift_ns;	 /* the axis minus the monotonic clock, modulo 2^64 */
	} clocks[AXIS_CLOCKS];
	size_t count; /* of all that there have been */
	uint64_t latest_end_ns;
};

struct axis_range {
	uint64_t start_ns;
	uint64_t end_ns;
};

/* Places an event or a window. They must come roughly in the order of their ends. */
struct axis_range axis_place(struct axis *axis, struct axis_host *host, struct instant start,
			     uint64_t end_ns);
