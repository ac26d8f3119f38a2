/* Opens a perf.data, which is a file, a pipe or a directory. */
#pragma once

#include "perfdata/order.h"

/*
 * Reads the header, and adds each file of records to `order`. Takes ownership of `fd`, from which
 * `taken` has already been read. Returns an error message, which the caller frees, or NULL.
 */
char *files_open(struct order *order, const char *path, int fd, struct bytes taken);
