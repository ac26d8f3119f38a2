/* The functions that were inlined at an address, from DWARF. */
#pragma once

#include "symbols/resolve.h"

#include <elfutils/libdw.h>

/* Sets the query's list. With `lines`, its own line becomes that of the outermost call. */
void inlines_find(struct symbol_query *query, Dwarf_Die *unit, uint64_t address, bool lines);
