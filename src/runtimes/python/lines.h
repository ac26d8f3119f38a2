/* Decodes the line tables of code objects. */
#pragma once

#include "util/bytes.h"

/*
 * How many lines after the code's first is the instruction at `position`, which is in the frame's
 * own unit. Returns false if it has no line. `is_whole` is false for only the start of a table.
 */
bool python_line(unsigned int minor, struct bytes table, bool is_whole, int32_t position,
		 int64_t *line);
