/*
 * Charges steal time to the running task. The scheduler reads steal time whenever it updates its
 * clock, as at each switch and tick, and leaves it out of the task's run time.
 */
#pragma once

#include "core/maps.h"

/* Indexed like the task slots. A slot's runtime includes this time, and the reader subtracts it. */
KW_ARRAY(stolen_times, __u64, BPF_F_MMAPABLE)

static __noinline __attribute__((unused)) void steal_add(struct kw_cpu *cpu, __u32 index, __u64 ns)
{
	__u64 *stolen = stolen_times_at(index);

	if (!stolen || index < config.cpus || cpu->unwatched)
		return;
	*stolen += ns;
	cpu->stolen += ns;
}

/* Charges the slot with new steal time, up to `slice_ns`. `task` is any task on this CPU. */
static __always_inline void steal_charge(struct kw_cpu *cpu, __u32 index,
					 const struct task_struct *task, __u64 slice_ns)
{
	__u64 ns = config.steal ? task->se.cfs_rq->rq->prev_steal_time_rq - cpu->ledger.steal : 0;

	if (kw_unlikely(ns)) {
		cpu->ledger.steal += ns;
		steal_add(cpu, index, ns < slice_ns ? ns : slice_ns);
	}
}
