/* Ties the monotonic clock to the wall clock, which can be set at any time. For the collector. */
#pragma once

#include "model/snapshot.h"

struct wall_clock {
	int fd;			   /* readable when the clock has been set */
	uint64_t offset_ns;	   /* what it has over the monotonic clock */
	uint64_t set_at_ns;	   /* when that last changed */
	uint64_t offset_before_ns; /* until then */
};

void wall_clock_open(struct wall_clock *clock);

/* Reads the clocks again. Returns whether the wall clock has been set since the last call. */
bool wall_clock_update(struct wall_clock *clock);

/* The wall clock as it read at a recent moment. */
uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t monotonic_ns);

void wall_clock_close(struct wall_clock *clock);
