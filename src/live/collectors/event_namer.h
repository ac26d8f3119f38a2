/* Turns the kernel's record of a trace event into the model's, with its names and call chain. */
#pragma once

#include "data/events/events.h"
#include "live/collectors/blame_reader.h"
#include "live/stacks/frame_resolver.h"
#include "live/stacks/sideband.h"
#include "shared/events.h"
#include "system/wall_clock.h"

struct event_namer {
	const struct probes *probes;
	const struct query *query;
	const struct wall_clock *clock;
	struct sideband sideband; /* these two only for call chains */
	struct frame_resolver places;
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int event_namer_open(struct event_namer *namer, const struct probes *probes,
		     const struct wall_clock *clock, const struct query *query);

/* A batch is one begin, records in order of time, and one end, which adds to `lost`. */
void event_namer_begin(struct event_namer *namer);
void event_namer_add(struct event_namer *namer, struct blame_reader *names,
		     const struct kw_event *record, struct events **events);
void event_namer_end(struct event_namer *namer, uint64_t until_ns, uint64_t lost[LOSSES]);

void event_namer_close(struct event_namer *namer);
