/* The perf events that drive the sampling program: each event but tracepoints, on each CPU. */
#pragma once

#include "live/stacks/perf_rings.h"

struct counters {
	struct counter *all;
	size_t count;
	uint64_t multiplexed_ns;	     /* as last read */
	const struct perf_event *last_tried; /* the cause of a failure */
};

/* Whether this machine can sample an event. */
bool counter_exists(const struct perf_event *event);

/* The highest precise_ip with which this machine can sample an event. */
uint8_t counter_max_precision(const struct perf_event *event);

/* Whether the event's samples cannot interrupt a hard IRQ handler on this machine. */
bool counter_misses_irqs(const struct perf_event *event);

/* Starts sampling. Returns a negative errno on failure; close the counters even so. */
int counters_open(struct counters *counters, const struct probes *probes,
		  const struct perf_rings *rings);

/* Time since the last call that hardware events spent waiting for a counter. */
uint64_t counters_multiplexed_ns(struct counters *counters);

void counters_close(struct counters *counters);

/* Explains a failure of perf_event_open(). `event` may be NULL. */
void counter_log_error(const struct perf_event *event, int err);
