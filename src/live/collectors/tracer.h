/* Reads trace events from the ring, puts them in order of their ends, and names them. */
#pragma once

#include "data/events/events.h"
#include "live/collectors/blame_reader.h"
#include "system/wall_clock.h"

struct tracer;

/* Logs the cause and returns NULL on failure. */
struct tracer *tracer_open(const struct probes *probes, const struct wall_clock *clock,
			   const struct query *query);

/* Events that end before then are not wanted. */
void tracer_begin(struct tracer *tracer, uint64_t start_ns);

/*
 * Those that ended by `until_ns`, and any more that the buffer has no room for; or NULL. Past
 * `room` they are counted as lost, and the mark for that waits for room, unless this is the `last`
 * call.
 */
struct events *tracer_release(struct tracer *tracer, struct blame_reader *names, uint64_t until_ns,
			      size_t room, bool last);

/* Whether the ring should be read again soon. */
bool tracer_is_busy(const struct tracer *tracer);

/* Moves what was lost since the last call into a window. */
void tracer_take_losses(struct tracer *tracer, struct snapshot *window);

/* See sideband_evict(). */
void tracer_evict(struct tracer *tracer, uint64_t named_ns);

void tracer_close(struct tracer *tracer);
