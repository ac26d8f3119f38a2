/* Adds up any number of windows, from any hosts. Its memory depends only on the number of rows. */
#pragma once

#include "model/filter.h"
#include "model/snapshot.h"

/* A zeroed struct is an empty sum. */
struct sum {
	size_t row_limit;	     /* see snapshot_compact(); 0 for the default */
	const struct filter *filter; /* that will be applied to the result; or NULL */
	struct snapshot *snapshot;
	bool several_hosts; /* so each entry is given its host */
};

/* Takes over the window. Windows must come in order of time, with the same sampled events. */
void sum_add(struct sum *sum, struct snapshot *window);

/* What sum_add() adds to the times of a window, to put them on the clock of the sum so far. */
uint64_t sum_clock_shift(const struct snapshot *sum, const struct snapshot *window);

/* Adds some sections of a window, which the caller keeps. All windows must be of one boot. */
void sum_add_copy(struct sum *sum, const struct snapshot *window, unsigned int sections);

/* Empties the sum. The caller frees the result, which is NULL if nothing was added. */
struct snapshot *sum_take(struct sum *sum);
