/* The rows of a profile over several windows, with perf top's decay. */
#pragma once

#include "data/profile/hist.h"
#include "driver/history.h"
#include "util/hash.h"

#define TREND_LENGTH 24

struct ranked {
	UT_hash_handle hh;
	uint64_t id;
	char *texts[DIMENSIONS]; /* escaped, for each key of the spec */
	struct frame symbol;	 /* owns its name and its object */
	struct count self[MAX_PERF_EVENTS];
	struct count children[MAX_PERF_EVENTS];
	float trend[TREND_LENGTH];
};

struct ranking {
	struct ranked *rows;
	struct perf_events events;
	struct count totals[MAX_PERF_EVENTS];
	struct count hidden[MAX_PERF_EVENTS]; /* the part of the totals that is in no row */
	const struct history_entry *through; /* the last that was added; never dereferenced later */
	uint64_t through_ns;		     /* the end of its window */
};

/* Call it before each refresh. Counts decay to 7/8, or with `zero` to 0. */
void ranking_decay(struct ranking *ranking, bool zero);
void ranking_add(struct ranking *ranking, const struct profile *profile, struct hist_spec spec);
void ranking_clear(struct ranking *ranking);
