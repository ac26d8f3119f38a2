/*
 * Keeps a recording near the rate at which --keep fits in --keep-size, and changes no total. While
 * the recorder is over that rate, short and usual trace events are dropped. If that is not enough,
 * intervals in which nothing unusual happened are merged. docs/recordings.md has the rules.
 */
#pragma once

#include "file/baseline.h"
#include "model/sum.h"

/* A zeroed struct thins nothing. */
struct thinning {
	uint64_t keep_ns;
	double ns_per_byte;
	int64_t debt_ns;       /* the time that the bytes so far should cover, less what they do */
	uint64_t rollup_bytes; /* not yet added to the debt */
	struct baseline baseline;
	uint64_t dropped_events;

	struct sum held; /* the intervals that are merged and not yet written */
	unsigned int nr_held;
};

enum thinning_verdict {
	THINNING_HOLD,	/* merge it with those that are held */
	THINNING_LAST,	/* the same, and write the sum */
	THINNING_ALONE, /* write those that are held, and then this one */
};

/* `bytes_per_keep` is what the time of `keep_ns` may take. */
void thinning_init(struct thinning *thinning, uint64_t keep_ns, uint64_t bytes_per_keep);

/* Each written byte is reported to one of these. */
void thinning_charge(struct thinning *thinning, size_t bytes);
void thinning_charge_rollup(struct thinning *thinning, size_t bytes);

/* Counts the event in `dropped_events` if it returns false. */
bool thinning_keeps_event(struct thinning *thinning, const struct trace_event *event);

/* Call it once for each interval. */
enum thinning_verdict thinning_judge(struct thinning *thinning, const struct snapshot *window);

void thinning_hold(struct thinning *thinning, const struct snapshot *window);

/* Returns the sum of the held intervals, which the caller frees; or NULL. */
struct snapshot *thinning_take(struct thinning *thinning);

void thinning_release(struct thinning *thinning);
