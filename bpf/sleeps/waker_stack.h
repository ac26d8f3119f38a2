/* Captures the stack of whatever ends a sleep, while that is still running. */
#pragma once

#include "sleeps/weights.h"
#include "stacks/table.h"

/* With a command, only the user stacks of its descendants are read, unless wakers are followed. */
static __always_inline bool waker_has_user_stack(const struct kw_cpu *cpu, __u32 waker,
						 const struct task_struct *current)
{
	return waker == ledger_slot(&cpu->ledger) && user_stack_is_readable(current) &&
	       (!config.targets.loader || config.targets.follows_wakers || is_descendant(current));
}

/*
 * Returns the sleeper's slot. Any process may end an uninterruptible sleep, as by freeing memory,
 * and is not followed for that.
 */
static __noinline __attribute__((unused)) __u32 waker_note(const struct task_struct *task,
							   __u32 waker)
{
	const struct kw_cpu *cpu =
		config.targets.follows_wakers ? cpus_at(bpf_get_smp_processor_id()) : NULL;

	if (cpu && waker == ledger_slot(&cpu->ledger) && !(task->__state & TASK_UNINTERRUPTIBLE))
		waker_follow(task);
	return slot_find(task);
}

/* Stores the stack with no weight, and gives the sleeper its hash, by which to name it. */
static __noinline __attribute__((unused)) void waker_stack_add(void *ctx, __u32 index, __u32 waker)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_sleeper *sleeper = sleepers_at(index);
	struct kw_scratch *scratch = scratch_of(KW_WRITER_WAKING, bpf_get_smp_processor_id());
	const struct kw_task *slot = tasks_at(waker);
	__u64 count;

	if (!cpu || !sleeper || !scratch)
		return;
	scratch->key = (struct kw_stack_key){ .waker = waker,
					      .cpu = bpf_get_smp_processor_id(),
					      .event = KW_EVENT_BY_STATE + STATE_RUNNING };
	if (slot) {
		__builtin_memcpy(scratch->key.comm, slot->comm, KW_COMM_LEN);
		scratch->key.id = slot->id;
	}
	/* The timer that ends a wait for a runtime's lock says nothing of the lock's holder. */
	if (waker == sleeper->holder && (cpu->ledger.irq_depth || cpu->ledger.softirq < 0))
		count = 0;
	else
		count = frames_in(capture_kernel(ctx, scratch->frames, config.sampling.depth));
	scratch->key.kernel_frames = count;
	if (waker_has_user_stack(cpu, waker, bpf_get_current_task_btf()))
		scratch_add_user_frames(ctx, scratch, count);
	stack_table_add(cpu, KW_WRITER_WAKING, scratch, 0);
	sleeper->waker_stack = stack_hash(scratch, KW_WRITER_WAKING);
	walk_pay(cpu, phase_start(sleeper->phase));
}
