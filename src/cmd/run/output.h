/* The stream that a view prints to. */
#pragma once

#include "cmd/options/options.h"

/* Logs and returns false if the output is also an input or, without -f, holds recorded data. */
bool output_is_safe(const struct options *options);

/* A file `with_stacks` is private to its owner. Logs and returns a negative errno on failure. */
int output_open(struct options *options, bool with_stacks);

/*
 * Call it after printing, to replace any existing file with the new one. A report on files does so
 * only once it is `complete`, because damaged input may still abort it. Returns 0 or a negative
 * errno.
 */
int output_commit(struct options *options, bool complete);

/* `err` is from an earlier write. Logs and returns the first error, but ignores EPIPE. */
int output_close(struct options *options, int err);
