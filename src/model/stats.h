/* The sums, maximum and histogram of a set of durations. */
#pragma once

#include "shared/bucket.h"

#include <stdbool.h>
#include <stdint.h>

struct bin {
	uint64_t bucket : 8;
	uint64_t count : 56;
};

struct stats {
	uint64_t count;
	uint64_t total_ns;
	uint64_t self_ns;   /* runtimes only */
	uint64_t asleep_ns; /* runtimes only: off the CPU between entry and exit */
	uint64_t unhandled; /* IRQs only */
	uint64_t max_ns;
	uint64_t max_start_ns;
	struct bin *bins; /* the buckets that are not empty, in order */
	uint32_t nr_bins;
	bool self_absent; /* self_ns and asleep_ns are both unknown */
};

/* These two replace the histogram. */
void stats_set_bins(struct stats *stats, const struct bin *bins, uint32_t count);
void stats_set_buckets(struct stats *stats, const uint64_t buckets[KW_BUCKETS]);

/* Adds `from`, which may be NULL, to `*into`, which is allocated if it is NULL. */
void stats_merge(struct stats **into, const struct stats *from);

/* Whether `a` would give the maximum if the two were merged. */
bool stats_max_is_greater(const struct stats *a, const struct stats *b);

/* Whether every duration is in the histogram. Percentiles need that. */
bool stats_hist_is_whole(const struct stats *stats);

/* The nearest-rank percentile, for `per_mille` up to 1000. Needs a histogram that is not empty. */
uint64_t stats_percentile(const struct stats *stats, unsigned int per_mille);

/* A bin's exclusive upper bound. */
uint64_t stats_bin_high(const struct stats *stats, const struct bin *bin);

void stats_free(struct stats *stats);
