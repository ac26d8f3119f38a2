/* Narrows a profile's report to some commands, objects or functions, as perf's options do. */
#pragma once

#include "data/profile/profile.h"

struct snapshot;

struct hist_filter {
	/* Each is a list of names or globs with commas between them, or NULL. They pick rows. */
	const char *comms;
	const char *dsos;
	const char *symbols;
	bool is_relative; /* a sample that is in no row is dropped, and so is not in the total */

	/* These drop samples by their leaf. The first also drops such frames among the callers. */
	bool hides_unresolved;
	bool hides_kernel;
	bool hides_user;
};

bool hist_filter_picks_rows(const struct hist_filter *filter);
bool hist_filter_drops_samples(const struct hist_filter *filter);

/* Whether the list for this key is one plain name, so that every row has the same value. */
bool hist_filter_fixes_key(const struct hist_filter *filter, enum dimension key);

bool hist_filter_hides_comm(const struct hist_filter *filter, const struct stack *stack);

/* For each frame, whether `dsos` and `symbols` allow it. To be freed. */
bool *hist_filter_frames(const struct hist_filter *filter, const struct profile *profile);

/* Whether a frame of the stack has a row. `frames` is from hist_filter_frames(). */
bool hist_filter_allows(const struct hist_filter *filter, const bool *frames,
			const struct stack *stack, size_t from_leaf);

/* Whether the leaf has a row or, with `children`, any frame. */
bool hist_filter_allows_stack(const struct hist_filter *filter, const bool *frames,
			      const struct stack *stack, bool children);

/* Returns a copy without the samples that the filter drops, or NULL if it drops none. */
struct profile *hist_filter_select(const struct hist_filter *filter, const struct profile *profile,
				   bool children);

/* Adds the filter to the snapshot's `filtered`. */
void hist_filter_describe(const struct hist_filter *filter, struct snapshot *snapshot);
