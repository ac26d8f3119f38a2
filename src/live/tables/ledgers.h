/* Reads a CPU's ledger while the kernel updates it. */
#pragma once

#include "data/cpus/cpus.h"
#include "model/snapshot.h"
#include "shared/tables.h"

/* A CPU's stopwatches. They give its times at any moment until the CPU's next event. */
struct ledger_copy {
	__s64 irq;
	__s64 softirq;
	__s64 run;
	__u64 slice_start;
	__u64 idle; /* idle time in finished slices */
	__u32 slot;
};

void ledger_copy(const struct kw_ledger *ledger, const struct kw_task *idle_slot,
		 struct ledger_copy *copy);

/* The runtime of the running task at `now`, with the slice that is still open. */
uint64_t ledger_running_total(const struct ledger_copy *copy, uint64_t now);

/* The length of the open slice. */
uint64_t ledger_open_slice(const struct ledger_copy *copy, uint64_t now);

/* The time in each part so far. The four add up to `now`. */
void ledger_totals(const struct ledger_copy *copy, unsigned int cpu, uint64_t now,
		   uint64_t totals[CPU_PARTS]);
