/* What changed between two snapshots, for each kind of data that both hold. */
#pragma once

#include "model/snapshot.h"

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDES,
};

enum change_kind {
	CHANGE_FUNCTION,
	CHANGE_CPU,
	CHANGE_WORK,
	CHANGE_TASK,
	CHANGE_P50,
	CHANGE_P99,
	CHANGE_BLAME,
	CHANGE_KINDS,
};

/* The strings belong to the snapshots, and all but the name may be NULL. */
struct change {
	const char *class;
	const char *name;
	const char *of; /* a function's file, or a culprit's victim */
	uint64_t values[SIDES];
	bool present[SIDES];
};

struct changes {
	bool held;	   /* by both sides */
	bool adds_up;	   /* as times do and percentiles do not; only these are scaled */
	bool is_time;	   /* if not, it counts `event` */
	struct change *at; /* the largest change first */
	size_t count;
	size_t capacity;
	struct change total; /* without idle time */
};

/* The sampled events of one side that are not compared. */
struct left_out {
	const char *names[MAX_PERF_EVENTS];
	size_t count;
};

struct diff {
	struct snapshot *sides[SIDES];
	const char *names[SIDES];
	bool scaled;
	bool every_event;  /* the view shows all that both profiles have, and not only the first */
	double scale;	   /* of what came before, to the length of what came after */
	const char *event; /* the first that both profiles have */
	struct left_out left_out[SIDES];
	struct changes kinds[CHANGE_KINDS];
};

/*
 * Fills in the rest from the sides, `scaled` and `every_event`. Groups their rows, drops idle
 * samples, and gives an event that both have the name that it has after.
 */
void diff_build(struct diff *diff);

/* If so, work items are compared by their total runtimes. */
bool diff_lacks_self(const struct diff *diff);

/* Frees the sides too. */
void diff_release(struct diff *diff);

int64_t change_delta(const struct change *change);

/* "appeared", "vanished" or NULL. */
const char *change_status(const struct change *change);
void change_add(struct change *into, const struct change *from);

/* For JSON and CSV. */
const char *change_kind_name(enum change_kind kind);
