/* Reads a CPU's ledger while it is in use, and splits a window of that CPU's time. */
#pragma once

#include "data/cpus/cpus.h"
#include "model/snapshot.h"
#include "shared/tables.h"

/* The few words that say where a CPU stands. They hold for any time until its next event. */
struct ledger_copy {
	__s64 irq;
	__s64 softirq;
	__s64 run;
	__u64 slice_start;
	__u64 idle; /* in finished slices */
	__u32 slot;
};

void ledger_copy(const struct kw_ledger *ledger, const struct kw_task *idle_slot,
		 struct ledger_copy *copy);

/* The runtime of the running task at `now`, with the slice that is still open. */
uint64_t ledger_running_total(const struct ledger_copy *copy, uint64_t now);

/* How long that slice is. */
uint64_t ledger_open_slice(const struct ledger_copy *copy, uint64_t now);

/*
 * Gives the time since `reported` in parts that add up to it exactly, and advances `reported`,
 * whose own parts add up to the time of the last call, or to 0.
 */
void ledger_split(const struct ledger_copy *copy, unsigned int cpu, uint64_t now,
		  uint64_t reported[CPU_PARTS], uint64_t parts[CPU_PARTS]);
