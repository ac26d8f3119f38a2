/* The stream that a view prints to. */
#pragma once

#include "cmd/options/options.h"

/* Whether writing would lose no input, and no recording or perf.data without -f. Logs why not. */
bool output_is_safe(const struct options *options);

/* A file `with_stacks` is its owner's alone. Logs the cause and returns a negative errno on
 * failure. */
int output_open(struct options *options, bool with_stacks);

/*
 * After something is printed: lets a file that exists give way. A report of files does that only
 * when it is `complete`, since damage may still stop it. Returns 0 or a negative errno.
 */
int output_commit(struct options *options, bool complete);

/* `err` is that of an earlier write. Logs and returns the first, unless it is a closed pipe. */
int output_close(struct options *options, int err);
