/* Turns the kernel's record of a single event into the model's, with its names and call chain. */
#pragma once

#include "live/blame_reader.h"
#include "live/places.h"
#include "live/sideband.h"
#include "live/wall_clock.h"
#include "singles.h"

struct single_namer {
	const struct probes *probes;
	const struct request *request;
	const struct wall_clock *clock;
	struct sideband sideband; /* these two only for call chains */
	struct places places;
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int single_namer_open(struct single_namer *namer, const struct probes *probes,
		      const struct wall_clock *clock, const struct request *request);

/* A batch is one begin, records in order of time, and one end, which adds to `lost`. */
void single_namer_begin(struct single_namer *namer);
void single_namer_add(struct single_namer *namer, struct blame_reader *names,
		      const struct kw_single *record, struct singles **singles);
void single_namer_end(struct single_namer *namer, uint64_t until_ns, uint64_t lost[LOSSES]);

void single_namer_close(struct single_namer *namer);
