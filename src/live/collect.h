/* Runs the collectors, and queues one window after another. It names no section. */
#pragma once

#include "live/collector.h"

/* Loads the probes. Logs the cause and returns a negative errno on failure; close it even so. */
int collect_open(struct collect_context *context, const struct query *query,
		 const struct live_settings *settings);

/* Reads the baseline of every sum, and starts the first window. */
void collect_begin(struct collect_context *context);

/* Keeps the kernel's tables from filling. Returns the time at which to call it again. */
uint64_t collect_poll(struct collect_context *context);

/* Queues the window and starts the next, or after the `last` detaches the probes. */
void collect_end_window(struct collect_context *context, bool last);

/* For the thread that takes from the queue, so that collecting never waits for symbols. */
void collect_symbolize(struct collect_context *context, struct snapshot *snapshot);

void collect_close(struct collect_context *context);
