/* Learns about files before they are read. Any damage is left for the reading to report. */
#pragma once

#include "model/file_source.h"

/* What a file has, going by its header and its first window. All zero if it cannot be read. */
struct contents {
	struct measured measured;
	unsigned int sections; /* a mask */
	bool from_perf;
	bool only_events; /* it is the saved output of timehist */
};

/* Whether the path is standard input, a pipe or a device, which can be read only once. */
bool probe_is_stream(const char *path);

/* A stream is left unread, and has no contents. */
struct contents probe_contents(const char *path);

/* If the file has stacks, logs a note on how to see them. */
void probe_mention_stacks(const char *path, const struct contents *contents);

/*
 * The time that elapses from the earliest file's start to the latest one's end. Trace events count
 * if `events` is not 0. No path may be a stream.
 */
uint64_t probe_length(const struct file_settings *settings, unsigned int events);
