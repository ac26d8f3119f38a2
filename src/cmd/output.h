/* The stream that a view prints to. */
#pragma once

#include "cmd/options.h"

/* Whether writing would lose nothing: no input, and no recording without -f. Logs why not. */
bool output_is_safe(const struct options *options);

/* Logs the cause and returns a negative errno on failure. */
int output_open(struct options *options);

/* `err` is that of an earlier write. Logs and returns the first, unless it is a closed pipe. */
int output_close(struct options *options, int err);
