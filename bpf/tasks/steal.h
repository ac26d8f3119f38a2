/*
 * The time that a hypervisor took from the running task. The scheduler reads it whenever it updates
 * its clock, as it does at each switch and tick, and leaves it out of the task's run time.
 */
#pragma once

#include "core/maps.h"

/* Parallel to the slots. It is a part of their runtime, which the reader takes off. */
KW_ARRAY(stolen_times, __u64, BPF_F_MMAPABLE)

static __noinline __attribute__((unused)) void steal_add(struct kw_cpu *cpu, __u32 index, __u64 ns)
{
	__u64 *stolen = stolen_times_at(index);

	if (!stolen || index < config.cpus || cpu->unwatched)
		return;
	*stolen += ns;
	cpu->stolen += ns;
}

/*
 * Charges the slot with what was stolen since the last call, and at most the length of its slice.
 * `task` is any that is on this CPU.
 */
static __always_inline void steal_charge(struct kw_cpu *cpu, __u32 index,
					 const struct task_struct *task, __u64 slice_ns)
{
	__u64 ns = config.steal ? task->se.cfs_rq->rq->prev_steal_time_rq - cpu->ledger.steal : 0;

	if (kw_unlikely(ns)) {
		cpu->ledger.steal += ns;
		steal_add(cpu, index, ns < slice_ns ? ns : slice_ns);
	}
}
