/* Picks the lines of a profile's one call tree, so that its hot paths fit in a few screens. */
#pragma once

#include "view/profile/path_set.h"

enum hot_kind {
	HOT_GROUP,	 /* the stacks of one command, or of whatever else the rows are keyed by */
	HOT_CALLEE,	 /* the only callee that is shown of the line above */
	HOT_BRANCH,	 /* one of several callees */
	HOT_LAST_BRANCH, /* the last of those */
};

struct hot_line {
	const char *name;
	enum hot_kind kind;
	size_t level; /* how many branches lead to it, with its own */
	uint64_t period;
	uint64_t own_period;
	size_t first_via; /* in `callers`: the frames between it and its caller's line */
	size_t nr_via;
};

struct hot_paths {
	struct hot_line *lines; /* each caller before its callees, and those the heaviest first */
	size_t count;
	const char **callers;
	size_t nr_callers;
	double min_period;   /* lighter paths have no line */
	struct path_set set; /* owns the names */
};

/* Takes the event, the keys and the filter from the hist. It may exceed a tiny `max_lines`. */
struct hot_paths hot_paths_build(struct hist *hist, size_t max_lines, size_t max_level);
void hot_paths_release(struct hot_paths *hot);
