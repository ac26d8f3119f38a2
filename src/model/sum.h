/* Adds up any number of windows, of any hosts, in memory that follows the number of rows. */
#pragma once

#include "model/filter.h"
#include "model/snapshot.h"

/* Begin with all zeros. */
struct sum {
	size_t row_limit;	     /* see snapshot_compact(); 0 for the usual one */
	const struct filter *filter; /* that will be applied to the result; or NULL */
	struct snapshot *snapshot;
	bool several_hosts; /* so everything is marked with its own */
};

/* Uses up the window. They must come in order of time, and their profiles have the same events. */
void sum_add(struct sum *sum, struct snapshot *window);

/* For windows of one boot of one host. It leaves the window to the caller. */
void sum_add_copy(struct sum *sum, const struct snapshot *window, unsigned int sections);

/* Begins anew. The caller frees the result, which is NULL if nothing was added. */
struct snapshot *sum_take(struct sum *sum);
