/*
 * A window is longer than a stall, and a thread may do much else in it. If a thread spent the time
 * of the stall in one sleep, run or wait, that is all that matters of it.
 */
#pragma once

#include "why/episodes/episode.h"
#include "why/threads.h"

/* Leaves each such thread only the activities of that sleep, run or wait. `runs` may be NULL. */
void focus_on(struct analysis *analysis, struct interval time, const struct events *runs);

/* Changes the times in proportion, so that they add up to about `ns`. */
void activities_scale(struct activities *list, uint64_t ns);
