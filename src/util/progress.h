/* One progress bar on standard error. It shows only on a terminal, and after half a second. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *label;
	uint64_t total;
	_Atomic uint64_t done; /* any thread may add to it */
	uint64_t draw_at_ns;
	bool hidden;
	bool drawn;
};

void progress_begin(struct progress *progress, const char *label, uint64_t total);

/* For one thread. It draws ten times a second at most, and is cheap otherwise. */
void progress_show(struct progress *progress);

/* Leaves the line empty. */
void progress_end(struct progress *progress);
