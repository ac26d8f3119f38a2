/* Sums a recording's latest windows into a rollup, so that a reader can skip them. */
#pragma once

#include "data/events/events.h"
#include "file/seek_index.h"
#include "model/sum.h"

struct rollup {
	off_t at; /* offset of the blank seek index; negative if this rollup is abandoned */
	struct seek_index seek_index;
	struct sum sum;
	size_t windows;
	size_t text_bytes;
};

void rollup_add_events(struct rollup *rollup, const struct events *events);

/* Returns whether the rollup should be written now. */
bool rollup_add_window(struct rollup *rollup, const struct snapshot *window, size_t text_bytes);

/* Leaves the rollup empty, with no seek index. */
void rollup_release(struct rollup *rollup);
