/* Tracks the offset of the wall clock, which can be set at any time. For the collector thread. */
#pragma once

#include "model/snapshot.h"

struct wall_clock {
	int fd;			   /* readable when the clock has been set */
	uint64_t offset_ns;	   /* the wall clock minus the monotonic clock */
	uint64_t set_at_ns;	   /* when the offset last changed */
	uint64_t offset_before_ns; /* the offset before that change */
};

void wall_clock_open(struct wall_clock *clock);

/* Reads the clocks again. Returns whether the wall clock has been set since the last call. */
bool wall_clock_update(struct wall_clock *clock);

/* The wall clock as it read at a recent moment. */
uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t monotonic_ns);

void wall_clock_close(struct wall_clock *clock);
