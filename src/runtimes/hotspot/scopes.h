/*
 * Finds which inlined method an instruction of compiled code belongs to.
 *
 * By default the compilers record a scope only at calls and safepoints. The next record by address
 * is often another method's, since a loop's safepoint may be laid out before the loop, and all
 * traps after the last block. So this follows the instructions to the next record instead.
 */
#pragma once

#include "runtimes/hotspot/layout.h"
#include "runtimes/memory.h"
#include "util/bytes.h"

struct scope_search {
	const struct hotspot_layout *layout;
	struct memory *memory;
	struct bytes records; /* the nmethod's PcDescs */
	uint64_t code;	      /* the address from which their offsets count */
};

/* Returns the offset of a scope, or 0. A return address has a record of its own. */
uint32_t scope_find(const struct scope_search *search, uint64_t pc);
