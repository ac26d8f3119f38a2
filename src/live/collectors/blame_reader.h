/* Turns the kernel's pairs of victim and culprit into the blame of a snapshot. */
#pragma once

#include "data/blame/blame.h"
#include "live/tables/task_names.h"

struct blame_reader {
	const struct probes *probes;
	struct task_names task_names;
	struct kw_unpaired unpaired; /* as last read */
};

void blame_reader_init(struct blame_reader *reader, const struct probes *probes);

/* Call it before any task's slot is freed. Returns whether the table is filling fast. */
bool blame_reader_drain(struct blame_reader *reader, struct snapshot *window);

/* Splits a wait that outlasts the window, as far as it has gone. Call it after a drain. */
void blame_reader_add_open_wait(struct blame_reader *reader, struct snapshot *window,
				const struct kw_open_wait *wait);

/* Who a holder is, as of the last drain. The row's strings are in the pool. */
struct row blame_reader_culprit(struct blame_reader *reader, uint64_t owner, struct names *pool);

void blame_reader_release(struct blame_reader *reader);
