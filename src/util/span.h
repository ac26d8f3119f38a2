/* A time range in a file, as given to --time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum moment_kind {
	MOMENT_OPEN,
	MOMENT_MONOTONIC,
	MOMENT_WALL,
	MOMENT_OFFSET,		/* from the file's start */
	MOMENT_FROM_END,	/* back from the file's end */
	MOMENT_TIME_OF_DAY,	/* in the local zone */
	MOMENT_UTC_TIME_OF_DAY, /* given with a zone, and converted to UTC */
};

struct moment {
	enum moment_kind kind;
	uint64_t ns;
};

struct span {
	struct moment start;
	struct moment stop; /* exclusive */
};

/* One instant on both clocks. */
struct instant {
	uint64_t monotonic_ns;
	uint64_t wall_ns;
};

/* "START,STOP". Returns 0, -EINVAL, or -ERANGE if it stops before it starts. */
int span_parse(struct span *span, const char *text);

bool span_needs_length(const struct span *span);

/* Converts offsets from the end to offsets from the start. Call this before span_anchor(). */
void span_set_length(struct span *span, uint64_t length_ns);

/*
 * Converts offsets and times of day to wall times. `wall_ns` is the file's start, and `step_ns` is
 * how far the wall clock has been set since. Call this before span_on_clock(), span_has_begun() and
 * span_has_ended().
 */
void span_anchor(struct span *span, uint64_t wall_ns, int64_t step_ns);

bool span_is_open(const struct span *span);

/* Valid only before span_anchor(). */
bool span_needs_wall_clock(const struct span *span);

/* Converts the span to the monotonic clock of `instant`. Open ends give 0 and UINT64_MAX. */
void span_on_clock(const struct span *span, struct instant instant, uint64_t *start_ns,
		   uint64_t *stop_ns);
bool span_has_begun(const struct span *span, struct instant instant);
bool span_has_ended(const struct span *span, struct instant instant);

/* Parses "2026-01-31T12:00:00.5Z". The zone and the time are optional. Returns 0 or -EINVAL. */
int date_parse(const char *text, uint64_t *wall_ns);
