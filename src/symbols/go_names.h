/* Gives Go code its names, lines and inlined calls, from the program's own table. */
#pragma once

#include "symbols/image.h"
#include "symbols/query.h"

/* Leaves the queries that are not in Go code as they are. Returns false if it is no Go program. */
bool go_resolve(const struct query_batch *batch, const struct image *image);
