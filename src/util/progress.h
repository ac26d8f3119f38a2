/* One progress bar on standard error. It shows only on a terminal, and after half a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *label;
	uint64_t total;
	uint64_t began_ns;
	bool drawn;
};

struct progress progress_begin(const char *label, uint64_t total);

/* Draws each time, so call it a few times a second. */
void progress_show(struct progress *progress, uint64_t done);

/* Leaves the line empty. */
void progress_end(struct progress *progress);
