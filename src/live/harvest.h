/* Gathers what the kernel has added up into one snapshot after another. */
#pragma once

#include "live/sampler.h"

struct harvester;

/* `sampler` may be NULL. */
struct harvester *harvester_new(const struct probes *probes, struct sampler *sampler,
				const struct request *request);

/* Begins the first window, and returns the time of that. */
uint64_t harvester_begin(struct harvester *harvester);

/*
 * Keeps the kernel's tables from filling and its 32-bit counters from wrapping. Returns how soon it
 * should be called again, in nanoseconds.
 */
uint64_t harvester_tend(struct harvester *harvester);

/* Ends the window, begins the next, and returns the one that ended. */
struct snapshot *harvester_cut(struct harvester *harvester);

/* The most rows that a snapshot should have. See snapshot_bound(). */
size_t harvester_row_limit(const struct harvester *harvester);

void harvester_free(struct harvester *harvester);
