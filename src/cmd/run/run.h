/* The one loop: drives a source into a view, and minds signals and the command meanwhile. */
#pragma once

#include "cmd/options/options.h"

/* Returns the exit status, and releases the options. */
int run(struct options *options);

/* The first step of that, for one who drives a source itself. Returns an exit status. */
int run_prepare(struct options *options);

/* Opens the files or the live source that the struct options in `context` asks for. */
struct source *run_open_source(const struct query *query, void *context);
