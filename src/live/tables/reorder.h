/* A bounded buffer between the ring, where CPUs' records are nearly in order, and their reader. */
#pragma once

#include "live/loader/probes.h"
#include "shared/events.h"

struct ring_buffer;

struct held_event {
	uint64_t end_ns;
	struct kw_event *record;
};

struct reorder {
	const struct probes *probes;
	struct ring_buffer *ring;
	struct held_event *held;
	size_t count;
	size_t capacity;
	size_t max;	  /* to hold at the end of this read */
	uint64_t dropped; /* by the kernel, as last read */
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int reorder_open(struct reorder *reorder, const struct probes *probes);

/*
 * Empties the ring, with a gap for what did not fit. Returns how many at the start of `held` are
 * ready: those that ended by `until_ns` and, unless this is the `last`, any that are over the
 * bound.
 */
size_t reorder_read(struct reorder *reorder, uint64_t until_ns, bool last);
void reorder_drop(struct reorder *reorder, size_t count);
void reorder_close(struct reorder *reorder);
