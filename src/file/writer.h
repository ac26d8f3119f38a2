/* Appends members to a recording in order. While the disk is full, a live one queues them. */
#pragma once

#include "file/retention.h"

struct writer {
	struct store store;
	struct retention retention;
	bool live;
	int err; /* the error that ended the recording */
	uint64_t written_ns;

	struct member *backlog; /* waiting for room on the disk */
	size_t nr_waiting;
	size_t backlog_bytes;
	int full_err; /* why the backlog waits; or 0 */
};

/* For messages. */
const char *writer_name(const struct writer *writer);

/* A header that does not fit yet is written with the first member. */
void writer_start(struct writer *writer);

/* Tries once, and queues nothing. For a member that the recording can do without. */
int writer_try_append(struct writer *writer, const struct member *member, bool sync);

/*
 * Takes over the member. A full backlog drops it and returns false: an incident's start matters
 * most.
 */
bool writer_submit(struct writer *writer, struct member member, bool sync);

/* Writes the backlog, and then the end line, unless members are missing. */
int writer_finish(struct writer *writer, bool has_dropped);

/* `dropped_ns` is the time of the members that were dropped since the last one that was kept. */
void writer_log_failure(const struct writer *writer, int err, uint64_t dropped_ns);

int writer_close(struct writer *writer);
