/* Pairs the tracepoints of a perf.data, in one pass in order of time. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sideband.h"

struct trace;

/* Picks the events whose samples can be paired, and returns what they measure. */
struct measured tracer_pick_events(struct header *header);

/* `window` is the first, and has its start. The caller owns the windows. */
struct trace *tracer_new(const struct header *header, const struct measured *held,
			 struct sideband *sideband, const struct query *query, size_t row_limit,
			 struct snapshot *window);
void tracer_add(struct trace *trace, const struct sample *sample);
void tracer_change(struct trace *trace, const struct thread *thread, enum thread_change change,
		   uint64_t time);

/* Records were lost on that CPU. */
void tracer_gap(struct trace *trace, int cpu, uint64_t time);

/* The file has no record of that CPU after this time. */
void tracer_set_horizon(struct trace *trace, size_t cpu, uint64_t time);

/* The trace events so far, if there are at least `least`; or NULL. */
struct events *tracer_take_events(struct trace *trace, size_t min);

/* Fills the present window, which has its end, and goes on to the next. */
void tracer_cut(struct trace *trace, struct snapshot *next);
void tracer_free(struct trace *trace);
