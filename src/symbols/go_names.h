/* Gives Go code its names, lines and inlined calls, from the program's own table. */
#pragma once

#include "symbols/image.h"
#include "symbols/query.h"

/* Leaves the queries that are not in Go code as they are. Sets the object's `go`. */
void go_resolve(const struct query_batch *batch, const struct image *image);
