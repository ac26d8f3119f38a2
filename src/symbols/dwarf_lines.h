/* Finds source lines and inlined calls in DWARF. */
#pragma once

#include "symbols/query.h"

#include <elfutils/libdwfl.h>

/* Leaves out the queries that have a name already. The object's segments must be loaded. */
void dwarf_lines_find(const struct query_batch *batch, Dwfl_Module *module);
