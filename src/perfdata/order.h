/*
 * Puts the records of a perf.data in order of time. Each CPU's buffer was written out in turn, so a
 * file is runs that rise in time, and a heap merges those.
 */
#pragma once

#include "perfdata/header.h"
#include "util/progress.h"

struct lane;
struct run;

struct order {
	struct header *header; /* gets perf's own records, as they are read */
	struct progress *progress;
	uint64_t bytes_uncounted; /* of its share of the bar */

	struct lane *lanes;
	size_t nr_lanes;
	size_t lanes_capacity;
	struct lane *slowest; /* NULL once all have ended */

	struct cpu_reach {
		uint64_t newest;
		const struct lane *lane; /* NULL until it has a record */
	} cpus[MAX_CPUS];
	size_t lanes_ended;
	bool ends_early; /* a file is truncated or damaged */
	int error;	 /* errno of the first read that failed; or 0 */

	struct run *heap;
	size_t nr_runs;
	size_t heap_capacity;
	uint64_t runs_made;
	uint64_t bytes_held;
	uint64_t may_hold;
	struct block *lent;
};

/* Takes over the descriptor, which stands at the first record. The rest is as for stream_open(). */
void order_add_file(struct order *order, int fd, uint64_t size, struct bytes taken);

/* After the last file. Those of a directory have no marks of rounds, so it reads them once more. */
void order_begin(struct order *order);

/* Gives the kernel's records. Each lasts until the next call. False at the end. */
bool order_next(struct order *order, struct record *record, uint64_t *time);

/* Fills its share of the progress bar, of which reading leaves a part for merging. */
void order_count_rest(struct order *order);

/*
 * Where a file is cut, the time after which a CPU's records may be missing; or else UINT64_MAX. It
 * changes with `lanes_ended`, and before any later record is given.
 */
uint64_t order_horizon(const struct order *order, size_t cpu);

void order_release(struct order *order);
