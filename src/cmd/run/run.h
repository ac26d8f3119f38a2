/* Runs a command's source into its results, and handles signals and the workload meanwhile. */
#pragma once

#include "cmd/options/options.h"

/* Returns the exit status. */
int run(struct options *options);

/* The checks and limits with which run() begins, for other drivers. Returns an exit status. */
int run_prepare(struct options *options);

/* Opens the files or the live source that the struct options in `context` asks for. */
struct source *run_open_source(const struct query *query, void *context);

/* In place of run(), for --header-only. */
int run_header(struct options *options);

/* Whether the output is a terminal, and no option asks for a plain report. */
bool screen_is_wanted(const struct options *options);

/* Like run(), but on the full screen. */
int run_screen(struct options *options, bool on_profile);
