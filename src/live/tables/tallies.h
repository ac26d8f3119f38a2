/* Reads durations that the kernel is still adding to, and gives what is new since the last read. */
#pragma once

#include "model/stats.h"
#include "shared/tables.h"

/* What was read of a task's waits before. */
struct seen_waits {
	__u64 count;
	__u64 total;
};

/* `seen` is what was read before, and is brought up to date. NULL if nothing is new. */
struct stats *series_read(struct kw_series *series, struct kw_series *seen);

/* The same for a task. `seen_hists` runs parallel to the pool `hists`. */
struct stats *waits_read(struct kw_task *slot, struct seen_waits *seen,
			 const struct kw_task_hist *hists, struct kw_task_hist *seen_hists);
