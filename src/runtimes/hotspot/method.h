/* Reads the name and the lines of a Java method. */
#pragma once

#include "runtimes/hotspot/layout.h"
#include "runtimes/runtime.h"

/* `position` is an index in the method's bytecode, unless it has the bit KW_NO_POSITION. */
struct source_frame hotspot_method_frame(const struct hotspot_layout *layout, struct memory *memory,
					 uint64_t method, uint32_t position);

/* Reads a number of one of HotSpot's compressed streams. */
uint32_t hotspot_number(const struct hotspot_layout *layout, struct bytes *stream);
