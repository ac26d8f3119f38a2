/* Turns the kernel's work rows into the rows of a snapshot. */
#pragma once

#include "data/totals.h"
#include "live/loader/probes.h"

struct work_seen;

struct work_reader {
	const struct probes *probes;
	struct work_seen *seen; /* by row */
	unsigned int nr_rows;	/* in use at the last read */
};

void work_reader_init(struct work_reader *reader, const struct probes *probes);

/*
 * A harvest is these three in order. Finished items are read before those in progress, so that one
 * that ends in between is never counted twice: it waits for the next harvest.
 */
void work_reader_read(struct work_reader *reader);
void work_reader_add_running(struct work_reader *reader, unsigned int row, uint64_t self_ns);
void work_reader_emit(struct work_reader *reader, struct snapshot *snapshot);

/* Before the row is used for other work. */
void work_reader_forget(struct work_reader *reader, unsigned int row);

void work_reader_release(struct work_reader *reader);
