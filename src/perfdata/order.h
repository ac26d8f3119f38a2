/*
 * Sorts the records of a perf.data by time. perf writes each CPU's buffer in turn, so a file
 * consists of sorted runs, which a heap merges.
 */
#pragma once

#include "perfdata/header.h"
#include "util/progress.h"

struct order {
	struct header *header; /* receives perf's own records as they are read */
	struct progress *progress;
	uint64_t bytes_uncounted; /* not yet added to the progress bar */

	struct order_file *files;
	size_t nr_files;
	struct order_file *slowest; /* has the lowest flush_ns; NULL once all have ended */

	struct order_cpu {
		uint64_t newest;
		const struct order_file *file; /* NULL until the CPU has a record */
	} cpus[MAX_CPUS];
	size_t files_ended;
	bool ends_early; /* a file is truncated or damaged */
	int error;	 /* errno of the first read that failed; or 0 */

	struct run *heap;
	size_t nr_runs;
	uint64_t runs_made;
	uint64_t bytes_queued;
	uint64_t max_bytes_queued;
	struct block *returned_block;
};

/* Takes ownership of `fd`, positioned at the first record. See stream_open() for the rest. */
void order_add_file(struct order *order, int fd, uint64_t size, struct bytes taken);

/* Call it after the last order_add_file(). Prescans a directory's files, which have no rounds. */
void order_begin(struct order *order);

/* Returns the next kernel record, valid until the next call, or false at the end. */
bool order_next(struct order *order, struct record *record, uint64_t *time);

/* Completes this perf.data's share of the progress bar. */
void order_count_rest(struct order *order);

/*
 * For a truncated file, the time after which a CPU's records may be missing; else UINT64_MAX. The
 * result changes only with `files_ended`, and does so before any later record is returned.
 */
uint64_t order_cpu_end(const struct order *order, size_t cpu);

void order_release(struct order *order);
