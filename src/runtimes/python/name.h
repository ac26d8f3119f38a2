/* Names a Python frame, from the copies of its code object's strings and line table. */
#pragma once

#include "runtimes/runtime.h"

bool python_name(const void *layout, const struct kw_name_request *request, struct memory *memory,
		 struct source_frames *frames);
