/* Gathers what the kernel has added up into one snapshot after another. */
#pragma once

#include "live/collectors/blame_reader.h"
#include "live/collectors/sampler.h"
#include "system/wall_clock.h"

struct harvester;

/* `sampler` may be NULL. */
struct harvester *harvester_new(const struct probes *probes, struct sampler *sampler,
				struct wall_clock *clock, const struct query *query);

/* Begins the first window, and shows it. It is not the caller's. */
const struct snapshot *harvester_begin(struct harvester *harvester);

/* Names the culprits of single waits. */
struct blame_reader *harvester_culprits(struct harvester *harvester);

/*
 * Keeps the kernel's tables from filling and its 32-bit counters from wrapping. Returns how soon it
 * should be called again, in nanoseconds.
 */
uint64_t harvester_poll(struct harvester *harvester);

/* Ends the window, begins the next, and returns the one that ended. */
struct snapshot *harvester_cut(struct harvester *harvester);

size_t harvester_max_rows(const struct harvester *harvester);

void harvester_free(struct harvester *harvester);
