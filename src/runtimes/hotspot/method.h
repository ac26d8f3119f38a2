/* Reads the name and the lines of a Java method. */
#pragma once

#include "runtimes/hotspot/layout.h"
#include "runtimes/runtime.h"

#define HOTSPOT_NO_POSITION (-1)

/* `position` is an index in the method's bytecode. */
struct source_frame hotspot_method_frame(const struct hotspot_layout *layout, struct memory *memory,
					 uint64_t method, int64_t position);

/* Reads a number of one of HotSpot's compressed streams. */
uint32_t hotspot_number(const struct hotspot_layout *layout, struct bytes *stream);
