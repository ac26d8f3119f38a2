/* The functions that were inlined at an address, from DWARF. */
#pragma once

#include "symbols/resolve.h"

#include <elfutils/libdw.h>

/* Fills the query's `inlines`. With `lines`, its `line` becomes that of the outermost call. */
void inlines_find(struct symbol_query *query, Dwarf_Die *unit, uint64_t address, bool lines);
