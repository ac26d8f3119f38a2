/* A stretch of time in a file, as --time gives it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum moment_kind {
	MOMENT_OPEN,
	MOMENT_MONOTONIC,
	MOMENT_WALL,
	MOMENT_OFFSET,		/* from the file's start */
	MOMENT_TIME_OF_DAY,	/* in the local zone */
	MOMENT_UTC_TIME_OF_DAY, /* it was given with a zone */
};

struct moment {
	enum moment_kind kind;
	uint64_t ns;
};

struct span {
	struct moment start;
	struct moment stop; /* is not in it */
};

/* One instant on both clocks. */
struct instant {
	uint64_t monotonic_ns;
	uint64_t wall_ns;
};

/* "START,STOP". Returns 0, -EINVAL, or -ERANGE if it stops before it starts. */
int span_parse(struct span *span, const char *text);

/*
 * Ties offsets and times of day to the wall clock at a file's start, for a part of the file in
 * which that clock has since been set by `step_ns`. Call it before the rest.
 */
void span_anchor(struct span *span, uint64_t wall_ns, int64_t step_ns);

bool span_is_open(const struct span *span);

/* Before it is anchored. */
bool span_needs_wall_clock(const struct span *span);

/* Where it starts and stops on the monotonic clock of `instant`; 0 and UINT64_MAX if it is open. */
void span_on_clock(const struct span *span, struct instant instant, uint64_t *start_ns,
		   uint64_t *stop_ns);
bool span_has_begun(const struct span *span, struct instant instant);
bool span_has_ended(const struct span *span, struct instant instant);

/* "2026-01-31T12:00:00.5Z", with a zone or local, and with less of the time. Returns 0 or -EINVAL.
 */
int date_parse(const char *text, uint64_t *wall_ns);
