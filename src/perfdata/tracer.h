/* Pairs the tracepoints of a perf.data, in one pass in order of time. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sideband.h"

struct trace;

/* Picks the events whose samples can be paired, and returns what they measure. */
struct measured trace_pick_events(struct header *header);

/* `window` is the first window, with its start set. The caller owns the windows. */
struct trace *trace_new(const struct header *header, const struct measured *available,
			struct perf_sideband *sideband, const struct query *query, size_t row_limit,
			struct snapshot *window);
void trace_add_sample(struct trace *trace, const struct sample *sample);
void trace_thread_changed(struct trace *trace, const struct thread *thread, bool is_new,
			  uint64_t time);

/* `count` records were lost on `cpu` before `time`. */
void trace_records_lost(struct trace *trace, int cpu, uint64_t time, uint64_t count);

/* A timeline's events are cut at `time`, where --time begins. */
void trace_set_span_start(struct trace *trace, uint64_t time);

/* The file has no records of `cpu` after `time`. */
void trace_set_cpu_end(struct trace *trace, size_t cpu, uint64_t time);

/* Adds a trace event for each sleep that outlasts the file, which ends at `time`. */
void trace_list_open_sleeps(struct trace *trace, uint64_t time);

/* The same for a timeline's time slices and waits. */
void trace_list_open_slices(struct trace *trace, uint64_t time);

/* Returns the pending trace events if there are at least `min`, and otherwise NULL. */
struct events *trace_take_events(struct trace *trace, size_t min);

/* Fills the current window, whose end must be set, and starts `next`. */
void trace_end_window(struct trace *trace, struct snapshot *next);
void trace_free(struct trace *trace);
