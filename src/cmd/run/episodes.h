/* Sets up the search for episodes, which needs the windows of each a second time. */
#pragma once

#include "cmd/options/options.h"

#include <stdatomic.h>

/* The query, which must be that of `why`, and the options must outlive the search. */
struct episode_search *episodes_begin_search(const struct options *options,
					     const struct query *query);

/*
 * Reads the files once more for the screen, and logs nothing. It stops early on `cancelled`, and
 * leaves a pipe alone.
 */
struct episodes episodes_of_files(const struct options *options, const atomic_bool *cancelled);
