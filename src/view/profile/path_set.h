/* Rewrites a profile's stacks as call paths without the frames that only hide what is hot. */
#pragma once

#include "data/profile/hist.h"

/*
 * A path's root is its group: the keys of its row that are not those of a frame. Its other frames
 * are functions, under their shortened names. Its first count is that of the hist's first event.
 */
struct path_set {
	struct profile *paths;
	bool *is_pinned; /* by frame: it was asked for, or says why a stack is incomplete */
	bool skips_unresolved;
};

/* Takes the stacks that have a frame which the hist's filter allows. */
struct path_set path_set_build(struct hist *hist);
void path_set_release(struct path_set *set);
