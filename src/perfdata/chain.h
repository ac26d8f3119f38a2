/* Decodes the call chain of a perf.data sample for the frame resolver. */
#pragma once

#include "data/profile/profile.h"
#include "perfdata/attrs.h"
#include "perfdata/sideband.h"
#include "symbols/frame_resolver.h"
#include "symbols/unwind/dump.h"

#define CHAIN_MAX_PLACES 2048

/* A sample's addresses and the mappings at its time. Any thread may resolve it. */
struct chain {
	const struct layout *kernel;
	const struct layout *user;
	const uint8_t *addresses; /* leaf first, with PERF_CONTEXT_* entries between the parts */
	uint64_t ip;
	uint16_t count;
	uint16_t mode;
	uint16_t limit; /* the depth at which the kernel stops; 0 for the leaf alone */
	uint64_t time_ns;

	/* With --call-graph dwarf, the user part is left out for one of these. */
	struct stack_dump dump; /* or with no registers */
	enum kw_unwind_end end; /* why there is no dump to unwind; or 0 */
};

/* The result points into the sample and the sideband. */
struct chain chain_of(struct perf_sideband *sideband, const struct thread *thread,
		      const struct sample *sample, bool with_callers);

/* Returns the number of places, which is at least 1. `cache` is the calling thread's. */
size_t chain_places(const struct chain *chain, struct dump_tables *tables, struct dump_cache *cache,
		    struct place places[CHAIN_MAX_PLACES]);

/* Symbolizes a kernel frame from place_frame(). For a user frame, it only opens the file. */
struct frame frame_prepare(struct perf_sideband *sideband, const struct frame *frame,
			   uint64_t lost[LOSSES]);
