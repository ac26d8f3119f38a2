/* Keeps the sum of a recording's latest windows, which lets a reader pass over them. */
#pragma once

#include "data/events/events.h"
#include "file/seek_index.h"
#include "model/sum.h"

struct rollup {
	off_t at; /* of its blank shortcut; negative once there is none to fill in */
	struct seek_index seek_index;
	struct sum sum;
	size_t windows;
	size_t text_bytes;
};

void rollup_add_events(struct rollup *rollup, const struct events *events);

/* Returns whether it is time for the next. */
bool rollup_add_window(struct rollup *rollup, const struct snapshot *window, size_t text_bytes);

/* Leaves it empty, and with no shortcut. */
void rollup_release(struct rollup *rollup);
