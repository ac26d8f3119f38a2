/* Trace events: a run of some work, or a run, wait or sleep of a task. They travel in batches. */
#pragma once

#include "model/frame.h"
#include "model/row.h"
#include "model/snapshot.h"

#include <stdio.h>

struct trace_event {
	struct row row;	   /* only its keys, with the host */
	uint64_t start_ns; /* of the run, the wait or the sleep */
	uint64_t end_ns;
	uint64_t wall_ns; /* the wall clock at start_ns, in whole microseconds */
	uint64_t self_ns;
	uint64_t latency_ns;
	uint8_t state; /* STATE_RUNNING for all work; a sleep has its keys in the row */
	bool has_latency;
	bool self_absent;
	uint64_t lost; /* if not 0, this is only a marker for so many lost events */

	/* Only in a query's `timeline`, and never recorded. */
	bool is_time_slice; /* a task's run ends at the next switch, not at its next sleep */
	bool is_open;	    /* the time slice or the wait outlasts the data */
	bool has_waker_cpu;
	int waker_cpu;

	struct row *culprits; /* the largest first, each with its part in in_worst_ns */
	size_t nr_culprits;
	struct frame *frames; /* leaf first */
	size_t depth;
};

struct events {
	struct trace_event *at; /* in order of their ends */
	size_t count;
	size_t bytes; /* with the culprits and the frames */
	struct names names;
};

/* Whether it is a run, and so has a runtime and a self time. */
bool event_is_run(const struct trace_event *event);

bool event_has_self(const struct trace_event *event);

/* Whether its length or its latency is at least `min_ns`. A task's run counts its self time. */
bool event_reaches(const struct trace_event *event, uint64_t min_ns);
uint64_t event_end_wall_ns(const struct trace_event *event);

/* Drops the tracing and entry frames at the leaf, and keeps at most `depth` of the rest. */
void event_trim_chain(struct trace_event *event, size_t depth);

/* Leaves one row for each culprit, the largest first. */
void event_sort_culprits(struct trace_event *event);

/* Frees the culprits and the frames. */
void event_release(struct trace_event *event);

struct events *events_new(void);

/* Copies the strings, and takes over the arrays. `*events` is allocated if it is NULL. */
void events_add(struct events **events, const struct trace_event *event);

/* Drops the events for which `keep` is false. Marks of loss stay. */
void events_keep(struct events *events, bool (*keep)(const struct trace_event *, const void *),
		 const void *context);

/* Takes over the events, and returns a batch that holds them. */
struct snapshot *events_batch(struct events *events);

void events_free(struct events *events);

/* Writes one line of JSON. */
void event_write_json(FILE *out, const struct trace_event *event);
