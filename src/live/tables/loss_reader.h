/* Turns the losses that the BPF programs and the kernel count into those of a snapshot. */
#pragma once

#include "live/loader/probes.h"

/* The totals as last read. Begin with all zeros. */
struct loss_reader {
	uint64_t counts[LOSSES];
	uint64_t ns[LOSSES];
};

/* Adds what is new. */
void loss_reader_emit(struct loss_reader *reader, const struct probes *probes,
		      struct snapshot *window);

/* Whether this kernel has been seen to lose a switch event. */
bool loss_reader_any_switch(const struct probes *probes);
