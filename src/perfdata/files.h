/* Opens the file, pipe or directory that a perf.data is. */
#pragma once

#include "perfdata/order.h"

/*
 * Reads the header, and adds each file of records to the order. Takes over the descriptor, from
 * which `taken` has been read. Returns what is wrong, to be freed; or NULL.
 */
char *files_open(struct order *order, const char *path, int fd, struct bytes taken);
