/* The one loop that runs a source into a sink. */
#pragma once

#include "model/source.h"

#include <poll.h>

#define SINK_DESCRIPTORS 2

/* Where snapshots go. A user embeds it as the first member of its own struct. */
struct sink {
	/* Takes over a window or a batch. Returns false to end the run. */
	bool (*put)(struct sink *sink, struct snapshot *snapshot, enum source_status status);

	/* Runs before each step, with the `revents` of `watched`. Returns false to end the run. */
	bool (*wake)(struct sink *sink); /* may be NULL */

	/* Descriptors to poll along with the source's own. */
	struct pollfd watched[SINK_DESCRIPTORS];
	size_t nr_watched;

	bool is_done; /* one of the two functions has returned false */
};

/* Passes on one snapshot if the source has one, and never waits. For a caller's own event loop. */
enum source_status driver_step(struct source *source, struct sink *sink);

/* Runs a started source until it ends or the sink is done. Returns the last status. */
enum source_status driver_run(struct source *source, struct sink *sink);

/*
 * Runs a source until its next window, and returns that. Returns NULL if the source fails, or once
 * `cancel_fd`, which may be -1, is readable.
 */
struct snapshot *driver_collect(struct source *source, int cancel_fd);
