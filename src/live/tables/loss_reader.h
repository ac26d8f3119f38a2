/* Turns the losses that the BPF programs and the kernel count into those of a snapshot. */
#pragma once

#include "live/loader/probes.h"

/* The totals as last read. They start at zero. */
struct loss_reader {
	uint64_t counts[LOSSES];
	uint64_t ns[LOSSES];
};

/* Adds the losses since the last call to the window. */
void loss_reader_emit(struct loss_reader *reader, const struct probes *probes,
		      struct snapshot *window);
