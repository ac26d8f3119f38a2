/* Names a site in HotSpot's code, with a frame for each method that is inlined there. */
#pragma once

#include "runtimes/runtime.h"

bool hotspot_name(const void *layout, const struct kw_name_request *request, struct memory *memory,
		  struct source_frames *frames);
