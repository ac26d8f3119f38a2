/* Sums activities of one kind into a cause: its size, its place, its culprits and its worst. */
#pragma once

#include "why/shares.h"
#include "why/threads.h"

/* The list must not be empty. */
struct cause cause_sum(const struct analysis *analysis, const struct activities *list);

/* Adds whoever ended these sleeps. Returns the time of those that are still open. */
uint64_t cause_list_wakers(const struct analysis *analysis, const struct activities *list,
			   struct shares *wakers);

/*
 * Moves the activities that make up the largest cause from `list` to `largest`. Those are of one
 * kind and, for the kinds that a call site tells apart, of one place unless `pools_places`.
 */
void cause_take_largest(const struct analysis *analysis, struct activities *list,
			struct activities *largest, bool pools_places);

/* Whether the two would be parts of one cause. */
bool cause_is_same(const struct analysis *analysis, const struct activity *a,
		   const struct activity *b);
