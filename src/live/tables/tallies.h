/* Reads sums and histograms that the kernel is still adding to, without a lock. */
#pragma once

#include "model/stats.h"
#include "shared/tables.h"

/* Adds up a member of a table that has one entry for each CPU. */
#define SUM_OVER_CPUS(probes, table, member)                                                       \
	({                                                                                         \
		uint64_t sum_ = 0;                                                                 \
		for (unsigned int cpu_ = 0; cpu_ < (probes)->config.cpus; cpu_++)                  \
			sum_ += kw_once((probes)->table[cpu_].member);                             \
		sum_;                                                                              \
	})

/* A task's waits as last read. */
struct seen_waits {
	__u64 count;
	__u64 total;
};

/* Returns what is new since `seen`, or NULL, and updates `seen`. */
struct stats *series_read(struct kw_series *series, struct kw_series *seen);

/* The same for a task. `seen_hists` runs parallel to the pool `hists`. */
struct stats *waits_read(struct kw_task *slot, struct seen_waits *seen,
			 const struct kw_task_hist *hists, struct kw_task_hist *seen_hists);
