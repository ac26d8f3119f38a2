/* One progress bar on standard error. It shows only on a terminal, and after half a second. */
#pragma once

#include "util/units.h"

#include <stdatomic.h>

#define PROGRESS_REDRAW_NS (100 * NS_PER_MS)

struct progress {
	const char *label;
	uint64_t total;
	_Atomic uint64_t done; /* any thread may add to it */
	uint64_t draw_at_ns;
	bool hidden;
	bool drawn;
};

void progress_begin(struct progress *progress, const char *label, uint64_t total);

/* Only one thread may call this. It is cheap unless a redraw is due. */
void progress_show(struct progress *progress);

/* Erases the bar. */
void progress_end(struct progress *progress);
